"""Comparing models: both papers' experiments, on any graph, with a report."""

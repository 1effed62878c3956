"""Scorers that read the times or the order of events."""

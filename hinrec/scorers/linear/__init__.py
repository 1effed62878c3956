"""Scorers that are fitted by least squares or a singular value decomposition."""

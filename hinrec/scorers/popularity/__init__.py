"""Scorers that say little or nothing about the individual source."""

"""Scorers that follow similar users, similar items or metapaths."""

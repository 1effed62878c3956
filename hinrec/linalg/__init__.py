"""Sparse products, top-k selection, nearest neighbours and solvers, compiled where it pays."""

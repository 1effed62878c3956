"""The solvers, and the choice of their settings by validation."""

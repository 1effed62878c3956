"""The components of the hybrid. Each is a `Scorer`, and also works alone."""

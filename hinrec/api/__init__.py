"""The Python surface: external ids in, tidy frames out."""

"""Model files over HTTP, and the explorer page: a thin shell over `Model`."""

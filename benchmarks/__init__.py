"""Side-by-side measurements against other libraries. Run from the checkout with `python -m`."""

"""The command line: thin shells over the library.

Modules here import the library with `lazy import`, so that `--help` loads none of it.
"""

"""The command line: thin shells over the library.

Commands import what they need when they run, so that `--help` is instant.
"""

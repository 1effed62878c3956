"""Explained recommendations from heterogeneous networks in Neo4j.

`__init__.pyi` lists the public names. They load on first use, so that `--help` is instant.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

"""Explained recommendations from heterogeneous networks in Neo4j.

Names load on first use, so that importing hinrec, and its `--help`, cost next to nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hinrec.api.comparisons import compare_hybrid, compare_mfhlt
    from hinrec.api.graph import Graph, connect
    from hinrec.api.links import link, links, unlink
    from hinrec.api.models import fit_hybrid, fit_mfhlt, load_model
    from hinrec.compute import using
    from hinrec.crawl.sample import write_sample
    from hinrec.errors import HinrecError
    from hinrec.model.base import Model

__all__ = [
    "Graph",
    "HinrecError",
    "Model",
    "compare_hybrid",
    "compare_mfhlt",
    "connect",
    "fit_hybrid",
    "fit_mfhlt",
    "link",
    "links",
    "load_model",
    "unlink",
    "using",
    "write_sample",
]

_HOMES = {
    "api.comparisons": ("compare_hybrid", "compare_mfhlt"),
    "api.graph": ("Graph", "connect"),
    "api.links": ("link", "links", "unlink"),
    "api.models": ("fit_hybrid", "fit_mfhlt", "load_model"),
    "compute": ("using",),
    "crawl.sample": ("write_sample",),
    "errors": ("HinrecError",),
    "model.base": ("Model",),
}


def __getattr__(name: str) -> object:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"hinrec.{home}"), name)
    raise AttributeError(f"module 'hinrec' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__

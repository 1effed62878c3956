"""Telling apart the kinds of graph that `connect` takes, and reading those outside Neo4j."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

from hinrec.api import frames
from hinrec.arguments import require
from hinrec.graph.joining import joint_network
from hinrec.graph.network import Network
lazy from hinrec.api.loading import open_crawls
lazy from hinrec.api.py2neo import crawl_of


def _packages(value: object) -> set[str]:
    """Where the value's class and its bases come from, which tells its kind without an import."""
    return {kind.__module__.partition(".")[0] for kind in type(value).__mro__}


def is_server(where: object) -> bool:
    if isinstance(where, str):
        return "://" in where
    is_local = type(where).__name__ == "LocalServer"
    return where is None or is_local or bool(_packages(where) & {"neo4j", "py2neo"})


def as_crawl(source: Any) -> Any:
    """A py2neo `Subgraph`, `Node` or `Relationship` as a crawl; anything else as it is."""
    is_subgraph = any(kind.__module__ == "py2neo.data" for kind in type(source).__mro__)
    return crawl_of(source) if is_subgraph else source


def in_memory(where: Any) -> Network:
    if isinstance(where, Network):
        return where
    if frames.is_frames(where):
        return frames.network_of(where)[0]
    wanted = "a Neo4j address or driver, a crawl's path or manifest, or a data frame"
    require("The graph", where, str | PathLike | Mapping, wanted)
    with open_crawls(where) as crawls:
        return joint_network([crawl.dataset for crawl in crawls])

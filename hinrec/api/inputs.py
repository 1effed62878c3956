"""From what a user gives to a network, a target and a protocol."""

from contextlib import AbstractContextManager
from os import PathLike
from pathlib import Path
from typing import Any

from hinrec.api import pairs
from hinrec.api.graph import Graph
from hinrec.api.models import with_target
from hinrec.evaluation.config import Splitting
from hinrec.evaluation.protocol import Protocol
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network

_PAIR_FILES = {".csv", ".tsv", ".txt", ".dat", ".parquet", ".inter"}


def is_pair_file(graph: object) -> bool:
    """Whether `graph` is one table of training pairs, and not a crawl or an address."""
    if not isinstance(graph, str | PathLike):
        return False
    return bool(_PAIR_FILES & set(Path(graph).suffixes)) and Path(graph).is_file()


def opened(
    graph: Any, target: str | Metapath | None
) -> AbstractContextManager[tuple[Graph, str | Metapath]]:
    """`with_target`, which here also takes one file of training pairs."""
    if is_pair_file(graph):
        graph = pairs.read(graph, "graph", optional=["rating", "time"])
    return with_target(graph, target)


def protocol_for(
    network: Network,
    target: Metapath,
    defaults: Protocol,
    config: Splitting,
    test: pairs.Pairs | None = None,
    validation: pairs.Pairs | None = None,
    rated: bool = False,
) -> tuple[Network, Protocol]:
    """The network to split, and the protocol. With `rated`, the given pairs must have ratings."""
    ends = network.nodes[target.start], network.nodes[target.end]
    required, optional = (["rating"], []) if rated else ([], ["rating"])
    tables = (
        None if given is None else pairs.read(given, name, ends, required, optional)
        for name, given in [("test", test), ("validation", validation)]
    )
    return defaults.changed(config, *tables).prepared(network, target, config.core)

"""From what a user gives to a network, a target and a protocol."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

from hinrec.api import frames, pairs
from hinrec.api.graph import Graph, connect
from hinrec.errors import RequestError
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


@contextmanager
def opened(graph: Any, target: str | Metapath | None) -> Iterator[tuple[Graph, str | Metapath]]:
    """Open whatever `connect` takes, or frames or a file of pairs, which imply their target."""
    if is_pair_file(graph):
        graph = pairs.read(graph, "graph", optional=["rating", "time"])
    if frames.is_frames(graph):
        graph, implied = frames.network_of(graph)
        target = target or implied
    if not isinstance(target, str | Metapath):
        raise RequestError("Give a `target`: what to recommend to whom, such as User-Business.")
    with connect(graph) as connected:
        yield connected, target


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

"""`connect` and `Graph`: one set of verbs for Neo4j, a crawl folder or a network in memory."""

from collections.abc import Iterable
from os import PathLike
from typing import Any, Self

from hinrec.graph.metapath import Metapath, parse
from hinrec.graph.network import Network
from hinrec.graph.schema import Schema


def connect(where: Any = None, **reading: Any) -> "Graph":
    """Open a crawl folder or a `Network`."""
    if isinstance(where, Graph):
        return where
    if isinstance(where, str | PathLike):
        from hinrec.crawl import open_crawl

        with open_crawl(where) as crawl:
            return Graph(crawl.network())
    return Graph(where)


class Graph:
    def __init__(self, network: Network) -> None:
        self._network = network

    def network(self) -> Network:
        return self._network

    def schema(self) -> Schema:
        return self._network.schema

    def resolve(self, texts: Iterable[str | Metapath]) -> tuple[Network, list[Metapath]]:
        network = self.network()
        return network, [parse(text, network.schema) for text in texts]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        pass

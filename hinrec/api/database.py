"""What `Graph` does when its graph lives in Neo4j. Only this side of it imports the driver."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from hinrec import progress
from hinrec.api import counts
from hinrec.api.cache import DiskCache
from hinrec.cypher.metapaths import count_table
from hinrec.graph.masking import QueryRunner
from hinrec.graph.metapath import Metapath, parse
from hinrec.graph.network import Network, Nodes
from hinrec.graph.schema import Hop, Schema
from hinrec.graph.store.connection import Connection
from hinrec.graph.store.reading import export, query_relations, walks
from hinrec.graph.store.reading.catalogue import Catalogue, EmptyGraphError, open_catalogue
from hinrec.graph.store.reading.naming import Naming
from hinrec.graph.store.reading.nodes import read_nodes
from hinrec.graph.store.writing.events import Recorder
from hinrec.graph.subset import Subset
from hinrec.memo import cached_property
lazy from hinrec.api.py2neo import connection_of


@dataclass(frozen=True)
class Database:
    connection: Connection
    naming: Naming
    cache: DiskCache | None

    @classmethod
    def open(cls, where: Any, naming: Naming, cache: bool, **login: Any) -> Database:
        if type(where).__module__.startswith("py2neo"):
            connection = connection_of(where)
        else:
            connection = Connection.open(where, **login)
        return cls(connection, naming, DiskCache() if cache else None)

    def narrowed(self, subset: Subset, cache: bool) -> Database:
        """The same connection, reading `subset` if it names anything, and with a cache or none."""
        naming = self.naming if subset == Subset() else replace(self.naming, subset=subset)
        return replace(self, naming=naming, cache=self.cache if cache else None)

    def schema(self) -> Schema:
        try:
            with self._catalogue() as catalogue:
                return catalogue.schema()
        except EmptyGraphError as advice:
            progress.note(str(advice))
            return Schema({}, {})

    def nodes(self, label: str) -> Nodes:
        with self._catalogue() as catalogue:
            return read_nodes(catalogue, catalogue.outline.label(label), properties=True).nodes

    def network(self, texts: Iterable[object]) -> Network:
        choose = partial(export.for_models, texts=texts)
        return export.export(self.connection, self.naming, choose, self.cache)

    def with_query(self, network: Network | None, query: str) -> tuple[Network, Metapath]:
        """The network, or else just the query's two ends, with the query as one more relation."""
        with open_catalogue(self.connection, self._whole_graph) as catalogue:
            found = query_relations.run_query(catalogue, query)
        if network is None:
            network = Network({nodes.label: nodes for nodes in (found.start, found.end)}, {})
        network, relation = query_relations.add_relation(network, found)
        return network, Metapath((Hop(relation),))

    @property
    def query_runner(self) -> QueryRunner:
        return partial(query_relations.run_again, self.connection, self._whole_graph)

    @cached_property
    def recorder(self) -> Recorder:
        return Recorder(self.connection, self.naming)

    def network_for_path(
        self, text: str, sources: list[str] | None, weighted: bool
    ) -> tuple[Network, Metapath]:
        """As much of the graph as one path needs."""
        paths = []

        def choose(catalogue: Catalogue) -> export.Selection:
            paths.append(parse(text, catalogue.outline))
            return export.for_path(paths[-1], weighted, sources)

        return export.export(self.connection, self.naming, choose, self.cache), paths[-1]

    def counts_in_server(
        self, text: str, sources: list[str] | None, weighted: bool
    ) -> Iterator[counts.Counts]:
        """A path's counts from the `cypher` engine."""
        with self._catalogue() as catalogue:
            path = parse(text, catalogue.outline)
            stored = {label: read_nodes(catalogue, label) for label in {path.start, path.end}}
            start, end = stored[path.start], stored[path.end]
            positions = counts.chosen(start.nodes, sources)
            blocks = walks.count_walks(catalogue, path, weighted, (start, end), positions)
            yield from counts.by_id(blocks, start.nodes, end.nodes, len(positions), not weighted)

    def path_query(self, text: str, sources: list[str] | None, weighted: bool) -> str:
        with self._catalogue() as catalogue:
            path, ids = parse(text, catalogue.outline), None
            if sources is not None:
                start = read_nodes(catalogue, path.start).nodes
                ids = start.id_array[counts.chosen(start, sources)]
            weights = walks.weights_of(catalogue, path) if weighted else None
            keys = catalogue.id_key(path.start), catalogue.id_key(path.end)
        return count_table(path, weights, keys, ids)

    @property
    def _whole_graph(self) -> Naming:
        """A user's query can read any relation, so held-out pairs must leave them all."""
        return replace(self.naming, subset=Subset())

    def _catalogue(self) -> AbstractContextManager[Catalogue]:
        return open_catalogue(self.connection, self.naming)

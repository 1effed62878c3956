"""`connect` and `Graph`: the same methods for Neo4j, a crawl folder or a network in memory."""

import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from typing import Any, Self

import pandas as pd

from hinrec import progress
from hinrec.api.counts import MATRIX_ENTRY_BYTES, Counts, multiplied
from hinrec.api.sources import as_crawl, in_memory, is_server
from hinrec.arguments import mapping, names, require
from hinrec.cypher.queries import is_query
from hinrec.errors import RequestError
from hinrec.graph.accounts import merge_accounts
from hinrec.graph.events import checked_events
from hinrec.graph.masking import query_runner
from hinrec.graph.metapath import Metapath, metapaths, parse
from hinrec.graph.network import Network, Nodes
from hinrec.graph.projection import project
from hinrec.graph.schema import Relation, Schema
from hinrec.graph.store.reading.naming import EVERYWHERE, Naming
from hinrec.graph.subset import Subset
from hinrec.graph.views import with_least_ratings
from hinrec.model.filters import listed
lazy from hinrec.api.database import Database
lazy from hinrec.api.loading import load_crawls, open_crawls, summary
lazy from hinrec.api.writeback import write_lists
lazy from hinrec.crawl.plan import Source
lazy from hinrec.evaluation.metapaths import by_accuracy
lazy from hinrec.graph.gain import EXACT_WORK, information_gain
lazy from hinrec.graph.store.connection import Connection
lazy from hinrec.graph.store.queries import table
lazy from hinrec.graph.store.stamp import stamp_of
lazy from hinrec.graph.store.writing.loading import check
lazy from hinrec.model.base import Model

type Keys = str | Mapping[str, str] | None
"""A property for everything that has it, or one per label or relationship type."""

ENGINES = ("sparse", "cypher")
FRAME_ROW_BYTES = 100
"""The peak memory for each row of a path's table."""
WORK_FOR_ALL_GAINS = 5e9
"""Multiplications that `paths` shares among all metapaths, so that it ends within seconds."""


def connect(
    where: Any = None,
    *,
    username: str | None = None,
    password: str | None = None,
    database: str | None = None,
    id_property: Keys = None,
    name_property: Keys = None,
    rating_property: Keys = None,
    weight_property: Keys = None,
    time_property: Keys = None,
    undirected: str | Iterable[str] = (),
    reviews: str | Iterable[str] | None = None,
    only: str | Iterable[str] = (),
    exclude: str | Iterable[str] = (),
    least: Mapping[str, int] | None = None,
    cache: bool = True,
) -> Graph:
    """Open a graph: a Neo4j address or driver, a crawl folder or file, data frames, or a `Network`.

    With no `where`: `NEO4J_URI`, or else the local server in `./.hinrec`, started if need be.
    The properties, `undirected` and `reviews` overrule the guesses about a graph that hinrec did
    not load. `only` and `exclude` name the labels and relations to read, or not to read.
    `least={"Movie-User": 3}` hides from models the movies with under three users.
    """
    keys = {"id": id_property, "name": name_property, "rating": rating_property}
    keys |= {"weight": weight_property, "time": time_property}
    subset = Subset(names("only", only, str | Relation), names("exclude", exclude, str | Relation))
    naming = Naming(
        properties={role: _keys(role, key) for role, key in keys.items() if key is not None},
        undirected=names("undirected", undirected),
        reviews=None if reviews is None else names("reviews", reviews),
        subset=subset,
    )
    least = mapping("least", {} if least is None else least, int, '{"Movie-User": 3}')
    login = {"username": username, "password": password, "database": database}
    for argument in (name for name, value in login.items() if not isinstance(value, str | None)):
        raise RequestError(f"{argument} must be text.")
    where = as_crawl(where)
    if is_server(where):
        return Graph(Database.open(where, naming, cache, **login), least)
    if naming.properties or naming.undirected or naming.reviews:
        raise RequestError(
            "Properties, undirected types and reviews are named when connecting to Neo4j. "
            "For a crawl, its crawl.toml says what they are."
        )
    if not isinstance(where, Graph):
        return Graph(subset.of_network(in_memory(where)), least)
    source = where._source
    source = (
        subset.of_network(source) if isinstance(source, Network) else source.narrowed(subset, cache)
    )
    return Graph(source, least or where._least, borrowed=True)


class Graph:
    """Made by `connect`. Close it, or use it in a `with` block."""

    def __init__(
        self, source: Network | Database, least: Mapping[str, int] | None, borrowed: bool = False
    ) -> None:
        self._source, self._least, self._borrowed = source, least or {}, borrowed
        self._until_closed = ExitStack()

    @property
    def connection(self) -> Connection:
        return self._database("A connection").connection

    def schema(self) -> Schema:
        """The labels and relations as they are stored, with their counts and properties."""
        return self._source.schema if isinstance(self._source, Network) else self._source.schema()

    def nodes(self, label: str) -> Nodes:
        """One label's nodes as they are stored: `ids`, and `properties` with a row for each."""
        require("label", label, str)
        if isinstance(self._source, Network):
            return self._source.nodes[self._source.schema.label(label)]
        return self._source.nodes(label)

    def network(self) -> Network:
        """The graph as models see it: linked accounts are one person, and `least` applies.

        Its `nodes` maps each label to `Nodes`, and its `edges` each `Relation` to `Edges`.
        """
        return self._for_models([])

    def resolve(self, texts: Iterable[str | Metapath]) -> tuple[Network, list[Metapath]]:
        """`network()`, and a path in it for each metapath or Cypher query.

        A query returns source, target and weight, and becomes one more relation of the network.
        """
        texts = list(texts)
        for text in texts:
            require("A metapath", text, str | Metapath, "text like User-Movie")
        network = self._for_models(texts)
        paths = {text: parse(text, network.schema) for text in texts if not is_query(text)}
        for query in dict.fromkeys(text for text in texts if text not in paths):
            database = self._database("A Cypher query")
            network, paths[query] = database.with_query(network, str(query))
            self._until_closed.enter_context(query_runner.set(database.query_runner))
        return network, [paths[text] for text in texts]

    def paths(
        self, start: str | None = None, max_hops: int = 3, *, target: str | None = None
    ) -> pd.DataFrame:
        """Every metapath from one label, or from all, with its information gain and its size.

        With a `target`: the metapaths between its ends, by how well they predict its pairs.
        """
        if target is not None:
            network, (path,) = self.resolve([target])
            if start and network.schema.label(start) != path.start:
                raise RequestError(f"Metapaths for this target start at {path.start}, not {start}.")
            return by_accuracy(network, path, max_hops)
        network = self._for_models([start] if start else [])
        schema = network.schema
        starts = [start] if start else sorted(schema.labels)
        found = [path for label in starts for path in metapaths(schema, label, max_hops)]
        work = min(EXACT_WORK, WORK_FOR_ALL_GAINS / max(len(found), 1))
        rows = []
        for path in progress.track(found, "Measuring metapaths"):
            gain = information_gain(project(network, path), work)
            rows.append(
                (path.name(schema), len(path), gain.bits, gain.share, gain.pairs, gain.exact)
            )
        columns = ["path", "hops", "gain", "relative_gain", "pairs", "exact"]
        return pd.DataFrame(rows, columns=columns)

    def path(
        self,
        path: str,
        sources: object = None,
        *,
        engine: str = "sparse",
        weighted: bool = False,
        measure: str = "count",
    ) -> pd.DataFrame:
        """Source, target and count: the walks along a metapath from one id, several, or all.

        With the `measure` pathsim, hetesim or degree-weighted, the last column is `score`.
        """
        blocks = self._counts(path, sources, engine, weighted, measure, FRAME_ROW_BYTES)
        return Counts.stacked(blocks, FRAME_ROW_BYTES).to_frame()

    def path_frames(
        self,
        path: str,
        sources: object = None,
        *,
        engine: str = "sparse",
        weighted: bool = False,
        measure: str = "count",
    ) -> Iterator[pd.DataFrame]:
        """`path` as a stream of tables, which takes bounded memory however large it is."""
        for block in self._counts(path, sources, engine, weighted, measure):
            yield from block.frames()

    def path_matrix(
        self,
        path: str,
        sources: object = None,
        *,
        engine: str = "sparse",
        weighted: bool = False,
        measure: str = "count",
    ) -> Counts:
        """`path` as a sparse `matrix`, with the ids of its `sources` and `targets`."""
        blocks = self._counts(path, sources, engine, weighted, measure, MATRIX_ENTRY_BYTES)
        return Counts.stacked(blocks, MATRIX_ENTRY_BYTES)

    def path_cypher(self, path: str, sources: object = None, *, weighted: bool = False) -> str:
        """The Cypher that gives the same table as `path`."""
        require("path", path, str)
        if is_query(path):
            return path
        return self._database("Showing Cypher").path_query(path, _ids(sources), weighted)

    def cypher(
        self, query: str, parameters: Mapping[str, Any] | None = None, *, write: bool = False
    ) -> pd.DataFrame:
        """Your own query as a table. It may only read the graph, unless `write`."""
        require("query", query, str)
        require("parameters", parameters, Mapping | None, "a dict")
        return table(self._database("A Cypher query").connection, query, parameters or {}, write)

    def load(
        self, crawl: Source, site: str | None = None, merge: bool = False, replace: bool = False
    ) -> pd.DataFrame:
        """Load a crawl, and sum it up: a row per label and relation.

        A crawl from the same folder or with the same `name` adds to the earlier one or, with
        `replace`, takes its place. Any other that shares a label needs a `site`, or `merge`.
        """
        connection = self._database("Loading").connection
        with open_crawls(as_crawl(crawl), site) as crawls:
            for opened in crawls:
                check(opened.dataset)
            load_crawls(connection, crawls, merge, replace)
            return summary(crawls)

    def record(self, model: Model, events: object) -> list[dict[str, Any]]:
        """Store events between the model's sources and targets, and return once they are committed.

        `events` is a data frame or a list of dicts with `source` and `target`, and optionally
        `type`, `rating` and `time`. Missing nodes are created, and an event that the graph already
        has is not stored again. Each is returned as it is stored, with `changed` saying whether it
        was new. Several threads may call this at once.
        """
        recorder = self._database("Recording events").recorder
        require("model", model, Model, "a fitted model")
        checked = checked_events(model.network, model.target.hops[0], events)
        return [each.to_dict() for each in recorder.record(model.network, checked, time.time())]

    def stamp(self) -> str | None:
        """Text that is the same for as long as the graph is unchanged, or None if there is none.

        It costs the same on a graph of any size. Any commit changes it, and so does a restart.
        """
        stamp = stamp_of(self._database("A stamp").connection)
        return f"{stamp.database} {stamp.state}" if stamp else None

    def write_back(
        self, model: Model, name: str, lists: pd.DataFrame | None = None, sources: object = None
    ) -> int:
        """Store `lists` (by default, everyone's top 10) as relationships, and count them.

        Under this `name`, they replace the earlier lists of the same sources, and of any further
        `sources`. A person's list goes to the account whose id they have.
        """
        connection = self._database("Writing back").connection
        return write_lists(connection, model, name, lists, sources)

    def close(self) -> None:
        self._until_closed.close()
        if not (self._borrowed or isinstance(self._source, Network)):
            self._source.connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        source = self._source
        return (
            f"<Graph {'in memory' if isinstance(source, Network) else source.connection.address}>"
        )

    def _for_models(self, texts: Iterable[object]) -> Network:
        stored = self._source if isinstance(self._source, Network) else self._source.network(texts)
        network = merge_accounts(stored)
        least = {parse(text, network.schema): count for text, count in self._least.items()}
        return with_least_ratings(network, least)

    def _counts(
        self,
        text: str,
        sources: object,
        engine: str,
        weighted: bool,
        measure: str,
        kept_bytes: int = 0,
    ) -> Iterator[Counts]:
        if engine not in ENGINES:
            raise RequestError(f"The engine is {' or '.join(ENGINES)}, not {engine!r}.")
        if engine == "cypher" and measure != "count":
            raise RequestError("The cypher engine only counts walks. Use the sparse engine.")
        require("path", text, str | Metapath, "text like User-Movie")
        ids = _ids(sources)
        if is_query(text):
            network, path = self._database("A Cypher query").with_query(None, text)
        elif engine == "cypher":
            return self._database("The cypher engine").counts_in_server(text, ids, weighted)
        elif isinstance(self._source, Network):
            network, path = self._source, parse(text, self._source.schema)
        else:
            network, path = self._source.network_for_path(
                text, ids if measure == "count" else None, weighted
            )
        return multiplied(network, path, ids, weighted, kept_bytes, measure)

    def _database(self, work: str) -> Database:
        if isinstance(self._source, Network):
            raise RequestError(
                f"{work} needs Neo4j, and this graph was read from files. "
                "Load them with `hinrec load FOLDER`, then leave out --graph."
            )
        return self._source


def _ids(sources: object) -> list[str] | None:
    return None if sources is None else listed(sources)


def _keys(role: str, key: object) -> dict[str, str]:
    if isinstance(key, str):
        return {EVERYWHERE: key}
    return mapping(f"{role}_property", key, str, '"key" or {"User": "key"}')

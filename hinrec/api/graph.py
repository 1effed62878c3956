"""`connect` and `Graph`: one set of verbs for Neo4j, a crawl folder or a network in memory."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from os import PathLike
from typing import Any, Self

import pandas as pd

from hinrec import progress
from hinrec.api.counts import MATRIX_ENTRY_BYTES, Counts, multiplied
from hinrec.cypher.queries import is_query
from hinrec.errors import RequestError
from hinrec.graph.accounts import merge_accounts
from hinrec.graph.joining import joint_network
from hinrec.graph.masking import query_runner
from hinrec.graph.metapath import Metapath, metapaths, parse
from hinrec.graph.network import Network, Nodes
from hinrec.graph.projection import project
from hinrec.graph.schema import Schema
from hinrec.graph.store.reading.naming import EVERYWHERE, Naming
from hinrec.graph.views import with_least_ratings
from hinrec.model.filters import listed
lazy from hinrec.api.database import Database
lazy from hinrec.crawl.plan import Source
lazy from hinrec.evaluation.metapaths import by_accuracy
lazy from hinrec.graph.store.connection import Connection
lazy from hinrec.model.base import Model

type Keys = str | Mapping[str, str] | None
"""A property for everything that has it, or one per label or relationship type."""

ENGINES = ("sparse", "cypher")
FRAME_ROW_BYTES = 100
WORK_FOR_ALL_GAINS = 5e9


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
    least: Mapping[str, int] | None = None,
    cache: bool = True,
) -> Graph:
    """Open a graph: a Neo4j address or driver, a crawl folder, or a `Network`.

    With no `where`: `NEO4J_URI`, or else the local server in `./.hinrec`, started if need be.
    The properties, `undirected` and `reviews` overrule the guesses about a graph that hinrec did
    not load. `least={"Movie-User": 3}` hides from models the movies with under three users.
    """
    keys = {"id": id_property, "name": name_property, "rating": rating_property}
    keys |= {"weight": weight_property, "time": time_property}
    naming = Naming(
        properties={
            role: {EVERYWHERE: key} if isinstance(key, str) else dict(key)
            for role, key in keys.items()
            if key is not None
        },
        undirected=tuple(listed(undirected)),
        reviews=None if reviews is None else tuple(listed(reviews)),
    )
    where = _as_crawl(where)
    folder = isinstance(where, PathLike | Mapping) or (
        isinstance(where, str) and "://" not in where
    )
    if not (folder or isinstance(where, Graph | Network)):
        from hinrec.api.database import Database

        login = {"username": username, "password": password, "database": database}
        return Graph(Database.open(where, naming, cache, **login), least)
    if naming.properties or naming.undirected or naming.reviews:
        raise RequestError(
            "Properties, undirected types and reviews are named when connecting to Neo4j. "
            "For a crawl, its crawl.toml says what they are."
        )
    if isinstance(where, Graph):
        return Graph(where._source, least or where._least, borrowed=True)
    return Graph(_crawled(where) if folder else where, least)


class Graph:
    """Made by `connect`. Close it, or use it in a `with` block."""

    def __init__(
        self, source: Network | Database, least: Mapping[str, int] | None, borrowed: bool = False
    ) -> None:
        self._source, self._least, self._borrowed = source, least or {}, borrowed
        self._until_closed = ExitStack()

    @property
    def connection(self) -> Connection:
        return self._database("This").connection

    def schema(self) -> Schema:
        """The labels and relations as they are stored, with their counts and properties."""
        return self._source.schema if isinstance(self._source, Network) else self._source.schema()

    def nodes(self, label: str) -> Nodes:
        """One label's nodes as they are stored: their `ids` and their `properties`."""
        if isinstance(self._source, Network):
            return self._source.nodes[self._source.schema.label(label)]
        return self._source.nodes(label)

    def network(self) -> Network:
        """The graph as models see it: linked accounts are one person, and `least` applies."""
        return self._viewed([])

    def resolve(self, texts: Iterable[str | Metapath]) -> tuple[Network, list[Metapath]]:
        """`network()`, and a path in it for each metapath or Cypher query.

        A query returns source, target and weight, and becomes one more relation of the network.
        """
        texts = list(texts)
        network = self._viewed(texts)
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
        from hinrec.graph.gain import EXACT_WORK, information_gain

        network = self._viewed([start] if start else [])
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
        if is_query(path):
            return path
        return self._database("Showing Cypher").path_query(path, _ids(sources), weighted)

    def cypher(
        self, query: str, parameters: Mapping[str, Any] | None = None, *, write: bool = False
    ) -> pd.DataFrame:
        """Your own query as a table. It may only read the graph, unless `write`."""
        connection = self._database("A Cypher query").connection
        from hinrec.graph.store.queries import table

        return table(connection, query, parameters or {}, write)

    def load(self, crawl: Source, site: str | None = None, merge: bool = False) -> pd.DataFrame:
        """Load a crawl, and sum it up: a row per label and relation."""
        connection = self._database("Loading").connection
        from hinrec.api.loading import open_crawls, summary
        from hinrec.graph.store.writing.loading import check, load

        with open_crawls(_as_crawl(crawl), site) as crawls:
            for opened in crawls:
                check(opened.dataset)
            for opened, origin in crawls.items():
                progress.note(str(load(connection, opened.dataset, origin, merge)))
            return summary(crawls)

    def write_back(self, model: Model, name: str, lists: pd.DataFrame | None = None) -> int:
        """Store `lists` (by default, everyone's top 10) as relationships, and count them.

        They replace those written earlier under this `name`. A person's list goes to the account
        whose id they have.
        """
        connection = self._database("Writing back").connection
        from hinrec.graph.store.writing.writeback import write_back

        start, end = model.sources, model.targets
        lists = model.recommend() if lists is None else lists
        for column, aliases in ("source", start.aliases), ("target", end.aliases):
            if aliases and column in lists:
                lists = lists.assign(**{column: lists[column].map(aliases).fillna(lists[column])})
        return write_back(
            connection,
            name,
            start.label,
            end.label,
            lists,
            source_key=start.key,
            target_key=end.key,
        )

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

    def _viewed(self, texts: Iterable[object]) -> Network:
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
        ids = _ids(sources)
        if is_query(text):
            network, path = self._database("A Cypher query").with_query(None, text)
        elif engine == "cypher":
            return self._database("The cypher engine").counted(text, ids, weighted)
        elif isinstance(self._source, Network):
            network, path = self._source, parse(text, self._source.schema)
        else:
            network, path = self._source.part(text, ids if measure == "count" else None, weighted)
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


def _as_crawl(source: Any) -> Any:
    """A py2neo `Subgraph`, `Node` or `Relationship` as a crawl; anything else as it is."""
    if not any(kind.__module__ == "py2neo.data" for kind in type(source).__mro__):
        return source
    from hinrec.api.py2neo import crawl_of

    return crawl_of(source)


def _crawled(source: Source) -> Network:
    from hinrec.api.loading import open_crawls

    with open_crawls(source) as crawls:
        return joint_network([crawl.dataset for crawl in crawls])

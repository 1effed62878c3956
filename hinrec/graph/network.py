"""`Network`: an id index per label and a sparse matrix per relation. Models see nothing else."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal
from unicodedata import normalize

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from hinrec.errors import NotFoundError, suggestion
from hinrec.graph.schema import Hop, Relation, Schema
from hinrec.memo import PickledAsFields, cached_property

Value = Literal["rating", "weight", "time"]
VALUES: tuple[Value, ...] = ("rating", "weight", "time")
type HeldOut = tuple[Relation, pd.DataFrame]
"""Pairs held out of a relation, as the ids in the columns `source` and `target`."""
MAX_ID_BYTES = 8000
"""What fits in an entry of Neo4j's index."""
SERIAL_MARK = "~node"
"""A node with no id of its own is called `~node12`, or `ann~node12`, after Neo4j's number."""
_FLOATS = (float, np.floating)


def id_text(id: object) -> str:
    """Ids are text. 7.0 is 7, since pandas makes floats of whole numbers beside a gap."""
    return str(int(id) if isinstance(id, _FLOATS) and id.is_integer() else id)


@dataclass(frozen=True, eq=False)
class Nodes(PickledAsFields):
    """The nodes of one label. A node's position here is its row or column in every matrix."""

    label: str
    ids: pd.Index
    """Text, sorted, so that nothing depends on the order of the input. Later additions follow."""
    properties: pd.DataFrame
    """A row per node; each column is text or float. `name`, if present, is for display."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    """Other ids of a node, such as those of its linked accounts."""
    key: str = "id"
    """The Neo4j property that holds the ids."""
    sites: tuple[str, ...] = ()
    """An id that starts with one of these and a colon is that site's."""
    vectors: Mapping[str, np.ndarray] = field(default_factory=dict)
    """Embeddings by name: nodes × dimensions in float32, with zeros where a node has none."""
    texts: tuple[str, ...] = ()
    """The text properties that are free text, such as descriptions, for models to index."""
    id_dtype: str = "str"
    """The type that the ids had in the user's data frame, such as `int64`. Results use it too."""

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def id_array(self) -> np.ndarray:
        return self.ids.to_numpy(dtype=object)

    @cached_property
    def bare_ids(self) -> pd.Series:
        """Each id as its own site writes it."""
        ids = bare = pd.Series(self.ids)
        for site in self.sites:
            bare = bare.mask(ids.str.startswith(f"{site}:"), ids.str.slice(len(site) + 1))
        return bare

    @cached_property
    def names(self) -> np.ndarray:
        """Each node's name, or else its id: without the site, unless two would then be equal."""
        ids = self.bare_ids if self.sites and self.bare_ids.is_unique else pd.Series(self.ids)
        names = self.properties["name"].fillna(ids) if "name" in self.properties else ids
        return names.to_numpy(dtype=object)

    def find(self, ids: Iterable[object]) -> np.ndarray:
        """The position of each id, or -1."""
        return np.array([self._position(text) for text in map(id_text, ids)], dtype=np.int64)

    def locate(self, ids: Iterable[object]) -> np.ndarray:
        """The position of each id. An unknown one is an error."""
        ids = list(ids)
        positions = self.find(ids)
        missing = [id_text(ids[i]) for i in np.flatnonzero(positions < 0)]
        if not missing:
            return positions
        hint = self.site_hint(missing[0]) or self._hint(missing[0])
        others = f" (nor {len(missing) - 1} more of those given)" if len(missing) > 1 else ""
        raise NotFoundError(f"No {self.label} has the id {missing[0]!r}{others}.{hint}")

    def take(self, positions: np.ndarray) -> Nodes:
        properties = self.properties.iloc[positions].reset_index(drop=True)
        vectors = {name: rows[positions] for name, rows in self.vectors.items()}
        return replace(self, ids=self.ids[positions], properties=properties, vectors=vectors)

    def site_hint(self, bare_id: str) -> str:
        """The end of a message about an id that several sites have, or nothing."""
        full = [id for site in self.sites if self._position(id := f"{site}:{bare_id}") >= 0]
        return f" Say which site: {' or '.join(map(repr, full))}." if full else ""

    def _hint(self, text: str) -> str:
        if len(named := self.ids[self.names == text]):
            return f" That is the name of {named[0]!r}."
        return suggestion(text, self.ids) or suggestion(text, self.aliases)

    def _position(self, text: str) -> int:
        """Crawls compose accents, so a decomposed spelling is tried that way too."""
        if text not in self._positions and text not in self.aliases:
            text = normalize("NFC", text)
        return self._positions.get(self.aliases.get(text, text), -1)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {text: position for position, text in enumerate(self.id_array)}


@dataclass(frozen=True, eq=False)
class Provenance:
    """The authors of each edge's weight, such as the reviewers behind a business's words.

    With it, holding out a user's rating also removes that user's review words and tags.
    """

    label: str
    shares: csr_array
    """Edges × nodes of `label`: how much of each edge's weight came from each author."""

    def take(self, entries: np.ndarray) -> Provenance:
        return Provenance(self.label, self.shares[entries])


@dataclass(frozen=True, eq=False)
class Repeats:
    """The earlier events of pairs that occurred more than once, sorted by entry and then time.

    A pair's latest event is its edge, and is not listed here.
    """

    entries: np.ndarray
    """The stored entry of the edges that each event belongs to."""
    times: np.ndarray
    """Unix seconds, NaN where unknown."""

    @classmethod
    def of(cls, entries: np.ndarray, times: np.ndarray) -> Repeats | None:
        """Build from events in any order. Those with entry -1 are dropped; None if none is left."""
        order = np.lexsort((np.nan_to_num(times, nan=-np.inf), entries))
        order = order[entries[order] >= 0]
        return cls(entries[order].astype(np.int64), times[order]) if len(order) else None

    def following(self, order: np.ndarray, count: int) -> Repeats | None:
        """The events once `count` entries have been reduced to those at the indices `order`."""
        places = np.full(count, -1)
        places[order] = np.arange(len(order))
        return Repeats.of(places[self.entries], self.times)


@dataclass(frozen=True, eq=False)
class Edges:
    """The edges of one relation. An undirected pair stands in both directions."""

    matrix: csr_array
    """A float32 one per edge, with sorted indices."""
    rating: np.ndarray | None = None
    """Like `weight` and `time` (Unix seconds): a float64 per stored entry, NaN where blank."""
    weight: np.ndarray | None = None
    time: np.ndarray | None = None
    provenance: Provenance | None = None
    query: str | None = None
    """The user's Cypher that made these edges. Their weights then stand for path counts."""
    held_out: tuple[HeldOut, ...] = ()
    """The pairs that were hidden from `query` when it was run."""
    repeats: Repeats | None = None
    """Earlier events of the pairs. `time` and `rating` are those of the latest."""

    @classmethod
    def of(
        cls,
        sources: np.ndarray,
        targets: np.ndarray,
        shape: tuple[int, int],
        provenance: Provenance | None = None,
        repeats: Repeats | None = None,
        **values: np.ndarray | None,
    ) -> Edges:
        """Build from pairs in any order, to which values, provenance and repeats refer.

        Duplicate pairs end up side by side, for `graph.repeats.merge_duplicates` to merge.
        """
        order, columns, starts = _by_row(sources, targets, shape)
        rating, weight, time = (
            None if (column := values.get(name)) is None else column[order] for name in VALUES
        )
        matrix = csr_array((np.ones(len(order), np.float32), columns, starts), shape)
        provenance = provenance and provenance.take(order)
        repeats = repeats and repeats.following(order, len(order))
        return cls(matrix, rating, weight, time, provenance, repeats=repeats)

    def __len__(self) -> int:
        return self.matrix.nnz

    @cached_property
    def sources(self) -> np.ndarray:
        """The row of each stored entry."""
        rows = np.arange(self.matrix.shape[0], dtype=self.matrix.indices.dtype)
        return np.repeat(rows, np.diff(self.matrix.indptr))

    @property
    def targets(self) -> np.ndarray:
        """The column of each stored entry."""
        return self.matrix.indices

    @cached_property
    def reversed(self) -> Edges:
        matrix = self.matrix
        entries = np.arange(len(self), dtype=matrix.indptr.dtype)
        flipped = csr_array((entries, matrix.indices, matrix.indptr), matrix.shape).T.tocsr()
        return self._taken(flipped.data, flipped.indices, flipped.indptr, flipped.shape)

    def valued(self, name: Value, blank: float = 1.0) -> csr_array:
        """The matrix with this value in place of the ones, and `blank` where an edge has none."""
        column = getattr(self, name)
        data = np.full(len(self), blank) if column is None else np.nan_to_num(column, nan=blank)
        return csr_array((data, self.targets, self.matrix.indptr), shape=self.matrix.shape)

    def keep(self, kept: np.ndarray) -> Edges:
        """Only the stored entries that the mask `kept` marks."""
        entries, starts = np.flatnonzero(kept), self.matrix.indptr
        starts = np.searchsorted(entries, starts).astype(starts.dtype)
        return self._taken(entries, self.targets[entries], starts, self.matrix.shape)

    def moved(self, sources: np.ndarray, targets: np.ndarray, shape: tuple[int, int]) -> Edges:
        """Each stored entry at a new row and column. An entry sent to -1 is dropped."""
        kept = np.flatnonzero((sources >= 0) & (targets >= 0))
        order, columns, starts = _by_row(sources[kept], targets[kept], shape)
        return self._taken(kept[order], columns, starts, shape)

    def _taken(
        self, entries: np.ndarray, targets: np.ndarray, starts: np.ndarray, shape: tuple[int, int]
    ) -> Edges:
        """These stored entries, as a matrix with the given CSR indices."""
        return replace(
            self,
            matrix=csr_array((np.ones(len(entries), np.float32), targets, starts), shape),
            provenance=self.provenance and self.provenance.take(entries),
            repeats=self.repeats and self.repeats.following(entries, len(self)),
            **{name: column[entries] for name, column in self.values.items()},
        )

    @property
    def values(self) -> dict[str, np.ndarray]:
        """Those of rating, weight and time that the relation has."""
        return {name: column for name in VALUES if (column := getattr(self, name)) is not None}


def _by_row(
    sources: np.ndarray, targets: np.ndarray, shape: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The order that sorts the pairs, and their CSR `indices` and `indptr`."""
    order = np.argsort(sources.astype(np.int64) * shape[1] + targets, kind="stable")
    index = np.int32 if max(len(order), *shape) < 2**31 else np.int64
    starts = np.r_[0, np.cumsum(np.bincount(sources, minlength=shape[0]))].astype(index)
    return order, targets[order].astype(index), starts


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """A heterogeneous network in memory. It never changes: edits return a new one."""

    nodes: Mapping[str, Nodes]
    edges: Mapping[Relation, Edges]

    def __getitem__(self, hop: Hop) -> Edges:
        """The hop's edges, with a row per node of its start."""
        edges = self.edges[hop.relation]
        return edges.reversed if hop.backward else edges

    @cached_property
    def schema(self) -> Schema:
        counts = {
            relation: int((e.sources <= e.targets).sum()) if relation.undirected else len(e)
            for relation, e in self.edges.items()
        }
        properties: dict[str | Relation, tuple[str, ...]] = {}
        properties.update((label, ("id", *n.properties)) for label, n in self.nodes.items())
        properties.update((relation, tuple(e.values)) for relation, e in self.edges.items())
        return Schema({label: len(n) for label, n in self.nodes.items()}, counts, properties)

    def with_nodes(self, nodes: Nodes, positions: np.ndarray) -> Network:
        """Swap in a label's `nodes`, given the new position of each old one, or -1 to drop it."""
        label, size = nodes.label, len(nodes)

        def follow(relation: Relation, edges: Edges) -> Edges:
            if edges.provenance and edges.provenance.label == label:
                old = np.flatnonzero(positions >= 0)
                move = csr_array((np.ones(len(old)), (old, positions[old])), (len(positions), size))
                shares = edges.provenance.shares @ move
                edges = replace(edges, provenance=Provenance(label, shares))
            if label not in (relation.source, relation.target):
                return edges
            sources, targets, (rows, columns) = edges.sources, edges.targets, edges.matrix.shape
            if relation.source == label:
                sources, rows = positions[sources], size
            if relation.target == label:
                targets, columns = positions[targets], size
            return edges.moved(sources, targets, (rows, columns))

        edges = {relation: follow(relation, each) for relation, each in self.edges.items()}
        return Network({**self.nodes, label: nodes}, edges)

    def keep_nodes(self, label: str, kept: np.ndarray) -> Network:
        """Only the nodes of `label` that the mask `kept` marks, with their edges."""
        positions = np.where(kept, np.cumsum(kept) - 1, -1)
        return self.with_nodes(self.nodes[label].take(np.flatnonzero(kept)), positions)

    def __repr__(self) -> str:
        return repr(self.schema)

    def _repr_html_(self) -> str:
        return self.schema._repr_html_()

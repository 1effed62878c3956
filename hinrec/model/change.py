"""`Change`: how the network that a scorer was fitted on differs from a later one."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from hinrec.graph.network import Edges
from hinrec.graph.schema import Hop
from hinrec.memo import memoised
from hinrec.model.content import carry_over
from hinrec.model.training import Training


@dataclass(frozen=True, eq=False)
class Change:
    """Nodes may have been added, deleted and renumbered. Labels and relations are the same."""

    before: Training
    after: Training
    _known: dict[Hashable, Any] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        for label, nodes in self.before.network.nodes.items():
            carry_over(nodes, self.after.network.nodes[label])

    def positions(self, label: str) -> np.ndarray:
        """The new position of each old node, or -1 if it was deleted."""
        old, new = (each.network.nodes[label] for each in (self.before, self.after))
        if old is new:
            return np.arange(len(old))
        return self.once(label, lambda: new.ids.get_indexer(old.ids))

    def added(self, label: str) -> np.ndarray:
        """The positions of the new nodes."""
        return np.flatnonzero(self.rows(label, np.zeros(len(self.positions(label)), bool), True))

    def rows(self, label: str, array: np.ndarray, fill: Any = 0) -> np.ndarray:
        """An array with a row per old node, renumbered. New nodes' rows are `fill`."""
        positions = self.positions(label)
        moved = np.full((len(self.after.network.nodes[label]), *array.shape[1:]), fill, array.dtype)
        moved[positions[positions >= 0]] = array[positions >= 0]
        return moved

    def matrix(self, row_label: str | None, column_label: str | None, old: csr_array) -> csr_array:
        """A sparse matrix over old nodes, renumbered. An axis with the label None is unchanged."""
        if column_label is not None:
            columns = self.positions(column_label).astype(old.indices.dtype)[old.indices]
            shape = old.shape[0], len(self.after.network.nodes[column_label])
            if (kept := columns >= 0).all():
                old = csr_array((old.data, columns, old.indptr), shape)
            else:
                indptr = np.append(0, np.cumsum(kept))[old.indptr].astype(old.indptr.dtype)
                old = csr_array((old.data[kept], columns[kept], indptr), shape)
        if row_label is not None:
            origins = self.rows(row_label, np.arange(old.shape[0]), old.shape[0])
            indptr = np.append(old.indptr, old.indptr[-1:])  # an empty row, for the new nodes
            old = csr_array((old.data, old.indices, indptr), (len(indptr) - 1, old.shape[1]))[
                origins
            ]
        return old

    def edges_changed(self, hop: Hop) -> np.ndarray:
        """For each node at the hop's start, how many of its edges are new, gone or rated anew."""
        return self.once(hop, lambda: self._edges_changed(hop))

    def content_changed(self, label: str) -> np.ndarray:
        """The positions of the nodes that are new, or whose text or vectors have changed."""
        return self.once((label, "content"), lambda: self._content_changed(label))

    @property
    def share(self) -> float:
        """The share of the target's edges that are new, gone or rated anew."""
        hop = self.before.target.hops[0]
        degrees = np.diff(self.before.network[hop].matrix.indptr)
        changed = self.edges_changed(hop).sum() + degrees[self.positions(hop.start) < 0].sum()
        return float(changed / max(degrees.sum(), 1))

    def touched(self, label: str) -> np.ndarray:
        """The positions of the nodes that are new, or whose edges have changed."""
        hops = self.after.network.schema.hops(label)
        changed = [np.flatnonzero(self.edges_changed(hop)) for hop in hops]
        return np.unique(np.concatenate([self.added(label), *changed]))

    def once[T](self, key: Hashable, build: Callable[[], T]) -> T:
        """`build()`, computed once for all the scorers that ask with this key."""
        return memoised(self._known, key, build)

    def _content_changed(self, label: str) -> np.ndarray:
        old, new = self.before.content(label), self.after.content(label)
        if old is new:
            return np.zeros(0, np.int64)
        origins = self.rows(label, np.arange(old.size), -1)
        changed, kept = origins < 0, np.flatnonzero(origins >= 0)
        if old.texts is not None and new.texts is not None:
            changed[kept] |= np.asarray(old.texts.array[origins[kept]] != new.texts.array[kept])
        for name, rows in old.vectors.items():
            changed[kept] |= (rows[origins[kept]] != new.vectors[name][kept]).any(axis=1)
        return np.flatnonzero(changed)

    def _edges_changed(self, hop: Hop) -> np.ndarray:
        old, new = self.before.network[hop], self.after.network[hop]
        if old is new:
            return np.zeros(new.matrix.shape[0], np.int64)
        before = self.matrix(hop.start, hop.end, _fingerprints(old))
        lost = self.rows(hop.start, np.diff(old.matrix.indptr)) - np.diff(before.indptr)
        return np.diff((before - _fingerprints(new)).indptr) + lost


def _fingerprints(edges: Edges) -> csr_array:
    """The matrix with a number per edge that is never 0, and changes with the edge's rating."""
    ratings = edges.valued("rating", blank=0.123)
    return csr_array((np.arctan(ratings.data) + 2, ratings.indices, ratings.indptr), ratings.shape)

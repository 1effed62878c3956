"""`Content`: nodes' texts and vectors as rows of length 1, whose dot products are cosines."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, vstack

from hinrec.graph.network import Nodes
from hinrec.linalg import dense_neighbours, neighbours, svd
from hinrec.linalg.matrices import inverse, padded, scaled
from hinrec.memo import cached_property, memoised
from hinrec.words import words

WORDS = "(words)"
"""The name of the part that holds the TF-IDF of all the text properties together."""
CENTRE_DAMPING = 10
"""The mean of the vectors is shrunk to 0 as if by this many more, so that a few are not erased."""

type Matrix = csr_array | np.ndarray


@dataclass(frozen=True, eq=False)
class WordCounts:
    """How often each word occurs in each of some distinct texts."""

    texts: pd.Index
    vocabulary: Mapping[str, int]
    counts: csr_array

    @classmethod
    def of(cls, texts: Iterable[str], known: WordCounts | None = None) -> Self:
        """The texts that are `known` are not read again, and known words keep their columns."""
        distinct = pd.Index(texts, dtype="str").unique()
        places = known.texts.get_indexer(distinct) if known else np.full(len(distinct), -1)
        vocabulary = dict(known.vocabulary) if known else {}
        columns: list[int] = []
        numbers: list[int] = []
        starts = [0]
        for text in distinct[places < 0]:
            counted = Counter(words(text, for_search=True))
            columns += [vocabulary.setdefault(word, len(vocabulary)) for word in counted]
            numbers += counted.values()
            starts.append(len(columns))
        arrays = (
            np.array(numbers, np.float32),
            np.array(columns, np.int32),
            np.array(starts, np.int32),
        )
        counts = csr_array(arrays, (len(starts) - 1, len(vocabulary)))
        if known:
            old = padded(known.counts, (len(known.texts), len(vocabulary)))
            places[places < 0] = len(known.texts) + np.arange(counts.shape[0])
            counts = vstack([old, counts], format="csr")[places]
        return cls(distinct, vocabulary, counts)

    def rows(self, texts: Iterable[str]) -> csr_array:
        return self.counts[self.texts.get_indexer(pd.Index(texts, dtype="str"))]


@dataclass(frozen=True, eq=False, repr=False)
class Content:
    """The content of one label's nodes, in `parts`: the words of their texts, and each vector.

    Words are weighted by TF-IDF, with 1 + log for the counts. Vectors are centred, as embeddings
    tend to share one large direction. It is false if there are no parts.
    """

    texts: pd.Series | None
    """Each node's text properties joined, or None if the label has none."""
    vectors: Mapping[str, np.ndarray]
    size: int
    _known: dict[Any, Any] = field(default_factory=dict, init=False)

    @property
    def parts(self) -> list[str]:
        return [WORDS] * (self.texts is not None) + list(self.vectors)

    def __bool__(self) -> bool:
        return bool(self.parts)

    def rows(self, part: str) -> Matrix:
        """A float32 row per node, of length 1 or else 0. It is sparse for `WORDS`."""
        own = self.texts if part == WORDS else self.vectors[part]
        return memoised(self._known, part, lambda: self.encode(part, own))

    def encode(self, part: str, given: Any) -> Matrix:
        """Rows like those of `rows` for other texts or vectors, such as a later node's."""
        if part != WORDS:
            vectors = _unit(np.asarray(given, np.float32))
            return _unit(vectors - self._centres[part] * vectors.any(axis=1, keepdims=True))
        counts = self.counts if given is self.texts else WordCounts.of(given, self.counts)
        weights = counts.rows(given)[:, : len(self._idf)]
        weights.data = (1 + np.log(weights.data)) * self._idf[weights.indices]
        return scaled(weights, inverse(neighbours.lengths([weights])))

    def cosines(self, position: int) -> np.ndarray:
        """How alike a node is to every node, from -1 to 1: the mean over the parts that it has."""
        return self.match({part: self.rows(part)[[position]] for part in self.parts})

    def match(self, query: Mapping[str, Matrix]) -> np.ndarray:
        """The same for one row of each of some parts, as `encode` gives them."""
        dense = {p: (r.toarray() if p == WORDS else r)[0] for p, r in query.items()}  # type: ignore[union-attr]
        found = [self.rows(part) @ row for part, row in dense.items() if row.any()]
        return np.mean(found, axis=0) if found else np.zeros(self.size, np.float32)

    def nearest(self, part: str, k: int, positions: np.ndarray | None = None) -> csr_array:
        """For these nodes, or all, the `k` others with the highest positive cosines in a part.

        In a large catalogue the search is approximate, so that it takes seconds.
        """

        def search() -> csr_array:
            if isinstance(rows := self.rows(part), np.ndarray):
                return dense_neighbours.nearest(rows, k, positions)
            if not rows.nnz:
                count = self.size if positions is None else len(positions)
                return csr_array((count, self.size), dtype=np.float32)
            return neighbours.nearest([rows], k, positions)

        return memoised(self._known, (part, k), search) if positions is None else search()

    def reduced(self, rank: int) -> np.ndarray:
        """Dense rows of length 1 or 0: each part's `rank` leading singular directions, in turn."""

        def build() -> np.ndarray:
            blocks = [_unit(_leading(self.rows(part), rank)) for part in self.parts]
            return _unit(np.hstack([np.zeros((self.size, 0), np.float32), *blocks]))

        return memoised(self._known, rank, build)

    def shared_words(self, first: int, second: int, most: int = 3) -> list[str]:
        """The words that add most to the cosine of two nodes' texts."""
        if self.texts is None:
            return []
        both = self.rows(WORDS)[[first]] * self.rows(WORDS)[[second]]
        weights = zip(np.negative(both.data), self._words[both.indices], strict=True)  # type: ignore[union-attr]
        return [word for _, word in sorted(weights)[:most]]

    @cached_property
    def counts(self) -> WordCounts:
        counts = WordCounts.of(self.texts, self._known.get(WordCounts))  # type: ignore[arg-type]
        self._known[WordCounts] = counts
        return counts

    @cached_property
    def _words(self) -> np.ndarray:
        return np.array(list(self.counts.vocabulary), dtype=object)

    @cached_property
    def _idf(self) -> np.ndarray:
        """log((n + 1) / documents with the word), and 0 for a word that none has."""
        counts = self.counts.rows(self.texts)  # type: ignore[arg-type]
        holders = np.bincount(counts.indices, minlength=counts.shape[1])
        documents = np.count_nonzero(np.diff(counts.indptr))
        return (holders > 0) * np.log((documents + 1) / np.maximum(holders, 1))

    @cached_property
    def _centres(self) -> dict[str, np.ndarray]:
        return {
            name: _unit(rows).sum(axis=0) / int(rows.any(axis=1).sum() + CENTRE_DAMPING)
            for name, rows in self.vectors.items()
        }


_contents: WeakKeyDictionary[Nodes, Content] = WeakKeyDictionary()


def content_of(nodes: Nodes) -> Content:
    """It is kept as long as the nodes are, so that all the folds of a fit share it."""
    store: Any = _contents
    return memoised(store, nodes, lambda: Content(joined_texts(nodes), nodes.vectors, len(nodes)))


def carry_over(old: Nodes, new: Nodes) -> None:
    """Spare the content of `new` from reading the texts that were read for `old`."""
    if old in _contents and (counts := _contents[old]._known.get(WordCounts)):
        content_of(new)._known.setdefault(WordCounts, counts)


def joined_texts(nodes: Nodes) -> pd.Series | None:
    """Each node's text properties as one text, which is empty if it has none."""
    names = [name for name in nodes.texts if name in nodes.properties]
    if not names:
        return None
    first, *rest = (nodes.properties[name].astype("str").fillna("") for name in names)
    for column in rest:
        first = first + "\n" + column
    return first.str.strip()


def _unit(rows: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows, dtype=np.float64))
    return rows * inverse(lengths).astype(np.float32)[:, None]


def _leading(rows: Matrix, rank: int) -> np.ndarray:
    if isinstance(rows, csr_array):
        if not rows.nnz:
            return np.zeros((rows.shape[0], 0), np.float32)
        return rows @ svd.leading(rows, rank, seed=0, passes=3)[1]
    return rows @ np.linalg.eigh(rows.T @ rows)[1][:, : -rank - 1 : -1]

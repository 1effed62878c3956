"""Item kNN by the cosine of the targets' texts or vectors."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from hinrec.errors import RequestError
from hinrec.linalg.kernels import Rows
from hinrec.linalg.matrices import half_precision, pruned, scaled, with_rows
from hinrec.memo import cached_property
from hinrec.model import sentences
from hinrec.model.change import Change
from hinrec.model.content import WORDS, Content
from hinrec.model.queries import Queries
from hinrec.model.scorer import learned
from hinrec.model.training import Training
from hinrec.scorers import citations, encodings
from hinrec.scorers.citations import Citation, Pair
from hinrec.scorers.component import Component, Search
from hinrec.scorers.config import ContentKnnConfig
from hinrec.scorers.weights import SparseProduct


class ContentKnn(Component):
    """s(u, i) = Σ p(u, j) cos(j, i)^exponent, over u's targets j that are content neighbours of i.

    Two targets are neighbours if either is among the other's nearest. p(u, j) is j's share of u's
    history, by rating. A target needs no edge to be scored, so this reaches new ones.
    """

    kind = "content-knn"

    part: str = ""
    """The name of a vector, or `WORDS` for the texts. Left empty, the first there is."""
    config: ContentKnnConfig = ContentKnnConfig()
    neighbours: csr_array = learned()

    @classmethod
    def variants(cls, search: Search) -> Iterable[Self]:
        training, config = search.training, search.config.content
        parts = training.content(training.target.end).parts
        return [cls((training.target,), part=part, config=config) for part in parts]

    @property
    def name(self) -> str:
        return f"{self.kind} {self._compared}".strip()

    @property
    def always_kept(self) -> bool:
        return True

    @property
    def content(self) -> Content:
        return self.training.content(self.training.target.end)

    def fit(self, training: Training) -> Self:
        parts = training.content(training.target.end).parts
        if (part := self.part or next(iter(parts), "")) not in parts:
            raise RequestError(
                f"{self.name} needs a text or a vector of that name on {training.target.end}."
            )
        return Component.fit(replace(self, paths=(training.target,), part=part), training)

    def learn(self) -> dict[str, Any]:
        return {"neighbours": self._nearest()}

    def relearn(self, change: Change) -> dict[str, Any]:
        """Only the targets that are new, or whose content has changed, are searched for again."""
        label = self.training.target.end
        neighbours = change.matrix(label, label, self.neighbours)
        if len(stale := change.content_changed(label)):
            neighbours = scaled(neighbours, columns=~np.isin(np.arange(self.content.size), stale))
            neighbours = with_rows(neighbours, stale, self._nearest(stale))
            neighbours.eliminate_zeros()
        return {"neighbours": neighbours}

    def encode(self, queries: Queries) -> Rows:
        return encodings.preferences(queries, self.training.target)

    def weights(self) -> SparseProduct:
        return SparseProduct([self._votes])

    def cite(self, pair: Pair) -> Citation:
        votes = self.encode(pair.query).matrix().toarray()[0] * pair.column(self._votes)
        voters = np.argsort(-votes, kind="stable")[: np.count_nonzero(votes)]
        if not len(voters):
            return "", ()
        names = self.training.network.nodes[self.training.target.end].names
        own = citations.listing(list(names[voters[: citations.SHOWN]]), len(voters))
        if self.part != WORDS:
            return f"{pair.source_name} has {own}, close to it by {self._compared}", ()
        shared = citations.listing(self.content.shared_words(voters[0], pair.target))
        return f"{pair.source_name} has {own}, whose text is like its own ({shared})", ()

    def properties_used(self) -> set[tuple[str, str]]:
        nodes = self.training.network.nodes[self.training.target.end]
        return {(nodes.label, name) for name in (*nodes.texts, self.part) if name != WORDS}

    @property
    def _compared(self) -> str:
        if self.part.startswith(sentences.PREFIX):
            return "text embedding"
        return "text" if self.part == WORDS else self.part

    def _nearest(self, targets: np.ndarray | None = None) -> csr_array:
        found = self.content.nearest(self.part, self.config.neighbours, targets).copy()
        found.data = half_precision(found.data)
        return found

    @cached_property
    def _votes(self) -> csr_array:
        both = self.neighbours.maximum(self.neighbours.T.tocsr())
        return pruned(both, self.config.max_votes).power(self.config.exponent).astype(np.float32)

"""`Component`: a scorer that the hybrid can find from the schema, and evaluate with the others."""

from abc import abstractmethod
from collections.abc import Collection, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from hinrec.errors import RequestError
from hinrec.graph.metapath import Metapath
from hinrec.graph.schema import Relation
from hinrec.memo import cached_property
from hinrec.model.change import Change
from hinrec.model.explanation import Part
from hinrec.model.queries import Queries
from hinrec.model.scorer import learned
from hinrec.model.training import Training
from hinrec.scorers.citations import Citation, Pair
from hinrec.scorers.config import ComponentsConfig
from hinrec.scorers.stack import Stack
from hinrec.scorers.weights import LinearScorer


@dataclass(frozen=True)
class Search:
    """What components are wanted for."""

    training: Training
    config: ComponentsConfig = field(default_factory=ComponentsConfig)
    splits: tuple[str, ...] = ("random",)
    """What the lists are to predict: `random` edges, later ones in `time`, or the `last`."""
    budget: float = 1.0
    """A multiple of the usual number of metapaths to try."""


class Component(LinearScorer):
    """To add a kind, subclass this and list the class in `hinrec.scorers.kinds`."""

    paths: tuple[Metapath, ...] = ()
    """The metapaths that it reads. Left empty, the first of its `variants` is fitted."""
    _: KW_ONLY
    training: Training = learned()

    kind: ClassVar[str]
    retrieves: ClassVar[bool] = True
    """Whether it helps to pick the candidates. There, a negative score counts against a target."""
    counts_against: ClassVar[bool] = False
    """Whether a higher score must always lower the hybrid's."""

    @classmethod
    @abstractmethod
    def variants(cls, search: Search) -> Iterable[Self]:
        """The components of this kind that the schema suggests, the most promising first."""

    @classmethod
    def defaults(cls, search: Search) -> Iterable[Self]:
        """Those of the variants that the default hybrid tries."""
        return cls.variants(search)

    @classmethod
    def along(cls, search: Search, paths: Sequence[Metapath]) -> Iterable[Self]:
        """The components of this kind that follow the user's own paths."""
        return ()

    def learn(self) -> dict[str, Any]:
        """The values of the `learned` fields: whatever is too slow to rebuild on opening."""
        return {}

    def relearn(self, change: Change) -> dict[str, Any]:
        """The same after a change of the network, from the old values. `training` is the new."""
        return {}

    @abstractmethod
    def cite(self, pair: Pair) -> Citation:
        """A sentence on why the pair scores as it does, and the walks that bear it out."""

    @property
    def must_earn_weight(self) -> bool:
        """Whether to drop it unless held-out pairs show that it adds something."""
        return False

    @property
    def always_kept(self) -> bool:
        """Whether to keep it at any gain: it serves a few whom no other can, or the ranker."""
        return False

    @property
    def is_user_based(self) -> bool:
        """Whether it adds up the histories of the sources that have a history like the query's."""
        return False

    def restricted(self, useful: Collection[Relation]) -> Self | None:
        """What is worth fitting of it, if anything, when only these relations proved useful."""
        return self

    def reads_only(self, relations: Collection[Relation]) -> bool:
        return all(hop.relation in relations for path in self.paths for hop in path.hops)

    @property
    def name(self) -> str:
        """The kind and the metapaths."""
        if self.training is None:
            return self.kind
        schema = self.training.network.schema
        return f"{self.kind} {' × '.join(path.name(schema) for path in self.paths)}".strip()

    def on(self, training: Training) -> Self:
        """A copy that can be named in the terms of this network, and is not fitted."""
        return replace(self, training=training)

    def fit(self, training: Training) -> Self:
        bound = self.on(training)
        if not self.paths:
            if (first := next(iter(self.variants(Search(training))), None)) is None:
                raise RequestError(f"This graph has nothing that {self.kind} could use.")
            bound = replace(bound, paths=first.paths)
        return replace(bound, **bound.learn())

    def update(self, change: Change) -> Self:
        bound = self.on(change.after)
        return replace(bound, **bound.relearn(change))

    def score(self, queries: Queries) -> np.ndarray:
        return self._alone.mixed(
            self._alone.encode(queries), np.ones((len(queries), 1), np.float32)
        )

    def explain(self, query: Queries, target: int) -> list[Part]:
        return [
            Part(self.name, float(self.score(query)[0, target]), *self.cite(Pair(query, target)))
        ]

    @cached_property
    def _alone(self) -> Stack:
        return Stack([self], self.training.shape[1])

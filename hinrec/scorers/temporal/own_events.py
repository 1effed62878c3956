"""A source's own earlier events on a target: its views and carts, and what it bought before."""

from collections.abc import Iterable
from typing import Self

import numpy as np

from hinrec.linalg.kernels import Rows
from hinrec.model.queries import Queries
from hinrec.scorers import citations
from hinrec.scorers.citations import Citation, Pair
from hinrec.scorers.component import Component, Search
from hinrec.scorers.config import TimeConfig
from hinrec.scorers.neighbourhood.walk import identity
from hinrec.scorers.temporal.sequential import action_steps, decayed
from hinrec.scorers.weights import SparseProduct


class OwnEvents(Component):
    """s(u, i) = how many events u has on i in one relation or, with a `memory`, how recent."""

    memory: float = 0
    """Above 0, the pair counts for exp(-later pairs / memory)."""
    horizon: float = TimeConfig.horizon

    kind = "own-events"

    @classmethod
    def variants(cls, search: Search) -> Iterable[Self]:
        training = search.training
        steps = [training.target] * training.repeats + action_steps(training)
        memories = 0, *search.config.time.memories
        return [
            cls((step,), memory, search.config.time.horizon)
            for step in steps
            for memory in memories
            if not memory or training.network[step.hops[0]].time is not None
        ]

    @property
    def always_kept(self) -> bool:
        return True

    @property
    def name(self) -> str:
        return super().name + f", last {self.memory:g}" * bool(self.memory)

    def encode(self, queries: Queries) -> Rows:
        if self.memory:
            return decayed(queries, self.paths[0], self.memory, self.horizon)
        edges = queries.edges(self.paths[0])
        return edges.weighted(np.asarray(edges.counts))

    def weights(self) -> SparseProduct:
        return SparseProduct([self.training.shared(identity)])

    def cite(self, pair: Pair) -> Citation:
        return citations.along(pair, self.paths[0])

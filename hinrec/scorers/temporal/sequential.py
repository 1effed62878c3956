"""Item kNN from what sources chose in close succession."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, hstack

from hinrec.graph.metapath import Metapath
from hinrec.linalg.kernels import Rows
from hinrec.model.change import Change
from hinrec.model.queries import Queries
from hinrec.model.training import Training
from hinrec.scorers import citations
from hinrec.scorers.citations import Citation, Pair
from hinrec.scorers.component import Search
from hinrec.scorers.config import KnnConfig
from hinrec.scorers.neighbourhood.knn import ItemToItem
from hinrec.scorers.temporal import clock

_FORGOTTEN = 6
"""An event is left out once its weight has fallen by e this many times."""


class CoOccurrence(ItemToItem):
    """Item-to-item kNN in which two targets are alike if they occur in one window of events."""

    window: int = 10

    kind = "co-occurrence"

    @classmethod
    def variants(cls, search: Search) -> Iterable[Self]:
        config, training = search.config.time, search.training
        return [cls((training.target.reversed,), config.knn, config.window)] * clock.is_timed(
            training
        )

    def learn(self) -> dict[str, Any]:
        return self.training.shared(_shared_neighbours, self.config, self.window)

    def relearn(self, change: Change) -> dict[str, Any]:
        key = CoOccurrence, self.config, self.window
        return change.once(key, lambda: ItemToItem.relearn(self, change))

    def profiles(self) -> tuple[csr_array, ...]:
        """Targets × runs of `window` edges of one source, which overlap by half."""
        _, targets, places = in_order(self.training)
        runs = []
        for shift in 0, self.window // 2:
            run = np.cumsum((places == 0) | ((places + shift) % self.window == 0))
            shape = self.training.shape[1], run.max(initial=0) + 1
            runs.append(csr_array((np.ones(len(run)), (targets, run)), shape))
        return (hstack(runs, format="csr"),)

    def cite(self, pair: Pair) -> Citation:
        sentence, walks = super().cite(pair)
        return sentence and f"{sentence}, who chose both", walks


class SequentialKnn(CoOccurrence):
    """Co-occurrence in which a target of the history counts for exp(-later events / memory)."""

    memory: float = 2

    kind = "sequential-knn"

    @classmethod
    def variants(cls, search: Search) -> Iterable[Self]:
        return [
            cls(each.paths, each.config, each.window, memory)
            for each in CoOccurrence.variants(search)
            for memory in search.config.time.memories
        ]

    @classmethod
    def defaults(cls, search: Search) -> Iterable[Self]:
        return () if "random" in search.splits else cls.variants(search)

    @property
    def name(self) -> str:
        return f"{super().name}, last {self.memory:g}"

    def encode(self, queries: Queries) -> Rows:
        return decayed(queries, self.training.target, self.memory)

    def cite(self, pair: Pair) -> Citation:
        strengths = pair.column(self.neighbours) * self.encode(pair.query).matrix().toarray()[0]
        sentence, walks = citations.through_history(pair, self.link, strengths)
        return sentence and f"Of late, {sentence}, who chose both", walks


def decayed(queries: Queries, step: Metapath, memory: float) -> Rows:
    """The step's edges, each weighted by exp(-later events / memory)."""
    return queries.shared(_decayed, step, memory)


def in_order(training: Training) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The dated edges' sources and targets by source and time, and each one's place in its row.

    Edges of one moment are shuffled, so that ids carry no signal.
    """
    return training.shared(_in_order)


def _decayed(queries: Queries, step: Metapath, memory: float) -> Rows:
    edges, fading = queries.edges(step), clock.later_events(queries, step) / np.float32(memory)
    kept = fading < _FORGOTTEN
    recent = edges.of(edges.rows[kept], edges.indices[kept], edges.shape)
    return recent.weighted(np.exp(-fading[kept]))


def _in_order(training: Training) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    sources, targets, times = clock.dated(training)
    order = np.lexsort((np.random.default_rng(0).random(len(times)), times, sources))
    return sources, targets[order], np.arange(len(order)) - np.searchsorted(sources, sources)


def _shared_neighbours(training: Training, config: KnnConfig, window: int) -> dict[str, Any]:
    return ItemToItem.learn(CoOccurrence((training.target.reversed,), config, window).on(training))

"""Item kNN from what sources chose in close succession."""

from collections.abc import Hashable, Iterable
from typing import Self

import numpy as np
from scipy.sparse import csr_array, hstack

from hinrec.graph.metapath import Metapath
from hinrec.linalg.kernels import Rows
from hinrec.model.queries import Queries
from hinrec.model.training import Training
from hinrec.scorers import citations
from hinrec.scorers.citations import Citation, Pair
from hinrec.scorers.component import Search
from hinrec.scorers.config import TimeConfig
from hinrec.scorers.neighbourhood.knn import ItemToItem
from hinrec.scorers.temporal import clock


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

    @property
    def search_key(self) -> Hashable:
        return CoOccurrence, self.window, self.config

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
    """Co-occurrence in which a target of the history counts for exp(-later events / memory).

    With a second path, the history is that of another action, such as views.
    """

    memory: float = 2
    horizon: float = TimeConfig.horizon

    kind = "sequential-knn"

    @classmethod
    def variants(cls, search: Search) -> Iterable[Self]:
        training, memories = search.training, search.config.time.memories
        actions = [
            s for s in action_steps(training) if training.network[s.hops[0]].time is not None
        ]
        histories = [((), memory) for memory in memories] + [((s,), min(memories)) for s in actions]
        return [
            cls(each.paths + action, each.config, each.window, memory, search.config.time.horizon)
            for each in CoOccurrence.variants(search)
            for action, memory in histories
        ]

    @classmethod
    def defaults(cls, search: Search) -> Iterable[Self]:
        return () if "random" in search.splits else cls.variants(search)

    @property
    def name(self) -> str:
        return f"{super().name}, last {self.memory:g}"

    def encode(self, queries: Queries) -> Rows:
        step = self.paths[1] if len(self.paths) > 1 else self.training.target
        return decayed(queries, step, self.memory, self.horizon)

    def cite(self, pair: Pair) -> Citation:
        strengths = pair.column(self.neighbours) * self.encode(pair.query).matrix().toarray()[0]
        sentence, walks = citations.through_history(pair, self.link, strengths)
        return sentence and f"Of late, {sentence}, who chose both", walks


def action_steps(training: Training) -> list[Metapath]:
    """The other relations from the sources straight to the targets, such as views and carts."""
    target = training.target
    return [step for step in training.source_sides if step.end == target.end != target.start]


def decayed(queries: Queries, step: Metapath, memory: float, horizon: float) -> Rows:
    """The step's edges, each weighted by exp(-later events / memory), up to `horizon` memories."""
    return queries.shared(_decayed, step, memory, horizon)


def in_order(training: Training) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The dated edges' sources and targets by source and time, and each one's place in its row.

    Edges of one moment are shuffled, so that ids carry no signal.
    """
    return training.shared(_in_order)


def _decayed(queries: Queries, step: Metapath, memory: float, horizon: float) -> Rows:
    edges, fading = queries.edges(step), clock.later_events(queries, step) / np.float32(memory)
    kept = fading < horizon
    recent = edges.of(edges.rows[kept], edges.indices[kept], edges.shape)
    return recent.weighted(np.exp(-fading[kept]))


def _in_order(training: Training) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    sources, targets, times = clock.dated(training)
    order = np.lexsort((np.random.default_rng(0).random(len(times)), times, sources))
    return sources, targets[order], np.arange(len(order)) - np.searchsorted(sources, sources)

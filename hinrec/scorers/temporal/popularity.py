"""Popularity that depends on time: of late, or at the times when the source was active."""

from collections.abc import Iterable
from typing import Self

import numpy as np
from scipy.sparse import csr_array, diags_array

from hinrec.linalg.kernels import Rows
from hinrec.linalg.matrices import pruned, stochastic
from hinrec.model.queries import EdgeRows, Queries
from hinrec.scorers.citations import Citation, Pair
from hinrec.scorers.component import Component, Search
from hinrec.scorers.config import TimeConfig
from hinrec.scorers.popularity.statistics import Statistic
from hinrec.scorers.temporal import clock
from hinrec.scorers.weights import SparseProduct


class DecayedPopularity(Component):
    """s(u, i) = Σ exp(-age / span) over i's edges. An age is the share of edges that came later."""

    config: TimeConfig = TimeConfig()
    span: float = 0.05
    cold_start_only: bool = False
    """Whether it scores only for sources with no dated edge, who are taken to have just arrived."""

    kind = "decayed-popularity"

    @classmethod
    def variants(cls, search: Search) -> Iterable[Self]:
        config, timed = search.config.time, clock.is_timed(search.training)
        return [cls((search.training.target,), config, span) for span in config.spans if timed]

    @classmethod
    def defaults(cls, search: Search) -> Iterable[Self]:
        if "random" in search.splits and clock.is_timed(search.training):
            config = search.config.time
            return [cls((search.training.target,), config, config.cold_start_span, True)]
        return cls.variants(search) if "time" in search.splits else ()

    @property
    def always_kept(self) -> bool:
        return self.cold_start_only

    @property
    def name(self) -> str:
        return f"{super().name}, last {self.span:.0%}" + " for new sources" * self.cold_start_only

    def encode(self, queries: Queries) -> np.ndarray:
        if self.cold_start_only:
            return np.isinf(clock.last_seen(queries))[:, None]
        return np.ones((len(queries), 1), np.float32)

    def weights(self) -> np.ndarray:
        training = self.training
        sources, targets, _ = clock.dated(training)
        decay = np.exp(-np.minimum(clock.ages(training) / self.span, 50))
        weights = training.source_weights(self.config.activity_discount)[sources]
        return np.bincount(targets, decay * weights, training.shape[1])[:, None]

    def cite(self, pair: Pair) -> Citation:
        latest = clock.dated(self.training).targets[clock.ages(self.training) < self.span]
        return f"It has {(latest == pair.target).sum():,} of the latest {len(latest):,} edges", ()


class TimeLocalPopularity(Component):
    """s(u, i) = the popularity of i in the periods when u was active in any relation."""

    config: TimeConfig = TimeConfig()
    periods: int = 32
    """Time is cut into this many, with equal numbers of the target's edges."""
    latest_only: bool = False
    """Whether only the time of u's latest edge counts. With no edge, that time is now."""

    kind = "time-local-popularity"

    @classmethod
    def variants(cls, search: Search) -> Iterable[Self]:
        if not clock.is_timed(search.training):
            return ()
        paths, config = (search.training.target,), search.config.time
        latest = [cls(paths, config, config.latest_periods, True)] * ("last" in search.splits)
        return [cls(paths, config, periods) for periods in config.periods] + latest

    @property
    def name(self) -> str:
        return (
            f"{super().name}, {'latest' if self.latest_only else 'any'} of {self.periods} periods"
        )

    def encode(self, queries: Queries) -> Rows:
        if self.latest_only:
            rows, times = np.arange(len(queries)), clock.last_seen(queries)
            times = np.where(np.isinf(times), clock.now(self.training), times)
        else:
            rows, times = clock.event_times(queries)
        cells = rows * self.periods + clock.periods_of(self.training, times, self.periods)
        counts = np.bincount(cells)
        cells = counts.nonzero()[0]
        active = EdgeRows.of(*np.divmod(cells, self.periods), (len(queries), self.periods))
        return active.weighted(counts[cells] / np.bincount(rows)[active.rows])

    def weights(self) -> SparseProduct:
        training, periods, walk = self.training, self.periods, self.config.walk
        _, targets, times = clock.dated(training)
        cells = targets, clock.periods_of(training, times, periods)
        counts = csr_array((np.ones(len(targets)), cells), (training.shape[1], periods))
        reach = self.config.smoothing
        offsets = np.arange(-reach, reach + 1)
        triangle = diags_array(
            reach + 1.0 - abs(offsets), offsets=offsets, shape=(periods + reach,) * 2
        )
        chosen = pruned(stochastic(counts.T.tocsr()), walk.max_edges)
        return SparseProduct([stochastic(triangle.tocsr()[:periods, :periods]), chosen], walk.beam)

    def cite(self, pair: Pair) -> Citation:
        when = "last active" if self.latest_only else "active"
        return f"Others chose it around the time when {pair.source_name} was {when}", ()


class ItemAge(Statistic):
    """1 / the share of edges that came after the target's first. One with none is the newest."""

    kind = "item-age"

    @classmethod
    def variants(cls, search: Search) -> Iterable[Self]:
        return super().variants(search) if clock.is_timed(search.training) else ()

    @classmethod
    def defaults(cls, search: Search) -> Iterable[Self]:
        return cls.variants(search) if "time" in search.splits else ()

    def values(self) -> np.ndarray:
        return 1 / (self._ages() + self.config.min_age)

    def cite(self, pair: Pair) -> Citation:
        if not self.training.popularity[pair.target]:
            return "Nobody has it yet", ()
        return f"{self._ages()[pair.target]:.0%} of the edges came after its first", ()

    def _ages(self) -> np.ndarray:
        """An edge with no time is as old as any."""
        training = self.training
        targets, oldest = clock.dated(training).targets, np.zeros(training.shape[1], np.float32)
        np.maximum.at(oldest, targets, clock.ages(training))
        return np.where(
            np.bincount(targets, minlength=len(oldest)) < training.popularity, 1, oldest
        )

"""When edges were made, measured in the target's own edges: busy stretches count as long ones."""

from typing import NamedTuple

import numpy as np

from hinrec.graph.metapath import Metapath
from hinrec.jit import njit
from hinrec.model.queries import Queries
from hinrec.model.training import Training


class Dated(NamedTuple):
    """Edges that have a time, ordered by source."""

    sources: np.ndarray
    targets: np.ndarray
    times: np.ndarray


def dated(training: Training) -> Dated:
    """The edges of `training.history` that have a time."""
    return training.shared(_dated)


def is_timed(training: Training) -> bool:
    return len(dated(training).times) > 0


def now(training: Training) -> float:
    """The time of the target's latest edge."""
    return training.shared(_ordered_times)[-1:].max(initial=0)


def later_events(queries: Queries, step: Metapath) -> np.ndarray:
    """For each edge of the step, how many of its query's came later. One with no time is first."""
    return queries.shared(_later_events, step)


def event_times(queries: Queries) -> tuple[np.ndarray, np.ndarray]:
    """The query and the time of each dated edge of the queries, in any relation."""
    return queries.shared(_event_times)


def last_seen(queries: Queries) -> np.ndarray:
    """The time of each query's latest edge in any relation, or -inf."""
    return queries.shared(_last_seen)


def periods_of(training: Training, times: np.ndarray, periods: int) -> np.ndarray:
    """Where the times fall, when time is cut into periods of equally many edges of the target."""
    return training.shared(_period_starts, periods).searchsorted(times)


def ages(training: Training, times: np.ndarray | None = None) -> np.ndarray:
    """About what share of the target's dated edges came after each time, by default each one's."""
    if times is None:
        return training.shared(_own_ages)
    return training.shared(_later_shares)[periods_of(training, times, training.config.time_steps)]


def _dated(training: Training) -> Dated:
    edges = training.positive[training.target.hops[0]]
    times = edges.time if len(training.target) == 1 and edges.time is not None else np.zeros(0)
    known = np.flatnonzero(np.isfinite(times))
    return Dated(edges.sources[known], edges.targets[known], times[known])


def _event_times(queries: Queries) -> tuple[np.ndarray, np.ndarray]:
    training, rows, times = queries.training, [np.zeros(0, np.int64)], [np.zeros(0)]
    for step in training.steps(training.target.start):
        if len(step) == 1 and training.network.edges[step.hops[0].relation].time is not None:
            edges = queries.all_edges(step.hops[0])
            if edges.time is not None:
                known = edges.time == edges.time
                rows.append(edges.rows[known])
                times.append(edges.time[known])
    return np.concatenate(rows), np.concatenate(times)


def _last_seen(queries: Queries) -> np.ndarray:
    latest = np.full(len(queries), -np.inf)
    np.maximum.at(latest, *event_times(queries))
    return latest


def _ordered_times(training: Training) -> np.ndarray:
    return np.sort(dated(training).times)


def _period_starts(training: Training, periods: int) -> np.ndarray:
    ordered = training.shared(_ordered_times)
    places = np.arange(1, periods) * len(ordered) // periods
    return ordered[places[places < len(ordered)]]


def _own_ages(training: Training) -> np.ndarray:
    return ages(training, dated(training).times)


def _later_shares(training: Training) -> np.ndarray:
    ticks = periods_of(training, training.shared(_ordered_times), training.config.time_steps)
    later = len(ticks) - np.cumsum(np.bincount(ticks, minlength=training.config.time_steps))
    return (later / max(len(ticks), 1)).astype(np.float32)


def _later_events(queries: Queries, step: Metapath) -> np.ndarray:
    edges = queries.edges(step)
    return _count_later(
        edges.indptr, np.zeros(len(edges.rows)) if edges.time is None else edges.time
    )


@njit(nogil=True, cache=True)
def _count_later(indptr: np.ndarray, times: np.ndarray) -> np.ndarray:
    later = np.zeros(len(times), np.float32)
    for row in range(len(indptr) - 1):
        own = times[indptr[row] : indptr[row + 1]]
        own = np.where(np.isnan(own), -np.inf, own)
        later[indptr[row] : indptr[row + 1]] = len(own) - np.searchsorted(
            np.sort(own), own, "right"
        )
    return later

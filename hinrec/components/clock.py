"""When edges were made, measured in the target's own edges: busy stretches count as long ones."""

from typing import NamedTuple

import numpy as np

from hinrec.components.base import Task
from hinrec.graph.metapath import Metapath

_TICKS = 1024


class Dated(NamedTuple):
    """Edges that have a time, ordered by source."""

    sources: np.ndarray
    targets: np.ndarray
    times: np.ndarray


def dated(task: Task, step: Metapath) -> Dated:
    edges = task.network[step.hops[0]]
    times = edges.time if len(step) == 1 and edges.time is not None else np.zeros(0)
    known = np.flatnonzero(np.isfinite(times))
    return Dated(edges.sources[known], edges.targets[known], times[known])


def timed(task: Task) -> bool:
    """Whether some edge of the target has a time."""
    return len(dated(task, task.target).times) > 0


def doings(task: Task) -> tuple[np.ndarray, np.ndarray]:
    """The source and the time of each dated edge that leaves a source, in any relation."""
    steps = [dated(task, step) for step in task.steps(task.target.start)]
    sources, _, times = map(np.concatenate, zip(*steps, strict=True))
    return sources, times


def last_seen(task: Task) -> np.ndarray:
    """The time of each source's latest edge in any relation, or -inf."""
    latest = np.full(task.shape[0], -np.inf)
    np.maximum.at(latest, *doings(task))
    return latest


def periods_of(task: Task, times: np.ndarray, periods: int) -> np.ndarray:
    """Where the times fall, when time is cut into periods of equally many edges of the target."""
    ordered = task.shared(_ordered_times, task.target)
    places = np.arange(1, periods) * len(ordered) // periods
    return np.searchsorted(ordered[places[places < len(ordered)]], times)


def ages(task: Task) -> np.ndarray:
    """For each dated edge of the target, about what share of them came later."""
    return task.shared(_ages, task.target)


def _ordered_times(task: Task, step: Metapath) -> np.ndarray:
    return np.sort(dated(task, step).times)


def _ages(task: Task, step: Metapath) -> np.ndarray:
    ticks = periods_of(task, dated(task, step).times, _TICKS)
    later = len(ticks) - np.cumsum(np.bincount(ticks))
    return (later / max(len(ticks), 1)).astype(np.float32)[ticks]

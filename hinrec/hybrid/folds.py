"""The held-out edges that the default hybrid learns from."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from hinrec import compute, progress
from hinrec.components import clock
from hinrec.components.base import Component, Learned, Task
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.hybrid.model import Member
from hinrec.model import splits
from hinrec.model.metrics import relevant
from hinrec.model.splits import Split

WANTED_PAIRS = 30_000
"""Folds are added until they hold out about this many pairs, or all of them."""
SHORT_HISTORIES = (0, 1, 2, 4)
SHORT_SHARE = 0.02
"""The share of a fold's sources that should have each of those lengths of history."""
MOST_IN_ORDER = 5
LATEST_SHARE = 0.1

_IN_ORDER: dict[str, Callable[[Network, Metapath], Split]] = {
    "time": partial(splits.by_time, share=LATEST_SHARE),
    "last": splits.leave_last_out,
}
SPLITS = ("random", *_IN_ORDER)


@dataclass(frozen=True, eq=False)
class Fold:
    task: Task
    sources: np.ndarray
    """Those that have held-out pairs, in random order."""
    truth: csr_array
    learned: dict[Component, Learned]

    def member(self, component: Component) -> Member:
        if component not in self.learned:
            self.learned[component] = component.learn(self.task)
        return Member(component, self.learned[component])

    def blocks(self, most: int) -> list[tuple[np.ndarray, csr_array]]:
        cut = compute.row_blocks(min(most, len(self.sources)), 8 * self.task.shape[1], most=64)
        return [(self.sources[block], self.truth[block]) for block in cut]


def folds_of(task: Task) -> list[Fold]:
    if task.split != "random":
        if folds := _in_order(task):
            return folds
        progress.note("No pairs came after others, so random ones are held out instead.")
    return _at_random(task)


def _at_random(task: Task) -> list[Fold]:
    """Where edges have times, the first fold ends a little early, and sees who arrives next."""
    edges = len(task.network[task.target.hops[0]])
    parts = 10 if edges > 2 * WANTED_PAIRS else 5
    wanted, folds = max(round(WANTED_PAIRS * parts / edges), 1), []
    if arrivals := _arrivals(task):
        past = replace(task, network=arrivals.train)
        held = splits.partitions(past.network, task.target, parts, task.seed) == 0
        folds.append(_fold(past, held, parts, arrivals))
    partition = splits.partitions(task.network, task.target, parts, task.seed)
    turns = range(min(wanted - len(folds), parts))
    return folds + [_fold(task, partition == part, part) for part in turns]


def _in_order(task: Task) -> list[Fold]:
    """Each fold holds out the latest of what the one before it kept."""
    folds: list[Fold] = []
    while len(folds) < MOST_IN_ORDER and sum(fold.truth.nnz for fold in folds) < WANTED_PAIRS:
        if not clock.dated(task, Metapath(task.target.hops[:1])).times.size:
            break
        later = _IN_ORDER[task.split](task.network, task.target)
        task = replace(task, network=later.train)
        if not len(later.sources) or not task.history.nnz:
            break
        held = np.zeros(len(task.network[task.target.hops[0]]), dtype=bool)
        folds.append(_fold(task, held, len(folds), later))
    return folds


def _arrivals(task: Task) -> Split | None:
    """The latest pairs of those sources that had no dated edge before them, if there are any."""
    if not clock.timed(task):
        return None
    later = _IN_ORDER["time"](task.network, task.target)
    new = np.isinf(clock.last_seen(replace(task, network=later.train)))[later.sources]
    return Split(later.train, later.sources[new], later.targets[new], None) if new.any() else None


def _fold(whole: Task, held: np.ndarray, number: int, *later: Split) -> Fold:
    """Hold out the `held` edges, beside any `later` pairs that the task's network already lacks.

    A target left with no edge at all would not be in a real graph, so it teaches nothing.
    """
    newcomers, forgotten = _newcomers(whole, np.random.default_rng([whole.seed, number]))
    split = splits.hold_out(whole.network, whole.target, held | forgotten)
    task = Task(_undated(split.train, whole.target, newcomers[::2]), whole.target, whole.seed)
    degrees = sum(np.diff(task.links(step).indptr) for step in task.steps(task.target.end))
    pairs = np.hstack([(each.sources, each.targets) for each in (split, *later)])
    known = np.asarray(degrees)[pairs[1]] > 0
    sources, truth = relevant(pairs[0, known], pairs[1, known], task.shape[1])
    order = np.random.default_rng(task.seed).permutation(len(sources))
    return Fold(task, sources[order], truth[order], {})


def _newcomers(task: Task, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A few light sources to stand in for newcomers, and a mask of the edges that they lose.

    Many data sets keep only sources with long histories, and would teach nothing about short ones.
    To foresee the future, those are taken that were active last.
    """
    starts = task.network[task.target.hops[0]].matrix.indptr
    degrees, forgotten = np.diff(starts), np.zeros(starts[-1], dtype=bool)
    active = degrees[degrees > 0]
    quota = round(SHORT_SHARE * len(active))
    lacking = [length for length in SHORT_HISTORIES if (active <= length + 1).sum() < quota]
    light = np.flatnonzero((degrees > 0) & (degrees <= np.median(active)))
    if task.split == "time":
        light = light[np.argsort(-clock.last_seen(task)[light])[: quota * len(lacking)]]
    chosen = random.permutation(light)[: quota * len(lacking)]
    for source, length in zip(chosen, np.repeat(lacking, quota), strict=True):
        forgotten[starts[source] + random.permutation(degrees[source])[length:]] = True
    return chosen, forgotten


def _undated(network: Network, target: Metapath, sources: np.ndarray) -> Network:
    """These sources' histories lose their times, as that of a node from `Model.add` has none."""
    hop = target.hops[0]
    edges = network.edges[hop.relation]
    if edges.time is None or not len(sources):
        return network
    own = np.isin(edges.targets if hop.backward else edges.sources, sources)
    undated = replace(edges, time=np.where(own, np.nan, edges.time))
    return replace(network, edges={**network.edges, hop.relation: undated})

"""Random walks from a source to the targets, along any metapath that joins the two."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from math import ceil
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from hinrec.components import reasons
from hinrec.components.base import Component, Learned, Reason, Task
from hinrec.components.scorers import Chain
from hinrec.graph import factored
from hinrec.graph.metapath import Metapath
from hinrec.graph.schema import Relation
from hinrec.linalg.matrices import pruned, scaled, stochastic
from hinrec.model.file import stored

BEAM = 200
"""How many nodes a source's walkers may be spread over after each step."""
MOST_EXITS = 2000
"""How many of a hub's edges are followed."""
MOST_STEPS = 4
MOST_WALKS = 32
WORK_PER_SOURCE = 2e6
"""The estimated additions that all proposed walks together may take for one source."""
_UNSEEN = 0.3
"""The popularity that a target is granted before anyone has it."""


@stored("walk")
@dataclass(frozen=True)
class RandomWalk(Component):
    """s(u, i) = the chance that a walker who leaves u along the path ends at i.

    It sets out towards what u rated or weighted highly, and from an attribute it prefers popular
    targets.
    """

    steps: tuple[Metapath, ...]

    kind = "walk"

    @classmethod
    def propose(cls, task: Task) -> Iterator[Self]:
        """The shortest and cheapest routes first, for as long as the budget lasts."""
        work = {route: _work(task, route) for route in _routes(task)}
        routes = sorted(work, key=lambda route: (len(route), work[route]))
        routes = routes[: ceil(MOST_WALKS * task.budget)]
        spent = np.cumsum([work[route] for route in routes])
        for route in routes[: max(1, int(np.searchsorted(spent, WORK_PER_SOURCE * task.budget)))]:
            yield cls((sum(route[1:], route[0]),), route)

    @classmethod
    def along(cls, task: Task, paths: Sequence[Metapath]) -> Iterator[Self]:
        for path in paths:
            if (path.start, path.end) == (
                task.target.start,
                task.target.end,
            ) and path != task.target:
                yield cls((path,), tuple(Metapath((hop,)) for hop in path.hops))

    @property
    def speculative(self) -> bool:
        return len(self.steps) >= MOST_STEPS

    def narrowed(self, useful: Collection[Relation]) -> Self | None:
        return self if self.within(useful) else None

    def scorer(self, task: Task, learned: Learned) -> Chain:
        """Steps that compacting leaves alone are pruned once, for all the walks that take them."""
        first, *rest = self.steps
        steps = {id(task.shared(_chances, step)): step for step in rest}
        onward = [
            task.shared(_main_exits, steps[id(factor)])
            if id(factor) in steps
            else pruned(factor, MOST_EXITS)
            for factor in factored.compacted([task.shared(_chances, step) for step in rest])
        ]
        return Chain([task.shared(_setting_out, first), *onward], BEAM)

    def reason(self, task: Task, learned: Learned, source: int, target: int) -> Reason:
        return reasons.along(task, source, target, self.paths[0])


def _setting_out(task: Task, step: Metapath) -> csr_array:
    return stochastic(task.strengths(step))


def _main_exits(task: Task, step: Metapath) -> csr_array:
    return pruned(task.shared(_chances, step), MOST_EXITS)


def _chances(task: Task, step: Metapath) -> csr_array:
    links = task.factors(step)[0] if len(step) == 1 else task.links(step)
    if step.end == task.target.end and step != task.target:
        links = scaled(links, columns=task.popularity + _UNSEEN)
    return stochastic(links)


def _routes(task: Task) -> Iterator[tuple[Metapath, ...]]:
    level: list[tuple[Metapath, ...]] = [(step,) for step in task.steps(task.target.start)]
    leaving = {label: task.steps(label) for label in task.network.nodes}
    for _ in range(MOST_STEPS):
        arrived = (route for route in level if route[-1].end == task.target.end)
        yield from (route for route in arrived if route != (task.target,))
        longer = ((*route, step) for route in level for step in leaving[route[-1].end])
        level = list(islice(longer, 10_000))


def _work(task: Task, route: tuple[Metapath, ...]) -> float:
    """About how many additions one source's walk takes."""
    walkers, work = 1.0, 0.0
    for step in route:
        reach = walkers * task.shared(_exits, step)
        walkers, work = min(reach, BEAM, task.links(step).shape[1]), work + reach
    return work


def _exits(task: Task, step: Metapath) -> float:
    """The mean number of edges that leave a node, counting each node as often as it has edges."""
    degrees = np.diff(task.links(step).indptr)
    return float(np.minimum(degrees, MOST_EXITS) @ (degrees / max(degrees.sum(), 1)))

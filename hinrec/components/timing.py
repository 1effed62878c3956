"""Components that read when edges were made."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack

from hinrec.components import clock
from hinrec.components.base import Component, Learned, Reason, Task
from hinrec.components.scorers import Chain
from hinrec.components.similar import Similar
from hinrec.components.walk import BEAM, MOST_EXITS
from hinrec.graph.metapath import Metapath
from hinrec.linalg.matrices import pruned, stochastic
from hinrec.model.file import stored

PERIODS = (32, 256)
SESSION = 10
_BLUR = (1.0, 2.0, 3.0, 2.0, 1.0)


@stored("period")
@dataclass(frozen=True)
class Period(Component):
    """s(u, i) = the popularity of i in the periods when u was active in any relation."""

    periods: int
    """Time is cut into this many, with equal numbers of the target's edges."""

    kind = "period"

    @classmethod
    def propose(cls, task: Task) -> Iterator[Self]:
        if clock.timed(task):
            yield from (cls((task.target,), periods) for periods in PERIODS)

    def name(self, task: Task) -> str:
        return f"{super().name(task)}, 1 of {self.periods}"

    def activity(self, task: Task) -> tuple[np.ndarray, np.ndarray]:
        """Sources, and a time at which each was active."""
        return clock.doings(task)

    def scorer(self, task: Task, learned: Learned) -> Chain:
        def counts(nodes: np.ndarray, times: np.ndarray, size: int) -> csr_array:
            cells = nodes, clock.periods_of(task, times, self.periods)
            return csr_array((np.ones(len(nodes)), cells), (size, self.periods))

        active = stochastic(counts(*self.activity(task), task.shape[0]))
        blur = diags_array(_BLUR, offsets=range(-2, 3), shape=(self.periods,) * 2, format="csr")
        chosen = stochastic(counts(*clock.dated(task, task.target)[1:], task.shape[1]).T.tocsr())
        return Chain([active, stochastic(blur), pruned(chosen, MOST_EXITS)], BEAM)

    def reason(self, task: Task, learned: Learned, source: int, target: int) -> Reason:
        name = task.network.nodes[task.target.start].names[source]
        return f"Others chose it at the times when {name} was active", ()


@stored("session")
@dataclass(frozen=True)
class Session(Similar):
    """`Similar`, in which two targets are alike if sources chose one soon after the other."""

    kind = "session"

    @classmethod
    def propose(cls, task: Task) -> Iterator[Self]:
        if clock.timed(task):
            yield cls((task.target.reversed,))

    def learn(self, task: Task) -> Learned:
        return task.shared(_in_sessions, self.paths[0])

    def profiles(self, task: Task) -> tuple[csr_array, ...]:
        """Targets × runs of `SESSION` edges of one source, which overlap by half."""
        sources, targets, times = clock.dated(task, task.target)
        order = np.lexsort((np.random.default_rng(0).random(len(times)), times, sources))
        places = np.arange(len(order)) - np.searchsorted(sources, sources)
        runs = []
        for shift in 0, SESSION // 2:
            run = np.cumsum((places == 0) | ((places + shift) % SESSION == 0))
            shape = task.shape[1], run.max(initial=0) + 1
            runs.append(csr_array((np.ones(len(run)), (targets[order], run)), shape))
        return (hstack(runs, format="csr"),)

    def reason(self, task: Task, learned: Learned, source: int, target: int) -> Reason:
        sentence, walks = super().reason(task, learned, source, target)
        return sentence and f"{sentence}, who chose both", walks


def _in_sessions(task: Task, path: Metapath) -> Learned:
    """The neighbours are the same for every kind of session."""
    return Similar.learn(Session((path,)), task)

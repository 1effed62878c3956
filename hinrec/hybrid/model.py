"""`Hybrid`: components built on one network, and what every way of blending them shares."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from hinrec.components.base import Component, Learned, Task
from hinrec.components.panel import Panel
from hinrec.graph import factored
from hinrec.graph.network import Network
from hinrec.linalg.neighbours import unit_rows
from hinrec.memo import cached_property
from hinrec.model.base import Model
from hinrec.model.explanation import Part
from hinrec.model.file import stored

MOST_PARTS = 8
SIDE_SHARE = 0.1
"""What the other relations together count for in `similarity`, beside the target's own."""


@stored("member")
@dataclass(frozen=True, eq=False)
class Member:
    """A component, built."""

    component: Component
    learned: Learned
    gain: float = 0.0
    """The information gain in bits."""
    relative_gain: float = 0.0
    """The gain over H(A)."""


@dataclass(frozen=True, eq=False, repr=False)
class Hybrid(Model):
    members: tuple[Member, ...]
    weights: np.ndarray
    """Each member's share of the blend. They add up to 1."""

    @abstractmethod
    def shares(self, source: int, target: int) -> tuple[np.ndarray, list[Part]]:
        """What each member adds to the pair's score, and any parts that belong to none."""

    @cached_property
    def task(self) -> Task:
        return Task(self.network, self.target)

    @cached_property
    def panel(self) -> Panel:
        return self._panel(self.task)

    @property
    def retrievers(self) -> int:
        """How many members, from the first, score all targets."""
        return len(self.members)

    def prepare(self, task: Task) -> None:
        """Make the panel now, from a task on this network whose matrices may be ready."""
        vars(self).update(task=task, panel=self._panel(task))

    def unwanted(self, sources: np.ndarray) -> np.ndarray:
        """Where, in a flattened block of sources × targets, are the pairs never to recommend."""
        starts, columns, width = self.excluded.indptr, self.excluded.indices, len(self.targets)
        rows = enumerate(sources.tolist())
        places = [columns[starts[own] : starts[own + 1]] + row * width for row, own in rows]
        return np.concatenate([columns[:0], *places])

    def parts(self, source: int, target: int) -> list[Part]:
        """The members that move the score most, each with its reason, and the rest as one."""
        values, parts = self.shares(source, target)
        moving = np.argsort(-np.abs(values), kind="stable")[: np.count_nonzero(values)]
        for place in moving[:MOST_PARTS]:
            component, learned = self.members[place].component, self.members[place].learned
            reason = component.reason(self.task, learned, source, target)
            parts.append(Part(component.name(self.task), float(values[place]), *reason))
        if len(rest := moving[MOST_PARTS:]):
            sentence = f"{len(rest)} more, each with a smaller share"
            parts.append(Part("other components", float(values[rest].sum()), sentence))
        return parts

    def similarity(self, label: str, position: int) -> np.ndarray:
        """The cosine of two nodes' histories and, for a little, of their other neighbours."""
        own, *others = self.task.steps(label)
        alike = np.zeros(len(self.network.nodes[label]))
        for step in own, *others:
            profiles = unit_rows([self.task.links(step)])
            cosines = factored.times(profiles, profiles[0][[position]].toarray()[0])
            alike += cosines * (1 if step == own else SIDE_SHARE / len(others))
        return alike / (1 + SIDE_SHARE * bool(others))

    def extended(self, network: Network) -> Self:
        task = Task(network, self.target)
        members = [replace(m, learned=m.component.extend(task, m.learned)) for m in self.members]
        return replace(self, network=network, members=tuple(members))

    def summary(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "component": [member.component.name(self.task) for member in self.members],
                "kind": [member.component.kind for member in self.members],
                "gain": [member.gain for member in self.members],
                "relative_gain": [member.relative_gain for member in self.members],
                "weight": self.weights,
            }
        )

    def _panel(self, task: Task) -> Panel:
        scorers = [member.component.scorer(task, member.learned) for member in self.members]
        return Panel(scorers, len(self.targets), self.retrievers)

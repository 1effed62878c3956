"""What every kind of component is given (`Task`) and must provide (`Component`)."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from scipy.sparse import csr_array

from hinrec.components.scorers import Scorer
from hinrec.graph import factored
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.graph.projection import pairs, project
from hinrec.model.explanation import Walk

Learned: TypeAlias = dict[str, Any]
"""A component's arrays, by name."""
Reason: TypeAlias = tuple[str, tuple[Walk, ...]]


@dataclass(frozen=True, eq=False)
class Task:
    """Recommending the end of `target` to its start, in one network."""

    network: Network
    target: Metapath
    seed: int = 0
    _links: dict[Metapath, csr_array] = field(default_factory=dict, init=False, repr=False)

    @property
    def history(self) -> csr_array:
        return self.links(self.target)

    @property
    def shape(self) -> tuple[int, int]:
        return self.history.shape

    @cached_property
    def activity(self) -> np.ndarray:
        """How many targets each source has."""
        return np.diff(self.history.indptr)

    @cached_property
    def popularity(self) -> np.ndarray:
        """How many sources each target has."""
        return np.bincount(self.history.indices, minlength=self.shape[1])

    def links(self, step: Metapath) -> csr_array:
        """The pairs that the target joins, or the edges of one hop, with a query's counts."""
        if step not in self._links:
            counted = len(step) == 1 and step != self.target and self.network[step.hops[0]].query
            self._links[step] = self.factors(step)[0] if counted else pairs(self.network, step)
        return self._links[step]

    def factors(self, path: Metapath) -> tuple[csr_array, ...]:
        """The path's walk counts, as a product."""
        return factored.compacted(project(self.network, path).factors)

    def steps(self, label: str) -> list[Metapath]:
        """Each hop that leaves `label` along some edge. A target of several hops counts as one."""
        schema = self.network.schema
        hops = [Metapath((hop,)) for hop in schema.hops(label) if schema.relations[hop.relation]]
        own = [step for step in (self.target, self.target.reversed) if step.start == label]
        return list(dict.fromkeys(own + hops))


@dataclass(frozen=True)
class Component(ABC):
    """One way to score targets for sources: a recipe that can be built on any fold of a network.

    To add a kind, subclass this and list the class in `hinrec.components.kinds`.
    """

    paths: tuple[Metapath, ...]
    """The metapaths that it reads. Its gain is the least of theirs."""

    kind: ClassVar[str]

    @classmethod
    @abstractmethod
    def propose(cls, task: Task) -> Iterator[Self]:
        """The components of this kind that the schema suggests, the most promising first."""

    @classmethod
    def along(cls, task: Task, paths: Sequence[Metapath]) -> Iterator[Self]:
        """The components of this kind that follow the user's own paths."""
        return iter(())

    def name(self, task: Task) -> str:
        names = " × ".join(path.name(task.network.schema) for path in self.paths)
        return f"{self.kind} {names}".strip()

    def learn(self, task: Task) -> Learned:
        """Whatever is too slow to work out each time that a model is loaded."""
        return {}

    def extend(self, task: Task, learned: Learned) -> Learned:
        """`learned`, with room made for the nodes that have joined the network since."""
        return learned

    @abstractmethod
    def scorer(self, task: Task, learned: Learned) -> Scorer: ...

    @abstractmethod
    def reason(self, task: Task, learned: Learned, source: int, target: int) -> Reason:
        """A sentence on why the pair scores as it does, and walks that bear it out."""

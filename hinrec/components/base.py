"""What every kind of component is given (`Task`) and must provide (`Component`)."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from scipy.sparse import csr_array

from hinrec.components.scorers import Scorer
from hinrec.graph import factored
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.graph.projection import pairs, project
from hinrec.graph.schema import Relation
from hinrec.memo import cached_property, memoised
from hinrec.model.explanation import Walk

type Learned = dict[str, Any]
"""A component's arrays, by name."""
type Reason = tuple[str, tuple[Walk, ...]]


@dataclass(frozen=True, eq=False)
class Task:
    """Recommending the end of `target` to its start, in one network."""

    network: Network
    target: Metapath
    seed: int = 0
    budget: float = 1.0
    """How much work the search for metapaths may take, as a multiple of the usual."""
    split: str = "random"
    """Which edges to foresee: `random` ones, those later in `time`, or each source's `last`."""
    _shared: dict[tuple, Any] = field(default_factory=dict, init=False, repr=False)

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

    def voices(self, tempering: float) -> np.ndarray:
        """What each source's edges count for: 1 on average, and less the more of them it has."""
        voices = (self.activity + 2.0) ** -tempering
        return voices * (self.history.nnz / max(voices @ self.activity, 1e-9))

    @cached_property
    def source_sides(self) -> list[Metapath]:
        """The hops from a source, other than the target."""
        return [step for step in self.steps(self.target.start) if step not in self._own_steps]

    @cached_property
    def target_sides(self) -> list[Metapath]:
        """The hops from a target, other than back to its sources."""
        return [step for step in self.steps(self.target.end) if step not in self._own_steps]

    def shared[T](self, make: Callable[[Task, Metapath], T], step: Metapath) -> T:
        """`make(self, step)`, worked out once for all components."""
        return memoised(self._shared, (make, step), lambda: make(self, step))

    def links(self, step: Metapath) -> csr_array:
        """A one for each pair that the target, its reverse or one hop joins."""
        return self.shared(_links, step)

    def strengths(self, step: Metapath) -> csr_array:
        """`links`, raised or lowered by how each edge's rating or weight stands in its row."""
        return self.shared(_strengths, step)

    def factors(self, path: Metapath) -> tuple[csr_array, ...]:
        """The path's walk counts, as a product."""
        return factored.compacted(project(self.network, path).factors)

    def steps(self, label: str) -> list[Metapath]:
        """Each hop that leaves `label` along some edge. A target of several hops counts as one."""
        schema = self.network.schema
        hops = [Metapath((hop,)) for hop in schema.hops(label) if schema.relations[hop.relation]]
        return list(dict.fromkeys([step for step in self._own_steps if step.start == label] + hops))

    @property
    def _own_steps(self) -> tuple[Metapath, Metapath]:
        return self.target, self.target.reversed


def _links(task: Task, step: Metapath) -> csr_array:
    return pairs(task.network, step)


def _strengths(task: Task, step: Metapath) -> csr_array:
    links, edges = task.links(step), task.network[step.hops[0]]
    if len(step) > 1 or not len(edges) or (edges.rating is None and edges.weight is None):
        return links
    values = np.arcsinh(edges.valued("weight").data) if edges.rating is None else edges.rating
    known = np.isfinite(values)
    values = np.where(known, values, 0)
    means = np.bincount(edges.sources, values) / np.bincount(edges.sources, known).clip(1)
    deviations = known * (values - means[edges.sources])
    data = np.exp(np.clip(deviations / (deviations.std() + 1e-9), -3, 3) / 2)
    return csr_array((data.astype(np.float32), links.indices, links.indptr), links.shape)


@dataclass(frozen=True)
class Component(ABC):
    """One way to score targets for sources: a recipe that can be built on any fold of a network.

    To add a kind, subclass this and list the class in `hinrec.components.kinds`.
    """

    paths: tuple[Metapath, ...]
    """The metapaths that it reads. Its gain is the least of theirs."""

    kind: ClassVar[str]
    retrieves: ClassVar[bool] = True
    """Whether its scores are never negative, and cheap enough to find for all targets."""

    @classmethod
    @abstractmethod
    def propose(cls, task: Task) -> Iterator[Self]:
        """The components of this kind that the schema suggests, the most promising first."""

    @classmethod
    def essentials(cls, task: Task) -> Iterator[Self]:
        """Those of the proposals that earn their time beside all the other kinds."""
        return cls.propose(task)

    @classmethod
    def along(cls, task: Task, paths: Sequence[Metapath]) -> Iterator[Self]:
        """The components of this kind that follow the user's own paths."""
        return iter(())

    @property
    def speculative(self) -> bool:
        """Whether to drop it unless held-out pairs show that it adds something."""
        return False

    @property
    def indispensable(self) -> bool:
        """Whether to keep it however small its gain, as it serves a few whom no other can."""
        return False

    def within(self, relations: Collection[Relation]) -> bool:
        return all(hop.relation in relations for path in self.paths for hop in path.hops)

    def narrowed(self, useful: Collection[Relation]) -> Self | None:
        """What is worth building of it, if anything, when only these relations proved `useful`."""
        return self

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

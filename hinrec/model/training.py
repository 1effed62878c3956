"""`Training`: what a scorer may learn from."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from math import inf
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Gt, Le
from scipy.sparse import csr_array

from hinrec.errors import RequestError
from hinrec.graph import factored
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.graph.projection import pairs, project
from hinrec.memo import PickledAsFields, cached_property, memoised
from hinrec.model.config import Config
from hinrec.model.content import Content, content_of
from hinrec.model.file import stored


class TrainingConfig(Config):
    """Settings that all the scorers of a model share."""

    time_steps: Annotated[int, Ge(1), Le(1_000_000)] = 1024
    """Ages are measured in so many steps of equally many edges. Finer ones change no list."""
    side_similarity: Annotated[float, Ge(0), Le(1)] = 0.1
    """What all the other relations count for in `similar`, beside the target's 1."""
    content_edges: Annotated[float, Gt(0)] = 5
    """There, content counts for as much as a history of this length, whose cosines are noisy."""


@stored("training")
@dataclass(frozen=True, eq=False, repr=False)
class Training(PickledAsFields):
    """A network, and the `target` metapath whose end is to be recommended to its start.

    Nothing that was held out is in it. Rows and columns are positions in `network`. A *step* is a
    metapath of one hop, or the target however many hops it has.
    """

    network: Network
    target: Metapath
    seed: int = 0
    disliked_below: float = -inf
    """A lower rating is evidence against its target, and is left out of `history`."""
    liked_from: float = -inf
    """A held-out pair with a lower rating is not a hit."""
    repeats: bool = False
    """Whether a source may be recommended a target that it already has."""
    config: TrainingConfig = field(default_factory=TrainingConfig)
    _shared: dict[Hashable, Any] = field(default_factory=dict, init=False)

    @property
    def pairs(self) -> csr_array:
        """Sources × targets, with a one for each pair. It is a copy, yours to change."""
        return pairs(self.network, self.target).copy()

    @property
    def ratings(self) -> csr_array:
        """Sources × targets, with a stored entry for each rating, even a rating of zero."""
        edges = self.network[self.target.hops[0]]
        if len(self.target) > 1 or edges.rating is None:
            raise RequestError(f"{self.target} has no ratings. Learn from `pairs` instead.")
        return edges.keep(np.isfinite(edges.rating)).valued("rating")

    @cached_property
    def positive(self) -> Network:
        """The network without the target's dislikes."""
        relation = self.target.hops[0].relation
        edges = self.network.edges[relation]
        if edges.rating is None or not (disliked := edges.rating < self.disliked_below).any():
            return self.network
        return replace(self.network, edges={**self.network.edges, relation: edges.keep(~disliked)})

    @property
    def history(self) -> csr_array:
        """Sources × targets, with a one for each pair that is no dislike. Do not change it."""
        return self.links(self.target)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of sources and of targets."""
        return len(self.network.nodes[self.target.start]), len(self.network.nodes[self.target.end])

    @cached_property
    def activity(self) -> np.ndarray:
        """How many targets each source has in `history`."""
        return np.diff(self.history.indptr)

    @cached_property
    def popularity(self) -> np.ndarray:
        """How many sources each target has in `history`."""
        return np.bincount(self.history.indices, minlength=self.shape[1])

    def source_weights(self, discount: float) -> np.ndarray:
        """(activity + 2)^-discount for each source, scaled so that edges weigh 1 on average."""
        weights = (self.activity + 2.0) ** -discount
        return weights * (self.history.nnz / max(weights @ self.activity, 1e-9))

    def links(self, step: Metapath) -> csr_array:
        """A one for each pair that the step joins."""
        return self.shared(_links, step)

    def factors(self, path: Metapath) -> tuple[csr_array, ...]:
        """Sparse matrices whose product counts the walks along the path."""
        return factored.compacted(project(self.positive, path).factors)

    def steps(self, label: str) -> list[Metapath]:
        """The steps that leave `label` along some edge, the target's first."""
        return self.shared(_steps, label)

    @cached_property
    def source_sides(self) -> list[Metapath]:
        """The steps from a source other than the target: its side information."""
        return self._sides(self.target.start)

    @cached_property
    def target_sides(self) -> list[Metapath]:
        """The steps from a target other than back to its sources."""
        return self._sides(self.target.end)

    def content(self, label: str) -> Content:
        """The texts and vectors of a label's nodes, as rows of length 1."""
        return content_of(self.network.nodes[label])

    def has_content(self, label: str) -> np.ndarray:
        """Mark the nodes that have a text or a vector."""
        nodes = self.network.nodes[label]
        texts = [
            nodes.properties[name].notna().to_numpy()
            for name in nodes.texts
            if name in nodes.properties
        ]
        vectors = [rows.any(axis=1) for rows in nodes.vectors.values()]
        return np.any([np.zeros(len(nodes), bool), *texts, *vectors], axis=0)

    def shared[T](self, build: Callable[..., T], *arguments: Hashable) -> T:
        """`build(self, *arguments)`, computed once for all the scorers that ask for it."""
        return memoised(self._shared, (build, *arguments), lambda: build(self, *arguments))

    def once[T](self, key: Hashable, build: Callable[[], T]) -> T:
        """`build()`, computed once for all the scorers that ask with this key."""
        return memoised(self._shared, key, build)

    def _sides(self, label: str) -> list[Metapath]:
        own = self.target, self.target.reversed
        return [step for step in self.steps(label) if step not in own]


def _links(training: Training, step: Metapath) -> csr_array:
    return pairs(training.positive, step)


def _steps(training: Training, label: str) -> list[Metapath]:
    network, target = training.network, training.target
    hops = [hop for hop in network.schema.hops(label) if len(network.edges[hop.relation])]
    own = [step for step in (target, target.reversed) if step.start == label]
    return list(dict.fromkeys([*own, *(Metapath((hop,)) for hop in hops)]))

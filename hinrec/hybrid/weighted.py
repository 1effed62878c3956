"""The paper's hybrid: a weighted sum of component scores, and the stages that make one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hinrec import progress
from hinrec.components.base import Component, Task
from hinrec.components.matrices import inverse
from hinrec.components.scorers import Scorer
from hinrec.graph.gain import EXACT_WORK, information_gain
from hinrec.graph.projection import project
from hinrec.hybrid.model import Hybrid, Member
from hinrec.model.explanation import Part
from hinrec.model.file import stored


@stored("weighted-hybrid")
@dataclass(frozen=True, eq=False, repr=False)
class WeightedHybrid(Hybrid):
    """s(u, i) = Σ_j α_j s_j(u, i) (section 2), with each s_j scaled to peak at 1 for each u."""

    def score(self, sources: np.ndarray) -> np.ndarray:
        total = np.zeros((len(sources), len(self.targets)), np.float32)
        for weight, scores in zip(self.weights, self.component_scores(sources), strict=True):
            scores *= np.float32(weight)
            total += scores
        return total

    def component_scores(self, sources: np.ndarray) -> Iterator[np.ndarray]:
        """Each member's sources × targets in turn, scaled so that the best unseen target has 1."""
        seen = self.unwanted(sources)
        return (self._scaled(scorer, sources, seen) for scorer in self.scorers)

    def shares(self, source: int, target: int) -> tuple[np.ndarray, list[Part]]:
        scores = [each[0, target] for each in self.component_scores(np.array([source]))]
        return self.weights * scores, []

    def reweighted(self, weights: np.ndarray) -> "WeightedHybrid":
        """The members that have a weight here, with nothing rebuilt."""
        kept = np.flatnonzero(weights)
        members = tuple(self.members[place] for place in kept)
        return replace(self, members=members, weights=normalised(weights[kept]))

    def _scaled(self, scorer: Scorer, sources: np.ndarray, seen: np.ndarray) -> np.ndarray:
        scores = np.zeros((len(sources), len(self.targets)), np.float32)
        scorer.add(scorer.vectors(sources), np.ones(len(sources), np.float32), scores)
        own, scores.flat[seen] = scores.flat[seen], 0
        peaks = scores.max(axis=1, keepdims=True)
        scores.flat[seen] = own
        scores *= inverse(peaks)
        return scores


def gains(task: Task, components: Sequence[Component], work: float = EXACT_WORK) -> np.ndarray:
    """Two rows: each component's gain in bits, and its gain over H(A) (section 3).

    A cosine component takes the lesser of its two paths' gains, and popularity the least of all.
    """
    paths = dict.fromkeys(path for component in components for path in component.paths)
    found = {}
    for path in progress.track(paths, "Measuring gains"):
        gain = information_gain(project(task.network, path), work)
        found[path] = gain.bits, gain.share
    least = [
        np.min([found[path] for path in component.paths or paths] or [(0, 0)], axis=0)
        for component in components
    ]
    return np.array(least, dtype=float).T


def normalised(weights: np.ndarray) -> np.ndarray:
    """Weights that add up to 1, and are equal if all were 0. Given gains, this is equation 1."""
    total = weights.sum()
    return weights / total if total > 0 else np.full(len(weights), 1 / len(weights))


def build(
    task: Task, components: Sequence[Component], measured: np.ndarray | None = None
) -> WeightedHybrid:
    """Build the components, weighted by their `measured` gains (HM-IGW), or equally."""
    measured = np.zeros((2, len(components))) if measured is None else measured
    members = [
        Member(component, component.learn(task), *measured[:, place])
        for place, component in enumerate(progress.track(components, "Building components"))
    ]
    return WeightedHybrid(task.network, task.target, tuple(members), normalised(measured[0]))

"""The paper's hybrid: a weighted sum of component scores, and the stages that make one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from hinrec import progress
from hinrec.components.base import Component, Task
from hinrec.graph.gain import EXACT_WORK, information_gain
from hinrec.graph.projection import project
from hinrec.hybrid.model import Hybrid, Member
from hinrec.linalg.matrices import inverse
from hinrec.model.explanation import Part
from hinrec.model.file import stored

SAMPLED_PEAKS = 256


@stored("weighted-hybrid")
@dataclass(frozen=True, eq=False, repr=False)
class WeightedHybrid(Hybrid):
    """s(u, i) = Σ_j α_j s_j(u, i) (section 2), with every s_j brought to one scale.

    A source's scores are divided by their peak over its unseen targets plus the component's usual
    peak. So they lie under 1, and a component with little to go on has little say.
    """

    usual_peaks: np.ndarray = field(default_factory=lambda: np.zeros(0))
    """Measured on a sample of sources, unless given."""

    def __post_init__(self) -> None:
        if not len(self.usual_peaks):
            active = np.flatnonzero(self.task.activity)
            sample = active[:: 1 + len(active) // SAMPLED_PEAKS]
            usual = np.zeros(len(self.members), np.float32)
            for block in self._blocks(len(sample)):
                usual += [peaks.sum() / len(sample) for _, peaks in self._raw(sample[block])]
            object.__setattr__(self, "usual_peaks", usual)

    def score(self, sources: np.ndarray) -> np.ndarray:
        total = np.zeros((len(sources), len(self.targets)), np.float32)
        for weight, scores in zip(self.weights, self.component_scores(sources), strict=True):
            scores *= np.float32(weight)
            total += scores
        return total

    def component_scores(self, sources: np.ndarray) -> Iterator[np.ndarray]:
        """Each member's sources × targets in turn, on the common scale."""
        for (scores, peaks), usual in zip(self._raw(sources), self.usual_peaks, strict=True):
            scores *= inverse(peaks + usual)[:, None]
            yield scores

    def shares(self, source: int, target: int) -> tuple[np.ndarray, list[Part]]:
        scores = [each[0, target] for each in self.component_scores(np.array([source]))]
        return self.weights * scores, []

    def _raw(self, sources: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each member's scores, and their peaks over each source's unseen targets."""
        seen, vectors = self.unwanted(sources), self.panel.vectors(sources)
        for alone in np.eye(len(self.members), dtype=np.float32):
            scores = self.panel.mixed(vectors, np.tile(alone, (len(sources), 1)))
            own, scores.flat[seen] = scores.flat[seen], 0
            peaks = scores.max(axis=1, initial=0)
            scores.flat[seen] = own
            yield scores, peaks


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
    members = build_members(task, components, measured)
    return WeightedHybrid(task.network, task.target, members, normalised(measured[0]))


def build_members(
    task: Task, components: Sequence[Component], measured: np.ndarray
) -> tuple[Member, ...]:
    return tuple(
        Member(component, component.learn(task), *measured[:, place])
        for place, component in enumerate(progress.track(components, "Building components"))
    )

"""The WHyLDR paper's hybrid: a weighted sum of component scores."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from hinrec import compute
from hinrec.hybrid import blend, proposals, swarm
from hinrec.hybrid.blend import Blend
from hinrec.linalg.matrices import inverse
from hinrec.memo import cached_property
from hinrec.model import validation
from hinrec.model.explanation import Part
from hinrec.model.queries import Queries
from hinrec.model.scorer import Scorer, learned
from hinrec.model.training import Training
from hinrec.scorers.component import Search
from hinrec.scorers.stack import Stack
lazy from hinrec.hybrid.attribution import Response

SAMPLED_PEAKS = 256
"""The sources on which each component's usual peak is measured."""


class WeightedHybrid(Blend):
    """s(u, i) = Σ_j α_j s_j(u, i) (section 2), with every s_j brought to one scale.

    A source's scores are divided by their peak over its unseen targets plus the component's usual
    peak. So they lie under 1, and a component with little to go on has little say.
    """

    usual_peaks: np.ndarray = learned()

    def fit(self, training: Training) -> Self:
        config = self.config
        search = Search(training, config.components)
        found = proposals.propose(search, config.kinds, self.paths)
        kept, gains = proposals.above_threshold(training, found, config.threshold)
        components: list[Scorer] = [*kept, *self.scorers]
        gains = np.hstack([gains, *[gains.mean(axis=1, keepdims=True)] * len(self.scorers)])
        weights, held_out = blend.normalised(gains[0]), validation.HeldOut.of(training)
        trial = self.with_components(held_out.training, blend.fitted(held_out.training, components))
        if config.weights == "pso":
            tuning, held_out = held_out.halves()
            cached = swarm.Trial.of(trial, tuning.sources, tuning.truth, config)
            weights = swarm.swarm_weights(cached, seed=training.seed)
        report = held_out.report(replace(trial, weights=weights))
        hybrid = self.with_components(training, blend.fitted(training, components))
        return replace(hybrid, weights=weights, gains=gains, validation=report)

    def with_components(self, training: Training, components: Sequence[Scorer]) -> Self:
        """A hybrid of these fitted components, with equal weights."""
        hybrid = replace(
            self,
            training=training,
            components=tuple(components),
            weights=blend.normalised(np.ones(len(components))),
            gains=np.zeros((2, len(components))),
        )
        active = np.flatnonzero(training.activity)
        sample = Queries(training, active[:: 1 + len(active) // SAMPLED_PEAKS])
        usual = np.zeros(len(components), np.float32)
        for block in compute.row_blocks(len(sample), 4 * training.shape[1]):
            usual += [peaks.sum() / len(sample) for _, peaks in hybrid._raw(sample[block])]
        return replace(hybrid, usual_peaks=usual)

    def score(self, queries: Queries) -> np.ndarray:
        total = np.zeros((len(queries), self.training.shape[1]), np.float32)
        for weight, scores in zip(self.weights, self.component_scores(queries), strict=True):
            scores *= np.float32(weight)
            total += scores
        return total

    def component_scores(self, queries: Queries) -> Iterator[np.ndarray]:
        """Each component's queries × targets in turn, on the common scale."""
        for (scores, peaks), usual in zip(self._raw(queries), self.usual_peaks, strict=True):
            scores *= inverse(peaks + usual)[:, None]
            yield scores

    def shares(self, query: Queries, target: int) -> tuple[np.ndarray, list[Part]]:
        return self.weights * [each[0, target] for each in self.component_scores(query)], []

    def response(self, query: Queries, targets: np.ndarray) -> Response:
        raw = [(scores[0, targets], peaks[0]) for scores, peaks in self._raw(query)]
        scores, peaks = map(np.array, zip(*raw, strict=True))
        slopes, encoded = (
            self.weights * inverse(peaks + self.usual_peaks),
            self._stack.encode(query),
        )
        return Response(self._stack, encoded, scores.T, 0 * peaks, lambda rows: rows @ slopes)

    @cached_property
    def _stack(self) -> Stack:
        return Stack(self.components, self.training.shape[1])

    def _raw(self, queries: Queries) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each component's scores, and their peaks over each query's unseen targets."""
        seen, encoded = (queries.seen.rows, queries.seen.indices), self._stack.encode(queries)
        for alone in np.eye(len(self.components), dtype=np.float32):
            scores = self._stack.mixed(encoded, np.tile(alone, (len(queries), 1)))
            own, scores[seen] = scores[seen], 0
            peaks = scores.max(axis=1, initial=0)
            scores[seen] = own
            yield scores, peaks

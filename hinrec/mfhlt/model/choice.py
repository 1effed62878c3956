"""The probability that a source chooses a target, whatever it then thinks of it.

Ratings are missing not at random (Marlin and Zemel, 2009), so the highest predicted ratings go to
the same few targets for everyone. Lists therefore add weight · log(lift) to the predicted rating,
where the lift is this probability over that of a target drawn uniformly.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array, vstack

from hinrec import compute
from hinrec.linalg import kernels
from hinrec.linalg.kernels import Rows
from hinrec.linalg.matrices import half_precision, inverse, pruned, scaled, stochastic
from hinrec.memo import cached_property
from hinrec.mfhlt.config import ChoiceConfig
from hinrec.model.change import Change
from hinrec.model.file import stored
from hinrec.model.queries import Queries
from hinrec.model.training import Training


@stored("mfhlt.choice")
@dataclass(frozen=True, eq=False)
class ChoiceModel:
    """A mixture of RP3beta (Paudel et al., 2017), popularity, and a uniform choice."""

    config: ChoiceConfig
    transitions: csr_array
    """The likeliest ends of a walk from each target through one of its sources. Rows sum to 1."""
    popularity: np.ndarray
    """Each target's when its row of `transitions` was computed."""
    walk_share: float
    weight: float = 0.0
    """In rating points."""

    @classmethod
    def fit(cls, training: Training, config: ChoiceConfig, walk_share: float = 1.0) -> Self:
        return cls(config, transitions(training, config), training.popularity, walk_share)

    def bonus(self, queries: Queries) -> np.ndarray:
        """Queries × targets: what lists add to the predicted rating."""
        from_history, lifts = self.lifts(queries)
        lifts += from_history
        return np.float32(self.weight) * np.log(lifts, out=lifts)

    def bonus_at(self, queries: Queries, candidates: np.ndarray) -> np.ndarray:
        """The bonus of each query's own row of targets. -1 is a target that nobody has chosen."""
        bonus = np.take_along_axis(self.bonus(queries), candidates, axis=1)
        return np.where(candidates < 0, self.weight * np.log(self.config.uniform_share), bonus)

    def history_effects(self, query: Queries, targets: np.ndarray) -> np.ndarray:
        """Targets × the entries of the one query's history: the fall in bonus without each."""
        history, uniform = query.edges(query.training.target).indices, self.config.uniform_share
        popular = query.training.shared(_popular_lifts)[targets, None]
        lifts = self.transitions.shape[0] * self.transitions[history][:, targets].toarray().T
        total, others = lifts.sum(axis=1, keepdims=True), len(history) - 1
        means = total / len(history), (total - lifts) / others if others else popular
        now, without = (
            uniform + (1 - uniform) * (popular + self.walk_share * (each - popular))
            for each in means
        )
        return self.weight * np.log(now / without)

    def updated(self, change: Change) -> Self:
        """With new neighbours for the targets whose popularity has changed much."""
        label, now = change.after.target.end, change.after.popularity
        found, then = (
            change.matrix(label, label, self.transitions),
            change.rows(label, self.popularity),
        )
        stale = abs(now - then) > self.config.refresh_change * then
        if stale.any():
            rows = np.flatnonzero(stale)
            places = np.where(stale, len(now) + np.cumsum(stale) - 1, np.arange(len(now)))
            found = vstack([found, transitions(change.after, self.config, rows)], format="csr")[
                places
            ]
        return replace(self, transitions=found, popularity=np.where(stale, now, then))

    def lifts(self, queries: Queries) -> tuple[np.ndarray, np.ndarray]:
        """Queries × targets: the lift that comes from the history, and the rest of it."""
        training, count = queries.training, self.transitions.shape[0]
        history, uniform = queries.edges(training.target), self.config.uniform_share
        shares = (1 - uniform) * self.walk_share * (history.degrees > 0)
        from_history = np.zeros((len(queries), count), np.float32)
        scales = (count * shares * inverse(history.degrees)).astype(np.float32)
        kernels.add_product(history.weighted(scales[history.rows]), self._rows, from_history)
        rest = np.outer((1 - uniform - shares).astype(np.float32), training.shared(_popular_lifts))
        return from_history, rest + np.float32(uniform)

    @cached_property
    def _rows(self) -> Rows:
        return Rows.of(self.transitions)


def transitions(
    training: Training, config: ChoiceConfig, targets: np.ndarray | None = None
) -> csr_array:
    """The rows of `ChoiceModel.transitions` for these targets, or for all."""
    sources = training.links(training.target.reversed)
    back = scaled(
        sources if targets is None else sources[targets],
        columns=training.source_weights(config.activity_power),
    )
    onward = scaled(
        training.history, columns=(training.popularity + 1.0) ** -config.popularity_power
    )
    shared = back, Rows.of(pruned(onward, config.max_history)), config.neighbours
    blocks = compute.map_blocks(
        _walks, shared, compute.row_blocks(back.shape[0], 8 * config.neighbours)
    )
    found = stochastic(vstack(list(blocks), format="csr"))
    found.data = half_precision(found.data)
    return found


def _walks(shared: tuple[csr_array, Rows, int], rows: slice) -> csr_array:
    return kernels.product(Rows.of(shared[0][rows]), *shared[1:]).matrix()


def _popular_lifts(training: Training) -> np.ndarray:
    return (training.popularity * inverse(training.popularity.mean())).astype(np.float32)

"""What follows what: directed transitions between targets, counted or fitted by regression."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array
lazy from scipy.linalg import solve

from hinrec import compute
from hinrec.jit import njit
from hinrec.linalg.kernels import Rows
from hinrec.linalg.matrices import half_precision, pruned, scaled
from hinrec.model.change import Change
from hinrec.model.queries import Queries
from hinrec.model.training import Training
from hinrec.scorers.citations import Citation, Pair
from hinrec.scorers.component import Search
from hinrec.scorers.config import SequenceConfig, TimeConfig
from hinrec.scorers.linear.ease import ItemRegression, largest_in_size, spread
from hinrec.scorers.temporal import clock
from hinrec.scorers.temporal.sequential import decayed, in_order


class Sequential(ItemRegression):
    """A target of the history counts for exp(-later events / memory)."""

    config: SequenceConfig = SequenceConfig()
    memory: float = 2
    horizon: float = TimeConfig.horizon

    @classmethod
    def defaults(cls, search: Search) -> Iterable[Self]:
        return () if "random" in search.splits else cls.variants(search)

    @classmethod
    def with_memories(cls, search: Search, memories: Iterable[float]) -> list[Self]:
        paths, config = (search.training.target,), search.config.sequence
        timed, horizon = clock.is_timed(search.training), search.config.time.horizon
        return [cls(paths, config, memory, horizon) for memory in memories if timed]

    @property
    def name(self) -> str:
        return f"{super().name}, last {self.memory:g}"

    def encode(self, queries: Queries) -> Rows:
        return decayed(queries, self.training.target, self.memory, self.horizon)

    def cite(self, pair: Pair) -> Citation:
        sentence, walks = super().cite(pair)
        return sentence and f"Of late, {sentence}, who chose it afterwards", walks


class Transitions(Sequential):
    """A Markov chain: how often i came soon after j, over the root of both popularities."""

    kind = "transitions"

    @classmethod
    def variants(cls, search: Search) -> Iterable[Self]:
        return cls.with_memories(search, search.config.sequence.transition_memories)

    def learn(self) -> dict[str, Any]:
        return {"coefficients": self.training.shared(_normalised_counts, self.config)}

    def relearn(self, change: Change) -> dict[str, Any]:
        return self.learn()


class SequentialRidge(Sequential):
    """Ridge regression of each next target on the decayed history before it.

    This is SLIT (Choi and others, 2021) with one target per position. With decay a, the normal
    equations need only D = Σ a^distance over ordered pairs: (N + D + Dᵀ + Λ) B ∝ D, for counts N.
    """

    kind = "sequential-ridge"
    retrieves = False

    @classmethod
    def variants(cls, search: Search) -> Iterable[Self]:
        return cls.with_memories(search, search.config.sequence.ridge_memories)

    def learn(self) -> dict[str, Any]:
        training, config = self.training, self.config
        if len(head := self.most_popular(config.max_items, config.min_popularity)) < 2:
            return {"coefficients": csr_array((training.shape[1],) * 2, dtype=np.float32)}
        compute.require(24 * len(head) ** 2, "The sequential-ridge component")
        following = ordered_pairs(training, self.memory)[head][:, head].toarray()
        counts = training.popularity[head]
        gram = following + following.T
        gram[np.diag_indices_from(gram)] += (
            counts + config.penalty * np.sqrt(counts * counts.mean()) ** 0.5
        )
        found = solve(gram.T, following, assume_a="pos", overwrite_a=True, check_finite=False)
        np.fill_diagonal(found, 0)
        found *= ((counts / counts.mean()) ** -config.popularity_discount).astype(np.float32)
        kept = largest_in_size(found, config.coefficients)
        return {"coefficients": spread(kept, head, head, training.shape[1])}


def ordered_pairs(training: Training, memory: float) -> csr_array:
    """Targets × targets: Σ exp(-distance / memory), wherever the second came after the first."""
    _, targets, places = in_order(training)
    size, targets = training.shape[1], targets.astype(np.int32)
    return _ordered_pairs(
        targets, places, np.argsort(targets, kind="stable"), size, memory
    ).matrix()


@njit(nogil=True, cache=True)
def _ordered_pairs(
    targets: np.ndarray, places: np.ndarray, by_target: np.ndarray, size: int, memory: float
) -> Rows:
    """The product of each target's events with the decayed events that follow each of them."""
    reach = int(5 * memory) + 1
    weights = np.exp(-np.arange(reach + 1) / memory).astype(np.float32)
    starts, room = np.zeros(size + 1, np.uint32), min(len(targets) * reach, size * size)
    columns, values = np.empty(room, np.uint32), np.empty(room, np.float32)
    sums, done, end = np.zeros(size, np.float32), 0, 0
    for row in range(size):
        while done < len(targets) and targets[by_target[done]] == row:
            event, done = by_target[done], done + 1
            for later in range(event + 1, min(event + reach + 1, len(targets))):
                if places[later] == 0:
                    break
                if sums[targets[later]] == 0:
                    columns[end], end = targets[later], end + 1
                sums[targets[later]] += weights[later - event]
        for entry in range(starts[row], end):
            values[entry], sums[columns[entry]] = sums[columns[entry]], 0
        starts[row + 1] = end
    return Rows(starts, columns[:end], values[:end], size)


def _normalised_counts(training: Training, config: SequenceConfig) -> csr_array:
    roots = (training.popularity + 5.0) ** -0.5
    counts = scaled(ordered_pairs(training, config.transition_reach), roots, roots)
    found = pruned(counts, config.transitions)
    found.data = half_precision(found.data)
    return found

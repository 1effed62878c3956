"""Arranging one list under pins, caps, boosts, diversity and a share for new items.

The list is filled from the top, each place with the best candidate that the rules still admit.
The rules read ranks and not scores, so they mean the same for every scorer.
"""

from math import ceil
from typing import Protocol

import numpy as np
from scipy.sparse import csr_array, hstack

from hinrec.linalg.matrices import inverse, scaled
from hinrec.model.constraints import Constraints
from hinrec.model.training import Training

DIVERSITY_DEPTH = 10
"""Diversity chooses among so many candidates for each place of the list."""
LEAST_DEPTH = 100
"""Retrieving fewer candidates would save no time, and caps would then need more rounds."""

type Ranked = tuple[np.ndarray, np.ndarray]
"""Positions and their scores, best first. A short list ends in -1."""


class Ranking(Protocol):
    def __call__(self, k: int, allowed: np.ndarray, /) -> Ranked:
        """The best `k` of the allowed nodes."""


def arranged(
    ranking: Ranking, n: int, allowed: np.ndarray, rules: Constraints, training: Training
) -> Ranked:
    """The list of `n` that the rules make of a ranking of the `allowed` nodes."""
    pins = _pinned(ranking, n, allowed, rules)
    pool, free = _Pool(ranking, n, allowed, rules, training), n - len(pins)
    for position, _ in pins.values():
        pool.take(position)
    entries, filled, quota, new = [], 0, int(rules.new_share * n + 0.5), 0
    if rules.new is not None:
        quota -= sum(rules.new[position] for position, _ in pins.values())
    for rank in range(1, n + 1):
        if rank in pins:
            entries.append(pins[rank])
            continue
        filled += 1
        new_is_due = new < quota * filled // free
        if entry := (new_is_due and pool.best(rules.new)) or pool.best():
            entries.append(entry)
            pool.take(entry[0])
            new += rules.new is not None and bool(rules.new[entry[0]])
    positions, scores = np.full(n, -1, np.int32), np.full(n, -np.inf, np.float32)
    if entries:
        positions[: len(entries)], scores[: len(entries)] = zip(*entries, strict=True)
    return positions, scores


def _pinned(
    ranking: Ranking, n: int, allowed: np.ndarray, rules: Constraints
) -> dict[int, tuple[int, float]]:
    """By rank, the pins that the filters allow and that the source does not have already."""
    wanted = {position: rank for rank, position in rules.pins.items() if rank <= n}
    if not wanted:
        return {}
    mask = np.zeros_like(allowed)
    mask[list(wanted)] = True
    found = zip(*ranking(len(wanted), mask & allowed), strict=True)
    return {wanted[position]: (position, score) for position, score in found if position >= 0}


class _Pool:
    """The candidates retrieved so far, in the model's order. It fetches more when they run out."""

    def __init__(
        self, ranking: Ranking, n: int, allowed: np.ndarray, rules: Constraints, training: Training
    ) -> None:
        self.ranking, self.rules = ranking, rules
        depth = n * (DIVERSITY_DEPTH if rules.diversity else 1)
        if rules.boosts is not None:
            depth = ceil(min(depth * rules.boosts.max() / rules.boosts.min(), len(allowed)))
        self.depth = min(max(depth, LEAST_DEPTH), len(allowed))
        self.open, self.unranked = allowed.copy(), np.ones_like(allowed)
        self.counts = {key: np.zeros(values.shape[1]) for key, (values, _) in rules.caps.items()}
        self.positions, self.scores = np.zeros(0, np.int32), np.zeros(0, np.float32)
        self.profiles = training.shared(_profiles, rules.label) if rules.diversity else None
        self.taken: list[int] = []
        self._fetch(self.open)

    def best(self, among: np.ndarray | None = None) -> tuple[int, float] | None:
        """By maximal marginal relevance (Carbonell and Goldstein, 1998), if diversity is set."""
        wanted = self.open if among is None else self.open & among
        if not wanted[self.positions].any():
            self._fetch(wanted)
        if not len(places := np.flatnonzero(wanted[self.positions])):
            return None
        diversity = self.rules.diversity
        gains = (1 - diversity) * self.relevance[places] - diversity * self.likeness[places]
        place = places[np.argmax(gains)]
        return self.positions[place], self.scores[place]

    def take(self, position: int) -> None:
        self.open[position] = False
        self.taken.append(position)
        self._note_likeness(position)
        for key, (values, most) in self.rules.caps.items():
            counts = self.counts[key]
            own = values.indices[values.indptr[position] : values.indptr[position + 1]]
            counts[own] += 1
            if (counts[own] == most).any():
                self.open &= values @ (counts >= most) == 0

    def _fetch(self, wanted: np.ndarray) -> None:
        if len(self.positions) and not (wanted & self.unranked).any():
            return
        asked = wanted & self.unranked
        positions, scores = self.ranking(self.depth, asked)
        self.positions = np.append(self.positions, positions[positions >= 0])
        self.scores = np.append(self.scores, scores[positions >= 0])
        self.unranked[self.positions] = False
        if (positions >= 0).sum() < self.depth:
            self.unranked &= ~asked  # the source has the rest already
        ranks = np.arange(1.0, len(self.positions) + 1)
        if self.rules.boosts is not None:
            ranks /= self.rules.boosts[self.positions] ** (1 + 1e-9)  # a boost wins a tie
        self.relevance = 1 / np.log2(1 + ranks)  # the discount of DCG
        self.likeness = np.zeros(len(ranks))
        if self.profiles is not None:
            self.own_profiles = self.profiles[self.positions]
            for position in self.taken:
                self._note_likeness(position)

    def _note_likeness(self, position: int) -> None:
        if self.profiles is not None:
            row = slice(*self.profiles.indptr[position : position + 2])
            profile = np.zeros(self.profiles.shape[1], np.float32)
            profile[self.profiles.indices[row]] = self.profiles.data[row]
            np.maximum(self.likeness, self.own_profiles @ profile, out=self.likeness)


def _profiles(training: Training, label: str) -> csr_array:
    """Rows whose dot product is two nodes' mean cosine over the relations of their label."""
    blocks = [training.links(step) for step in training.steps(label)]
    unit = [scaled(each, inverse(np.sqrt(np.diff(each.indptr) * len(blocks)))) for each in blocks]
    return csr_array(hstack(unit, format="csr", dtype=np.float32))

"""A metapath's information gain: the mutual information of its walk counts (WHyLDR section 3)."""

from dataclasses import dataclass

import numpy as np

from hinrec.graph import factored
from hinrec.graph.projection import Projection

EXACT_WORK = 2e8
"""The multiplications that one gain may take. Past them it is estimated from a sample of rows."""


@dataclass(frozen=True)
class Gain:
    bits: float
    """I(A; B) = H(A) - H(A|B), for the start A and the end B of a walk picked at random."""
    share: float
    """I(A; B) / H(A), from 0 to 1. Thresholds apply to this."""
    pairs: int
    """The size of the projection: how many pairs of nodes the path joins."""
    walks: float
    exact: bool = True
    """False if `bits`, `share` and `pairs` are estimates."""


def information_gain(projection: Projection, work: float = EXACT_WORK) -> Gain:
    """I(A; B) = Σ_a p(a) Σ_b p(b|a) log(p(b|a) / p(b)), a block of rows at a time.

    Proportional rows have the same inner sum, and proportional columns the same logarithm, so one
    of each stands for the rest. That is what makes a path through a hub cheap.
    """
    forward = factored.compacted(projection.factors)
    starts, ends = _Side.of(forward), _Side.of(factored.transposed(forward))
    walks = float(starts.mass.sum())
    if walks <= 0:
        return Gain(0.0, 0.0, 0, 0.0)
    reduced = Projection(factored.compacted([*forward[:-1], forward[-1][:, ends.firsts]]))
    chances = _chances(starts.mass / walks, factored.row_work(reduced.factors)[starts.firsts], work)
    sampled = np.flatnonzero(np.diff(np.floor(np.r_[0, np.cumsum(chances)] + 0.5)))
    group_of = np.zeros(projection.shape[0], dtype=np.int64)
    group_of[starts.firsts] = np.arange(len(chances))
    bits = pairs = mass = 0.0
    for rows, counts in reduced.blocks(starts.firsts[sampled]):
        counts.eliminate_zeros()
        own, other = np.repeat(group_of[rows], np.diff(counts.indptr)), counts.indices
        lift = counts.data * walks / (starts.first_mass[own] * ends.first_mass[other])
        joint = lift * (starts.mass / chances)[own] * ends.mass[other]
        bits += joint @ np.log2(lift)
        mass += joint.sum()
        pairs += (starts.sizes / chances)[own] @ ends.sizes[other]
    bits = min(bits / mass, starts.entropy) if bits > 1e-12 * mass else 0.0
    share = bits / starts.entropy if bits else 0.0
    return Gain(float(bits), float(share), round(pairs), walks, len(sampled) == len(chances))


@dataclass(frozen=True)
class _Side:
    """The rows that start a walk, in groups of proportional ones."""

    firsts: np.ndarray
    first_mass: np.ndarray
    """The walks from each group's first row."""
    mass: np.ndarray
    """The walks from all of its rows."""
    sizes: np.ndarray
    entropy: float

    @classmethod
    def of(cls, factors: factored.Factors) -> _Side:
        sums = factored.row_sums(factors)
        firsts, groups = factored.proportional_rows(factors)
        kept = sums[firsts] > 0
        mass, sizes = np.bincount(groups, sums)[kept], np.bincount(groups)[kept]
        shares = sums[sums > 0] / sums.sum()
        entropy = shares @ np.log2(1 / shares)
        return cls(firsts[kept], sums[firsts[kept]], mass, sizes, entropy)


def _chances(shares: np.ndarray, costs: np.ndarray, work: float) -> np.ndarray:
    """Each row's chance to be in a sample that takes about `work`. Heavy rows are likelier."""
    if costs.sum() <= work:
        return np.ones(len(shares))
    appeal = shares + 1 / len(shares)
    return np.minimum(appeal * max(work / (appeal @ costs), 100), 1)

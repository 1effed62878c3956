"""A metapath's information gain: the mutual information of its walk counts (WHyLDR section 3)."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, eye_array

from hinrec import compute
from hinrec.graph import factored
from hinrec.graph.projection import Projection
lazy from hinrec.graph.count_sums import LANES, count_sums

EXACT_WORK = 2e8
"""The multiplications that one gain may take. Past them it is estimated from a sample of rows."""
SAMPLE_SHARE = 0.1
"""The part of that work which a sample takes. A stratified sample needs no more."""
BLOCK_WORK = 5e6
"""Multiplications in a block: enough to outweigh a call, and few enough to share out."""


@dataclass(frozen=True)
class Gain:
    bits: float
    """I(A; B) = H(A) - H(A|B), for the start A and the end B of a walk picked at random."""
    share: float
    """The relative gain, I(A; B) / H(A), from 0 to 1. Thresholds apply to this."""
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
    factors = factored.compacted(projection.factors)
    starts, ends = _Groups.of(factors), _Groups.of([factor.T for factor in reversed(factors)])
    walks = float(starts.mass.sum())
    if walks <= 0:
        return Gain(0.0, 0.0, 0, 0.0)
    factors = factored.compacted([*factors[:-1], factors[-1][:, ends.firsts]])
    costs = factored.row_work(factors)[starts.firsts]
    chances = _sampling_chances(starts.mass / walks, costs, work)
    order = np.argsort(starts.first_mass)  # a systematic sample in this order is stratified by it
    sample = order[np.flatnonzero(np.diff(np.floor(np.r_[0, np.cumsum(chances[order])] + 0.5)))]
    rows, row_mass = starts.firsts[sample], starts.first_mass[sample]

    # With counts c, row sum r and column sums m, the inner sum is
    # (Σ c log c - Σ c log m) / r + log(walks / r). Only Σ c log c needs the single counts.
    scale = ends.mass / ends.first_mass
    weights = np.column_stack([scale, ends.sizes])
    count_logs, reached = _count_sums(factors, rows, costs[sample], weights).T
    column_logs = factored.times(factors, scale * np.log2(ends.first_mass))[rows]
    divergences = (count_logs - column_logs) / row_mass + np.log2(walks / row_mass)
    bits = np.average(divergences, weights=(starts.mass / chances)[sample])
    bits = min(bits, starts.entropy) if bits > 1e-12 else 0.0  # less is rounding error
    pairs = round(((starts.sizes / chances)[sample] * reached).sum())
    share = bits / starts.entropy if bits else 0.0
    return Gain(float(bits), float(share), pairs, walks, len(sample) == len(chances))


def _count_sums(
    factors: factored.Factors, rows: np.ndarray, costs: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """`count_sums` for these rows of the product. Only the hops before the last are multiplied."""
    *earlier, last = factors
    prefix = Projection(tuple(earlier) or (eye_array(last.shape[0], format="csr"),))
    block_numbers = np.cumsum(costs)[::LANES] // BLOCK_WORK
    blocks = np.split(rows, (np.flatnonzero(np.diff(block_numbers)) + 1) * LANES)
    shared = prefix, last, weights
    return np.concatenate(list(compute.map_blocks(_block_sums, shared, blocks)))


def _block_sums(shared: tuple[Projection, csr_array, np.ndarray], rows: np.ndarray) -> np.ndarray:
    prefix, last, weights = shared
    return count_sums(prefix.rows(rows), last, weights)


@dataclass(frozen=True)
class _Groups:
    """The rows that start a walk, in groups of proportional ones."""

    firsts: np.ndarray
    """Each group's first row."""
    first_mass: np.ndarray
    """The walks from each group's first row."""
    mass: np.ndarray
    """The walks from all of its rows."""
    sizes: np.ndarray
    """Its number of rows."""
    entropy: float
    """The entropy of the row at which a random walk starts, in bits."""

    @classmethod
    def of(cls, factors: factored.Factors) -> _Groups:
        sums = factored.row_sums(factors)
        firsts, groups = factored.proportional_rows(factors, sums)
        kept = sums[firsts] > 0
        mass, sizes = np.bincount(groups, sums)[kept], np.bincount(groups)[kept]
        shares = sums[sums > 0] / sums.sum()
        entropy = -(shares * np.log2(shares)).sum()
        return cls(firsts[kept], sums[firsts[kept]], mass, sizes, entropy)


def _sampling_chances(shares: np.ndarray, costs: np.ndarray, work: float) -> np.ndarray:
    """Each row's chance to be in the sample: 1 if all of them fit in `work`.

    Rows with more walks are likelier. A sample has about 100 rows at least, whatever they cost.
    """
    if costs.sum() <= work:
        return np.ones(len(shares))
    priority = shares + 1 / len(shares)
    return np.minimum(priority * max(SAMPLE_SHARE * work / (priority * costs).sum(), 100), 1)

"""Many scorers worked out together, so that a source costs a few calls however many they are."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from hinrec.components.scorers import Chain, Dots, Scorer
from hinrec.linalg.kernels import Rows, add_product, product


class Vectors(NamedTuple):
    """A block of sources, one step short of the targets."""

    sparse: Rows
    """For each chain in turn, a row per source. Its columns are rows of the panel's stack."""
    dense: np.ndarray
    """Sources × the factors of all the `Dots`, side by side."""


class Panel:
    """Scores in two steps, so that the first is shared: `vectors`, then any other method.

    Only the first `mixable` scorers (by default all) take part in `totals` and `mixed`.
    """

    def __init__(self, scorers: Sequence[Scorer], targets: int, mixable: int | None = None) -> None:
        self.size, mixable = len(scorers), len(scorers) if mixable is None else mixable
        chains = {place: each for place, each in enumerate(scorers) if isinstance(each, Chain)}
        dots = {place: each for place, each in enumerate(scorers) if isinstance(each, Dots)}
        self._chains = _Chains(chains, targets, mixable)
        self._dots = _Dots(dots, targets, mixable)

    def vectors(self, sources: np.ndarray) -> Vectors:
        return Vectors(self._chains.vectors(sources), self._dots.vectors(sources))

    def totals(self, vectors: Vectors) -> np.ndarray:
        """Sources × scorers: the scores, summed over all targets."""
        totals = self._dots.totals(vectors.dense)
        self._chains.fill_totals(vectors.sparse, totals)
        return totals

    def mixed(self, vectors: Vectors, scales: np.ndarray) -> np.ndarray:
        """Sources × targets: the scores' sum, given float32 scales in the shape of `totals`."""
        scores = self._dots.mixed(vectors.dense, scales)
        self._chains.add(vectors.sparse, scales, scores)
        return scores

    def at(self, vectors: Vectors, targets: np.ndarray) -> np.ndarray:
        """Sources × scorers × each source's own row of int32 `targets`."""
        scores = np.empty((len(targets), self.size, targets.shape[1]), np.float32)
        self._chains.fill_at(vectors.sparse, targets, scores)
        self._dots.fill_at(vectors.dense, targets, scores)
        return scores


class _Chains:
    """Every distinct factor stands once in one tall matrix, and a chain is a route through it."""

    def __init__(self, chains: dict[int, Chain], targets: int, mixable: int) -> None:
        factors = {id(factor): factor for chain in chains.values() for factor in chain.factors}
        numbers = {key: number for number, key in enumerate(factors)}
        self.places = np.array(list(chains), np.int64)
        self.mixed = self.places[self.places < mixable]
        self.stack = Rows.stacked(list(factors.values()), targets)
        self.row_sums = _row_sums(self.stack)
        self.bounds = np.cumsum([0, *(factor.shape[0] for factor in factors.values())])
        self.beams = np.array([chain.beam for chain in chains.values()], np.int64)
        longest = max((len(chain.factors) for chain in chains.values()), default=1)
        self.routes = np.full((len(chains), longest), -1)
        for route, chain in zip(self.routes, chains.values(), strict=True):
            route[: len(chain.factors)] = [numbers[id(factor)] for factor in chain.factors]

    def vectors(self, sources: np.ndarray) -> Rows:
        return _walked(self.stack, self.bounds, self.routes, self.beams, sources.astype(np.uint32))

    def fill_totals(self, vectors: Rows, out: np.ndarray) -> None:
        _fill_totals(vectors, self.row_sums, self.mixed, out)

    def add(self, vectors: Rows, scales: np.ndarray, out: np.ndarray) -> None:
        add_product(vectors, self.stack, scales.T[self.mixed].ravel(), out)

    def fill_at(self, vectors: Rows, wanted: np.ndarray, out: np.ndarray) -> None:
        _fill_products(vectors, self.stack, wanted, self.places, out)


class _Dots:
    """All the targets' factors stand side by side."""

    def __init__(self, dots: dict[int, Dots], targets: int, mixable: int) -> None:
        ranks = [each.targets.shape[1] for each in dots.values()]
        self.places, self.bounds = np.array(list(dots), np.int64), np.cumsum([0, *ranks])
        self.sources = [each.sources for each in dots.values()]
        self.targets = _side_by_side(targets, [each.targets for each in dots.values()])
        owners = np.repeat(self.places, ranks)
        self.owners = owners[owners < mixable]
        self.by_factor = self.targets[:, : len(self.owners)].T.copy()
        owned = self.owners[:, None] == np.arange(mixable)
        self.sums = owned * self.by_factor.sum(axis=1, keepdims=True)

    def vectors(self, sources: np.ndarray) -> np.ndarray:
        return _side_by_side(len(sources), [own.take(sources, axis=0) for own in self.sources])

    def totals(self, vectors: np.ndarray) -> np.ndarray:
        return vectors[:, : len(self.owners)] @ self.sums

    def mixed(self, vectors: np.ndarray, scales: np.ndarray) -> np.ndarray:
        return np.dot(vectors[:, : len(self.owners)] * scales[:, self.owners], self.by_factor)

    def fill_at(self, vectors: np.ndarray, wanted: np.ndarray, out: np.ndarray) -> None:
        _fill_dense_dots(vectors, self.targets, self.bounds, wanted, self.places, out)


def _side_by_side(height: int, blocks: list[np.ndarray]) -> np.ndarray:
    joined = np.concatenate([np.empty((height, 0)), *blocks], axis=1, dtype=np.float32)
    return np.ascontiguousarray(joined)


@njit(nogil=True, cache=True)
def _walked(
    stack: Rows, bounds: np.ndarray, routes: np.ndarray, beams: np.ndarray, sources: np.ndarray
) -> Rows:
    """Take the sources through all but the last factor of each route."""
    count, size = len(sources), 0
    start = Rows(np.arange(count + 1).astype(np.uint32), sources, np.ones(count, np.float32), 0)
    ends = []
    for chain in range(len(routes)):
        vectors, factor = start, routes[chain, 0]
        for onward in routes[chain, 1:]:
            if onward >= 0:
                width = bounds[onward + 1] - bounds[onward]
                step = Rows(stack.starts[bounds[factor] :], stack.columns, stack.values, width)
                vectors, factor = product(vectors, step, beams[chain]), onward
        ends.append((vectors, bounds[factor]))
        size += len(vectors.columns)
    starts = np.zeros(len(routes) * count + 1, np.uint32)
    columns, values = np.empty(size, np.uint32), np.empty(size, np.float32)
    for chain, (vectors, first) in enumerate(ends):
        before = starts[chain * count]
        for row in range(count):
            starts[chain * count + row + 1] = before + vectors.starts[row + 1]
        for entry in range(len(vectors.columns)):
            columns[before + entry] = first + vectors.columns[entry]
            values[before + entry] = vectors.values[entry]
    return Rows(starts, columns, values, len(stack.starts) - 1)


@njit(nogil=True, cache=True)
def _row_sums(matrix: Rows) -> np.ndarray:
    sums = np.empty(len(matrix.starts) - 1, np.float32)
    for row in range(len(sums)):
        total = 0.0
        for entry in range(matrix.starts[row], matrix.starts[row + 1]):
            total += matrix.values[entry]
        sums[row] = total
    return sums


@njit(nogil=True, cache=True)
def _fill_totals(left: Rows, row_sums: np.ndarray, places: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(places) * len(out)):
        total = np.float32(0)
        for entry in range(left.starts[row], left.starts[row + 1]):
            total += left.values[entry] * row_sums[left.columns[entry]]
        out[row % len(out), places[row // len(out)]] = total


@njit(nogil=True, cache=True)
def _fill_products(
    left: Rows, right: Rows, wanted: np.ndarray, places: np.ndarray, out: np.ndarray
) -> None:
    sums = np.zeros(right.width, np.float32)
    for row in range(len(places) * len(out)):
        source, place = row % len(out), places[row // len(out)]
        for column in wanted[source]:
            sums[column] = 0  # the other columns hold leftovers that are never read
        for entry in range(left.starts[row], left.starts[row + 1]):
            middle, value = left.columns[entry], left.values[entry]
            for other in range(right.starts[middle], right.starts[middle + 1]):
                sums[right.columns[other]] += value * right.values[other]
        for spot in range(wanted.shape[1]):
            out[source, place, spot] = sums[wanted[source, spot]]


@njit(nogil=True, cache=True, fastmath={"reassoc", "contract"})
def _fill_dense_dots(
    left: np.ndarray,
    right: np.ndarray,
    bounds: np.ndarray,
    wanted: np.ndarray,
    places: np.ndarray,
    out: np.ndarray,
) -> None:
    for source in range(len(out)):
        for spot in range(wanted.shape[1]):
            own, other = left[source], right[wanted[source, spot]]
            for scorer in range(len(places)):
                total = np.float32(0)
                for factor in range(np.uint64(bounds[scorer]), np.uint64(bounds[scorer + 1])):
                    total += own[factor] * other[factor]
                out[source, places[scorer], spot] = total

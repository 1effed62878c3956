"""The nearest rows of a projection by cosine, without ever holding rows × rows."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, vstack

from hinrec import compute
from hinrec.graph import factored
from hinrec.graph.factored import Factors
from hinrec.graph.projection import Projection
from hinrec.linalg import kernels, tiles
from hinrec.linalg.kernels import Rows
from hinrec.linalg.matrices import inverse, pruned, scaled

EXACT_WORK = 4e9
"""The scattered additions, or their worth in vector ones, that an exact search may take."""
PRUNED_PROFILE = 64
LEAST_PER_COLUMN = 50
_VECTOR_GAIN = 10
"""How many additions of a dense tile cost as much as a scattered one."""


def nearest(
    factors: Factors, k: int, rows: np.ndarray | None = None, work: float = EXACT_WORK
) -> csr_array:
    """For each of `rows` (all by default), its `k` most similar other rows, with their cosines.

    The profiles are the rows of the factors' product. Proportional ones are searched for once.
    Past `work`, only the heaviest entries of each profile and of each column take part.
    """
    factors = factored.compacted(factors)
    count = factors[0].shape[0]
    if rows is None:
        rows, (asked, answer_of) = np.arange(count), factored.proportional_rows(factors)
    else:
        asked, answer_of = rows, np.arange(len(rows))
    compute.require(32 * len(rows) * min(k, count), f"Holding {k} neighbours for each node")
    search = _search(factors, asked, k + 1, work)
    blocks = [
        asked[block] for block in compute.row_blocks(len(asked), 8 * k, most=16 * tiles.LANES)
    ]
    found = [csr_array((0, count), dtype=np.float32), *compute.map_blocks(_find, search, blocks)]
    return _without_self(vstack(found, format="csr")[answer_of], rows, k)


def nearest_by_degree(
    factors: Factors,
    k: int,
    degrees: np.ndarray,
    rows: np.ndarray | None = None,
    work: float = EXACT_WORK,
) -> csr_array:
    """`nearest`, in which the higher degree settles a tie."""
    order = np.argsort(-degrees, kind="stable")
    place, (first, *rest) = np.argsort(order), factors
    found = nearest([first[order], *rest], k, None if rows is None else place[rows], work)
    found.indices = order.astype(found.indices.dtype)[found.indices]
    return found[place] if rows is None else found


def lengths(factors: Factors) -> np.ndarray:
    """The Euclidean length of each row of the product."""
    if len(factors) == 1:
        return np.sqrt(factors[0].astype(np.float64).power(2).sum(axis=1))
    firsts, groups = factored.proportional_rows(factors)
    sums = factored.row_sums(factors)
    first = scaled(factors[0], inverse(sums))
    onward = [Rows.of(factor) for factor in factors[1:]]
    blocks = [firsts[block] for block in compute.row_blocks(len(firsts), 64 * onward[-1].width)]
    found = compute.map_blocks(_block_lengths, (first, onward), blocks)
    return np.concatenate([np.zeros(0), *found])[groups] * sums


def unit_rows(factors: Factors) -> tuple[csr_array, ...]:
    """The same product with each row scaled to length 1."""
    return scaled(factors[0], inverse(lengths(factors))), *factors[1:]


@dataclass(frozen=True)
class _Scattered:
    """Walks from each profile's entries to the other rows that have them. For sparse profiles."""

    profiles: csr_array
    holders: Rows
    most: int

    def find(self, rows: np.ndarray) -> csr_array:
        return kernels.product(Rows.of(self.profiles[rows]), self.holders, self.most).matrix()


@dataclass(frozen=True)
class _Pruned:
    """Finds twice too many through each column's heaviest holders, then takes whole cosines."""

    search: _Scattered

    def find(self, rows: np.ndarray) -> csr_array:
        found, profiles = Rows.of(self.search.find(rows)), self.search.profiles
        kernels.fill_dots(Rows.of(profiles[rows]), Rows.of(profiles), found)
        return kernels.prune_rows(found, self.search.most // 2).matrix()


@dataclass(frozen=True)
class _Tiled:
    """Multiplies the profiles by dense tiles of their own rows. For dense profiles."""

    lead: Projection
    """The part of each profile's path that is cheaper to walk sparsely."""
    route: tuple[Rows, ...]
    most: int

    def find(self, rows: np.ndarray) -> csr_array:
        starts = Rows.of(self.lead.rows(rows))
        found = [
            tiles.largest_by_lane(tiles.through(self.route, starts, first), self.most)
            for first in range(0, len(rows), tiles.LANES)
        ]
        return vstack(found, format="csr")[: len(rows)]


type _Search = _Scattered | _Pruned | _Tiled


def _search(factors: Factors, asked: np.ndarray, most: int, work: float) -> _Search:
    """The cheaper of the two exact searches or, if both are over `work`, a pruned one."""
    size = sum(2 * factor.nnz + sum(factor.shape) for factor in factors)
    tiled = len(asked) * size / _VECTOR_GAIN
    if len(factors) == 1:
        reach = factored.row_work([*factors, *factored.transposed(factors)])[asked].sum()
        if 2 * reach <= min(tiled, work):
            (profiles,) = unit_rows(factors)
            return _Scattered(profiles, Rows.of(profiles.T.tocsr()), most)
    if tiled <= work:
        units = unit_rows(factors)
        sparse = factored.row_work(units)[asked].sum() < tiled / 4
        lead, rest = (units, ()) if sparse else (units[:1], units[1:])
        route = factored.compacted([*units, *factored.transposed(rest)])
        return _Tiled(Projection(lead), tuple(map(Rows.of, reversed(route))), most)
    (profiles,) = unit_rows([_heaviest(factors)])
    per_column = max(LEAST_PER_COLUMN, int(work / 2 / max(profiles.nnz, 1)))
    holders = Rows.of(pruned(profiles.T.tocsr(), per_column))
    return _Pruned(_Scattered(profiles, holders, 2 * most))


def _heaviest(factors: Factors) -> csr_array:
    """The product, cut to its heaviest entries after each factor."""
    if len(factors) == 1:
        return factors[0]
    profiles = Rows.of(pruned(factors[0], PRUNED_PROFILE))
    for factor in factors[1:]:
        profiles = kernels.product(
            profiles, Rows.of(pruned(factor, PRUNED_PROFILE)), PRUNED_PROFILE
        )
    return profiles.matrix()


def _find(search: _Search, rows: np.ndarray) -> csr_array:
    return search.find(rows)


def _block_lengths(shared: tuple[csr_array, list[Rows]], rows: np.ndarray) -> np.ndarray:
    first, (*middle, last) = shared
    vectors = Rows.of(first[rows])
    for factor in middle:
        vectors = kernels.product(vectors, factor, factor.width)
    profiles = np.zeros((len(rows), last.width), np.float32)
    kernels.add_product(vectors, last, profiles)
    return np.sqrt(np.vecdot(profiles, profiles))


def _without_self(found: csr_array, rows: np.ndarray, k: int) -> csr_array:
    """Drop each row's own entry or, where ties crowded that out, its weakest."""
    found.data[found.indices == np.repeat(rows, np.diff(found.indptr))] = 0
    found.eliminate_zeros()
    return pruned(found, k)

"""Item-to-item ridge regression, for a catalogue of any size."""

from collections.abc import Iterable
from dataclasses import KW_ONLY
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, vstack
lazy from scipy.linalg import inv, solve_triangular

from hinrec import compute
from hinrec.jit import njit
from hinrec.linalg import kernels
from hinrec.linalg.kernels import Rows
from hinrec.linalg.matrices import half_precision, scaled, with_rows
from hinrec.linalg.partition import overlapping_blocks
from hinrec.model.change import Change
from hinrec.model.queries import Queries
from hinrec.model.scorer import learned
from hinrec.scorers import citations, encodings
from hinrec.scorers.citations import Citation, Pair
from hinrec.scorers.component import Component, Search
from hinrec.scorers.config import EaseConfig
from hinrec.scorers.weights import SparseProduct


class ItemRegression(Component):
    """s(u, ·) = x_u B, for learned targets × targets coefficients B. Updates leave B alone."""

    _: KW_ONLY
    coefficients: csr_array = learned()

    def most_popular(self, count: int, least: int) -> np.ndarray:
        """Up to `count` targets that have `least` sources or more, in order of position."""
        popularity = self.training.popularity
        head = np.argsort(-popularity, kind="stable")[:count]
        return np.sort(head[popularity[head] >= least])

    def relearn(self, change: Change) -> dict[str, Any]:
        label = self.training.target.end
        return {"coefficients": change.matrix(label, label, self.coefficients)}

    def encode(self, queries: Queries) -> Rows:
        return encodings.ones(queries, self.training.target)

    def weights(self) -> SparseProduct:
        return SparseProduct([self.coefficients])

    def cite(self, pair: Pair) -> Citation:
        target = self.training.target
        strengths = pair.column(self.coefficients) * self.encode(pair.query).matrix().toarray()[0]
        return citations.through_history(pair, target.reversed + target, strengths)


class Ease(ItemRegression):
    """B minimises |X - XB|² + λ|B|² with a zero diagonal (EASE; Steck, 2019, equation 8).

    Very active sources count for less, and popular targets are penalised more. A large catalogue is
    cut into blocks of related targets, and each block is regressed on its own surroundings.
    """

    config: EaseConfig = EaseConfig()

    kind = "ease"

    @classmethod
    def variants(cls, search: Search) -> Iterable[Self]:
        return [cls((search.training.target,), search.config.ease)]

    @property
    def always_kept(self) -> bool:
        return True

    def learn(self) -> dict[str, Any]:
        training, config = self.training, self.config
        if len(head := self.most_popular(config.max_items, config.min_popularity)) < 2:
            return {"coefficients": csr_array((training.shape[1],) * 2, dtype=np.float32)}
        weights = training.source_weights(config.activity_discount)
        profiles = scaled(training.history[:, head], np.sqrt(weights)).T.tocsr()
        if len(head) <= config.exact_items:
            blocks, kept = [(np.arange(len(head)), len(head))], config.exact_coefficients
        else:
            blocks = overlapping_blocks(profiles, config.block, config.surroundings, training.seed)
            kept = config.coefficients
        compute.require(24 * len(blocks[0][0]) ** 2, "The ease component")
        shared = profiles, penalties(profiles.power(2).sum(axis=1), config), kept
        found = vstack(list(compute.map_blocks(_block_coefficients, shared, blocks)), format="csr")
        regressed = np.concatenate([members[-size:] for members, size in blocks])
        return {"coefficients": spread(found, head[regressed], head, training.shape[1]).T.tocsr()}


def penalties(squares: np.ndarray, config: EaseConfig) -> np.ndarray:
    """Each target's λ, from its sum of squares."""
    shape = (squares + 5) ** config.popularity_power
    return config.penalty * np.sqrt(squares.mean()) * shape / shape.mean()


def largest_in_size(dense: np.ndarray, most: int) -> csr_array:
    """The `most` entries of each row that are furthest from 0."""
    kept = kernels.largest(np.abs(dense, order="C"), most).matrix()
    kept.data = half_precision(dense[kept.tocoo().coords])
    return kept


def spread(matrix: csr_array, rows: np.ndarray, columns: np.ndarray, size: int) -> csr_array:
    """A matrix over some targets, as one over all of them."""
    arrays = matrix.data, columns.astype(np.int32)[matrix.indices], matrix.indptr.astype(np.int32)
    empty = csr_array((size, size), dtype=np.float32)
    return with_rows(empty, rows, csr_array(arrays, (len(rows), size)))


def _block_coefficients(
    shared: tuple[csr_array, np.ndarray, int], block: tuple[np.ndarray, int]
) -> csr_array:
    """A row of coefficients for each of the last `size` members: -P / diag(P), P = (XᵀX + Λ)⁻¹."""
    (profiles, penalty, kept), (members, size) = shared, block
    own = profiles[members]
    gram = np.diag(penalty[members].astype(np.float32))
    kernels.add_product(Rows.of(own), Rows.of(own.T.tocsr()), gram)
    if size == len(members):
        inverse = inv(gram.T, overwrite_a=True, check_finite=False, assume_a="pos")
    else:
        inverse = _last_columns_of_inverse(gram, size)
    inverse /= -inverse[-size:].diagonal().copy()
    np.fill_diagonal(inverse[-size:], 0)
    found = largest_in_size(inverse.T, kept)
    return csr_array((found.data, members[found.indices], found.indptr), (size, profiles.shape[0]))


def _last_columns_of_inverse(gram: np.ndarray, count: int) -> np.ndarray:
    """(LLᵀ)⁻¹ = L⁻ᵀL⁻¹, and the last columns of L⁻¹ need only the last corner of L."""
    lower = _cholesky(gram.T)
    last = np.eye(len(gram), count, count - len(gram), dtype=np.float32, order="F")
    solve = partial(solve_triangular, lower=True, overwrite_b=True, check_finite=False)
    last[-count:] = solve(lower[-count:, -count:], last[-count:])
    return solve(lower, last, trans="T")


@njit(nogil=True, cache=True)
def _cholesky(matrix: np.ndarray) -> np.ndarray:
    """SciPy's holds the GIL, and NumPy's works in double precision."""
    return np.linalg.cholesky(matrix)

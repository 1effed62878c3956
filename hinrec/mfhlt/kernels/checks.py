"""The check that keeps compiled code within its arrays."""

import numpy as np

from hinrec.jit import njit


@njit(nogil=True, cache=True)
def check_csr(indptr: np.ndarray, indices: np.ndarray, entries: int, width: int) -> None:
    """Raise unless the rows lie within `entries` values, and their indices below `width`."""
    if not len(indptr) or indptr[0] < 0 or indptr[-1] > min(len(indices), entries):
        raise ValueError("the rows of a sparse matrix reach past its entries")
    for row in range(len(indptr) - 1):
        if indptr[row] > indptr[row + 1]:
            raise ValueError("the rows of a sparse matrix are out of order")
    check_indices(indices[indptr[0] : indptr[-1]], width)


@njit(nogil=True, cache=True)
def check_indices(indices: np.ndarray, count: int) -> None:
    outside = False
    for place in range(len(indices)):
        outside |= (indices[place] < 0) | (indices[place] >= count)
    if outside:
        raise ValueError("an index lies outside its array")

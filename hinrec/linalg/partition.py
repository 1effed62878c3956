"""Cutting the rows of a sparse matrix into blocks of related rows."""

import numpy as np
from scipy.sparse import csr_array

from hinrec.linalg.matrices import inverse, scaled, unit_length
from hinrec.linalg.ranking import top
from hinrec.linalg.svd import leading

_DIMENSIONS = 48
"""The singular vectors by which rows are placed. More did not make better blocks."""


def overlapping_blocks(
    matrix: csr_array, size: int, surroundings: int, seed: int
) -> list[tuple[np.ndarray, int]]:
    """Each block's members, and how many of them, at the end, are its own.

    Every row is the own of one block, found by recursive bisection. The other members are the
    `surroundings` rows that share the most columns with those.
    """
    normal = scaled(matrix, *(inverse(np.sqrt(matrix.sum(axis=axis))) for axis in (1, 0)))
    back = normal.T.tocsr()
    _, places = leading(back, _DIMENSIONS, seed, passes=2)
    places = unit_length(places)
    blocks = []
    for own in _bisected(places, np.arange(len(places)), size):
        touched = csr_array(normal[own].sum(axis=0)[None])
        closeness = (touched @ back).toarray()
        closeness[0, own] = -np.inf
        others = top(closeness, surroundings, ordered=False)[0][0]
        blocks.append((np.concatenate([others[others >= 0], own]), len(own)))
    return blocks


def _bisected(places: np.ndarray, rows: np.ndarray, size: int) -> list[np.ndarray]:
    """Cut across the principal axis, turned by a few rounds of balanced 2-means."""
    if len(rows) <= size:
        return [rows]
    centred, parts = places[rows] - places[rows].mean(axis=0), -(-len(rows) // size)
    cut, axis = len(rows) * (parts // 2) // parts, np.linalg.eigh(centred.T @ centred)[1][:, -1]
    for _ in range(4):
        order = np.argsort(centred @ axis, kind="stable")
        axis = centred[order[cut:]].mean(axis=0) - centred[order[:cut]].mean(axis=0)
    return _bisected(places, rows[order[:cut]], size) + _bisected(places, rows[order[cut:]], size)

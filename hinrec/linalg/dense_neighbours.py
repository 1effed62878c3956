"""The nearest rows of a dense matrix by dot product, at a bounded cost."""

from math import isqrt

import numpy as np
from scipy.sparse import csr_array, vstack

from hinrec import compute
from hinrec.linalg import kernels

EXACT_WORK = 2e11
"""The multiplications that an exact search may take, a few seconds' worth."""
KMEANS_STEPS = 3
"""The clusters only have to be compact, not converged."""


def nearest(
    vectors: np.ndarray, k: int, rows: np.ndarray | None = None, work: float = EXACT_WORK
) -> csr_array:
    """For each of `rows` (all by default), the `k` other rows with the largest positive products.

    Past `work`, the rows are clustered, and each is compared only with the clusters nearest to its
    own (an inverted file index).
    """
    count, size = vectors.shape
    rows = np.arange(count) if rows is None else rows
    compute.require(32 * len(rows) * min(k, count), f"Holding {k} neighbours for each node")
    compared = max(int(work / max(len(rows) * size, 1)), 4 * k)
    if compared >= count:
        groups = [(np.arange(len(rows)), np.arange(count))]
    else:
        groups = _by_cluster(vectors, rows, compared)
    blocks = [
        (places[block], among)
        for places, among in groups
        for block in compute.row_blocks(len(places), 4 * len(among), most=1024)
    ]
    found = compute.map_blocks(_search, (vectors, rows, k), blocks)
    order = np.concatenate([np.zeros(0, int), *(places for places, _ in blocks)])
    return vstack([csr_array((0, count), dtype=np.float32), *found], "csr")[np.argsort(order)]


def _by_cluster(
    vectors: np.ndarray, rows: np.ndarray, compared: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each spherical k-means cluster: its places in `rows`, and the rows to compare with."""
    filled = np.flatnonzero(vectors.any(axis=1))
    centres = vectors[filled[:: isqrt(len(filled)) + 1] if len(filled) else [0]]
    for _ in range(KMEANS_STEPS):
        blocks = compute.row_blocks(len(vectors), 4 * len(centres))
        clusters = np.concatenate([(vectors[each] @ centres.T).argmax(axis=1) for each in blocks])
        ones = np.ones(len(filled), np.float32)
        members = csr_array((ones, (clusters[filled], filled)), (len(centres), len(vectors)))
        centres = members @ vectors
        centres /= np.linalg.norm(centres, axis=1, keepdims=True) + 1e-30
    groups = []
    for cluster, products in enumerate(centres @ centres.T):
        among = members[np.argsort(-products, kind="stable")].indices[:compared]
        groups.append((np.flatnonzero(clusters[rows] == cluster), np.sort(among)))
    return groups


def _search(
    shared: tuple[np.ndarray, np.ndarray, int], block: tuple[np.ndarray, np.ndarray]
) -> csr_array:
    (vectors, rows, k), (places, among) = shared, block
    products = vectors[rows[places]] @ (vectors if len(among) == len(vectors) else vectors[among]).T
    own = np.flatnonzero(np.isin(rows[places], among))
    products[own, np.searchsorted(among, rows[places[own]])] = 0
    found = kernels.largest(products, k).matrix()
    arrays = found.data, among.astype(np.int32)[found.indices], found.indptr
    return csr_array(arrays, (len(places), len(vectors)))

"""A metapath's walk counts, kept as one factor per hop and multiplied out a block at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy.sparse import csr_array, vstack

from hinrec import compute
from hinrec.graph.factored import pattern
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network

ENTRY_BYTES = 12  # a float64 count and an int32 column


@dataclass(frozen=True, eq=False)
class Projection:
    """The matrix of walk counts along a metapath, as the product of its `factors`."""

    factors: tuple[csr_array, ...]

    @property
    def shape(self) -> tuple[int, int]:
        return self.factors[0].shape[0], self.factors[-1].shape[1]

    def rows(self, positions: np.ndarray | slice) -> csr_array:
        """The counts from these start nodes."""
        return reduce(csr_array.__matmul__, self.factors[1:], self.factors[0][positions])

    def entry_bounds(self) -> np.ndarray:
        """For each row, an upper bound on its number of entries after any hop."""
        bound = np.zeros(self.shape[0])
        for hops in range(1, len(self.factors) + 1):
            reach = np.ones(self.factors[hops - 1].shape[1])
            for factor in self.factors[hops - 1 :: -1]:
                reach = np.minimum(pattern(factor) @ reach, self.factors[hops - 1].shape[1])
            bound = np.maximum(bound, reach)
        return bound

    def row_blocks(self, positions: np.ndarray | None = None) -> list[np.ndarray]:
        """Cut start nodes (all by default) into blocks whose counts take bounded memory."""
        positions = np.arange(self.shape[0]) if positions is None else positions
        block = np.cumsum(self.entry_bounds()[positions]) * ENTRY_BYTES // compute.BLOCK_BYTES
        return np.split(positions, np.flatnonzero(np.diff(block)) + 1)

    def blocks(self, positions: np.ndarray | None = None) -> Iterator[tuple[np.ndarray, csr_array]]:
        """Yield start nodes with their counts, a block at a time."""
        blocks = self.row_blocks(positions)
        return zip(blocks, compute.map_blocks(Projection.rows, self, blocks), strict=True)

    def matrix(self, positions: np.ndarray | None = None) -> csr_array:
        """The counts as one matrix, unless that is over the memory budget."""
        bounds = self.entry_bounds() if positions is None else self.entry_bounds()[positions]
        compute.require(2 * ENTRY_BYTES * bounds.sum(), "Holding this projection whole")
        matrix = vstack([counts for _, counts in self.blocks(positions)], format="csr")
        matrix.sort_indices()
        return matrix


def project(network: Network, path: Metapath, weighted: bool = False) -> Projection:
    """Count walks along `path`. Each edge counts once or, if `weighted`, by its weight."""
    return Projection(
        tuple(
            edges.valued("weight") if weighted or edges.query else edges.matrix.astype(np.float64)
            for edges in (network[hop] for hop in path.hops)
        )
    )


def pairs(network: Network, path: Metapath) -> csr_array:
    """The binary float32 matrix of the pairs that `path` joins."""
    if len(path) == 1:
        return network[path.hops[0]].matrix
    counts = project(network, path).matrix()
    return csr_array((np.ones(counts.nnz, np.float32), counts.indices, counts.indptr), counts.shape)

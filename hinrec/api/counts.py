"""A metapath's walk counts or similarities by id: as a stream of tables, or as one matrix."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, vstack

from hinrec import compute, progress
from hinrec.errors import RequestError, check_choice
from hinrec.files import replacing
from hinrec.graph import similarity
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network, Nodes
from hinrec.graph.projection import ENTRY_BYTES, Projection, project
from hinrec.memo import cached_property

MEASURES = ("count", "pathsim", "hetesim", "degree-weighted")
ROWS_PER_FRAME = 500_000
MAX_EXACT_COUNT = 2**53
"""Walks are counted in float64, which holds whole numbers up to here."""
SAMPLED_ROWS = 32
"""How many rows are computed to estimate the size of a whole projection."""
MATRIX_ENTRY_BYTES = 2 * ENTRY_BYTES


@dataclass(frozen=True, eq=False)
class Counts:
    """Walk counts or similarities from each of `sources` (rows) to each of `targets` (columns)."""

    matrix: csr_array
    sources: pd.Index
    targets: pd.Index
    column: str = "count"
    """What frames call the values."""

    @classmethod
    def stacked(cls, blocks: Iterable[Counts], entry_bytes: int) -> Counts:
        """The blocks as one matrix, unless that exceeds the memory budget."""
        kept, entries = [], 0
        for block in blocks:
            entries += block.matrix.nnz
            compute.require(entry_bytes * entries, "Holding even the start of this projection")
            kept.append(block)
        sources = kept[0].sources.append([block.sources for block in kept[1:]])
        matrix = vstack([block.matrix for block in kept], format="csr")
        return replace(kept[0], matrix=matrix, sources=sources)

    def to_frame(self, first: int = 0, last: int | None = None) -> pd.DataFrame:
        """Source, target and value for each pair that has a walk, or for a range of those pairs."""
        entries = np.arange(first, min(last or self.matrix.nnz, self.matrix.nnz))
        rows = np.searchsorted(self.matrix.indptr, entries, side="right") - 1
        return pd.DataFrame(
            {
                "source": self.sources.array.take(rows),
                "target": self.targets.array.take(self._sorted.indices[entries]),
                self.column: self._sorted.data[entries],
            }
        )

    def frames(self) -> Iterator[pd.DataFrame]:
        for first in range(0, max(self.matrix.nnz, 1), ROWS_PER_FRAME):
            yield self.to_frame(first, first + ROWS_PER_FRAME)

    def save(self, path: Path) -> None:
        """Write a file for `scipy.sparse.load_npz`. `numpy.load` finds the ids in it too."""
        parts = {key: getattr(self._sorted, key) for key in ("data", "indices", "indptr", "shape")}
        ids = {key: getattr(self, key).to_numpy(dtype=str) for key in ("sources", "targets")}
        with replacing(path) as file:
            np.savez(file, format=b"csr", _is_array=True, **parts, **ids)

    @cached_property
    def _sorted(self) -> csr_array:
        return self.matrix.tocsc().tocsr()  # in linear time, unlike sort_indices


def multiplied(
    network: Network,
    path: Metapath,
    sources: list[str] | None,
    weighted: bool,
    kept_bytes: int,
    measure: str = "count",
) -> Iterator[Counts]:
    """The sparse engine: a product of sparse matrices, a block of rows at a time.

    A caller that keeps `kept_bytes` of every entry is refused at once if they will not fit.
    """
    check_choice("measure", measure, MEASURES)
    start, end = network.nodes[path.start], network.nodes[path.end]
    projection = project(network, path, weighted)
    positions = chosen(start, sources)
    if kept_bytes and len(positions) > SAMPLED_ROWS:
        entries = _estimated_entries(projection, positions)
        compute.require(kept_bytes * entries, "Holding this projection")
    if measure == "count":
        whole = not weighted and not any((each.data % 1).any() for each in projection.factors)
        return by_id(projection.blocks(positions), start, end, len(positions), whole)
    if measure == "pathsim":
        rescale = similarity.pathsim(projection, path)
        blocks = ((rows, rescale(rows, counts)) for rows, counts in projection.blocks(positions))
    else:
        rescaled = similarity.hetesim if measure == "hetesim" else similarity.degree_weighted
        blocks = (block for block in rescaled(projection).blocks(positions))
    scores = by_id(blocks, start, end, len(positions), whole=False)
    return (replace(each, column="score") for each in scores)


def _estimated_entries(projection: Projection, positions: np.ndarray) -> float:
    """The rows' upper bounds, scaled by how tight those of a sample of rows are."""
    bounds, sample = projection.entry_bounds(), positions[:: len(positions) // SAMPLED_ROWS]
    return bounds[positions].sum() * projection.rows(sample).nnz / max(bounds[sample].sum(), 1)


def chosen(start: Nodes, sources: list[str] | None) -> np.ndarray:
    """The positions of these ids, or (for None) of every node."""
    return np.arange(len(start)) if sources is None else pd.unique(start.locate(sources))


def by_id(
    blocks: Iterable[tuple[np.ndarray, csr_array]], start: Nodes, end: Nodes, rows: int, whole: bool
) -> Iterator[Counts]:
    """Label blocks of rows with their ids. With `whole`, the values become integers."""
    with progress.task("Counting walks", rows) as advance:
        for positions, counts in blocks:
            if whole:
                if counts.data.max(initial=0) >= MAX_EXACT_COUNT:
                    raise RequestError("Those are too many walks to count exactly. Use fewer hops.")
                counts.data = counts.data.astype(np.int64)
            else:
                counts.eliminate_zeros()
            yield Counts(counts, start.ids[positions], end.ids)
            advance(len(positions))

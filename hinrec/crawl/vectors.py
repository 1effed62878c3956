"""Vectors of nodes, such as embeddings: from a column of lists, or from an `.npy` file."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hinrec.crawl.cells import Parsed
from hinrec.crawl.numbers import BLANKS
from hinrec.errors import CrawlError
from hinrec.graph.tables import Rows

VECTOR = pa.list_(pa.float32())
MAX_DIMENSIONS = 65_536
_FLOAT = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"


class VectorStore:
    """The vectors of one property, in a scratch file. Staged rows hold just their numbers here."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._count = 0
        self._dimensions = 0

    def add(self, lists: pa.ListArray) -> Parsed:
        """Store the valid vectors. Return each row's number in the store, and the faults."""
        lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
        if not self._dimensions and lengths.any():
            self._dimensions = int(np.bincount(lengths[lengths > 0]).argmax())
        if self._dimensions > MAX_DIMENSIONS:
            raise CrawlError(f"A vector is longer than the limit of {MAX_DIMENSIONS:,} numbers.")
        faults = {
            row: f"has {lengths[row]} numbers, where other vectors have {self._dimensions}"
            for row in np.flatnonzero((lengths > 0) & (lengths != self._dimensions)).tolist()
        }
        rows = np.flatnonzero((lengths > 0) & (lengths == self._dimensions))
        values = lists.take(rows).flatten().to_numpy(zero_copy_only=False)
        matrix = values.reshape(len(rows), self._dimensions)
        finite = np.isfinite(matrix).all(axis=1)
        faults |= dict.fromkeys(rows[~finite].tolist(), "is not a list of finite numbers")
        with self._path.open("ab") as file:
            matrix[finite].tofile(file)
        numbers = np.full(len(lists), -1)
        numbers[rows[finite]] = self._count + np.arange(finite.sum())
        self._count += int(finite.sum())
        return pa.array(numbers, mask=numbers < 0), faults

    def resolve(self, rows: Rows, name: str) -> Rows:
        """The rows, with the vectors in place of their numbers in the column `name`."""
        position = rows.schema.get_field_index(name)

        def batches() -> Iterator[pa.RecordBatch]:
            for batch in rows.batches():
                yield batch.set_column(position, name, self._take(batch[name]))

        return Rows(rows.schema.set(position, pa.field(name, VECTOR)), rows.count, batches)

    def _take(self, numbers: pa.Array) -> pa.Array:
        if not self._count:
            return pa.nulls(len(numbers), VECTOR)
        stored = np.memmap(self._path, np.float32, "r", shape=(self._count, self._dimensions))
        present = numbers.is_valid().to_numpy(zero_copy_only=False)
        return as_lists(stored[numbers.drop_null().to_numpy()], present)


def as_lists(matrix: np.ndarray, present: np.ndarray) -> pa.ListArray:
    """A list for each row of the matrix, at the places that are `present`, and null elsewhere."""
    offsets = np.r_[0, present.cumsum()] * matrix.shape[1]
    values = np.asarray(matrix, np.float32).ravel()
    return pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), values, mask=pa.array(~present))


def parse_lists(cells: pa.Array) -> pa.ListArray:
    """Lists of floats from text such as `[0.1, 0.2]` or `0.1 0.2`. What is no number gives NaN."""
    blank = pc.is_in(pc.utf8_lower(cells), pa.array([*BLANKS, "[]"])).fill_null(True)
    for mark in '",;|':
        cells = pc.replace_substring(cells, mark, " ")
    parts = pc.ascii_split_whitespace(pc.utf8_trim(cells.fill_null(""), "[]() \n"))
    try:
        values = parts.values.cast(pa.float32())
    except pa.ArrowInvalid:
        numeric = pc.match_substring_regex(parts.values, _FLOAT)
        values = pc.if_else(numeric, parts.values, "nan").cast(pa.float32())
    return pa.ListArray.from_arrays(
        parts.offsets, values, mask=pc.or_kleene(blank, cells.is_null())
    )


def open_matrix(path: Path) -> np.ndarray:
    """An `.npy` file of one vector a row, memory-mapped. Nothing is unpickled."""
    try:
        matrix = np.lib.format.open_memmap(path, "r")
    except (OSError, ValueError, EOFError) as error:
        raise CrawlError(f"{path.name} cannot be read as an .npy file: {error}.") from None
    if matrix.ndim != 2 or matrix.dtype.kind not in "fiub":
        raise CrawlError(
            f"{path.name} must hold a matrix of numbers, with one row for each node. It holds "
            f"{matrix.dtype} in the shape {matrix.shape}."
        )
    return matrix

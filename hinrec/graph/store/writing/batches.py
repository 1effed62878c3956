"""Tables cut into batches of bounded size, and batches as the parameters of a query."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from hinrec.graph.tables import Rows

BATCH_ROWS = 25_000
BATCH_BYTES = 4 << 20
"""Larger transactions load no faster, and need more of the server's heap."""


def batches(rows: Rows) -> Iterator[pa.RecordBatch]:
    for batch in rows.batches():
        size = max(1, min(BATCH_ROWS, BATCH_BYTES * len(batch) // max(batch.nbytes, 1)))
        yield from (batch.slice(start, size) for start in range(0, len(batch), size))


def value_keys(rows: Rows | pa.RecordBatch) -> list[str]:
    """The columns that become properties, besides the ids."""
    ids = ("id",) if "id" in rows.schema.names else ("source", "target")
    return [name for name in rows.schema.names if name not in ids]


def filled_keys(batch: pa.RecordBatch) -> list[str]:
    """Those of `value_keys` that have any value in this batch."""
    return [key for key in value_keys(batch) if batch[key].null_count < len(batch)]


def values(batch: pa.RecordBatch, keys: Sequence[str]) -> list[list[Any]]:
    return [batch[key].to_pylist() for key in keys]


def ends(batch: pa.RecordBatch) -> dict[str, list[Any]]:
    """The distinct sources and targets, and each row's position among them."""
    sources, targets = batch["source"].dictionary_encode(), batch["target"].dictionary_encode()
    return {
        "sources": sources.dictionary.to_pylist(),
        "targets": targets.dictionary.to_pylist(),
        "from": sources.indices.to_numpy().tolist(),
        "to": targets.indices.to_numpy().tolist(),
    }


def rows_by_pair(batch: pa.RecordBatch) -> dict[str, dict[str, int]]:
    """Each row's position, by source and then by target."""
    rows: dict[str, dict[str, int]] = defaultdict(dict)
    for row, (source, target) in enumerate(zip(*values(batch, ["source", "target"]), strict=True)):
        rows[source][target] = row
    return dict(rows)

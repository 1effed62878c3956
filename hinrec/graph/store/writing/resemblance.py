"""Telling a later crawl of a site from a crawl of another site, by a sample of its rows.

Shared ids prove nothing when both crawls number their nodes, as most public data sets do. Shared
names and shared edges do.
"""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from hinrec.cypher import datasets as cypher
from hinrec.cypher.loading import stored_edges
from hinrec.graph.store.connection import Connection
from hinrec.graph.store.ledger import Entry
from hinrec.graph.store.writing.batches import rows_by_pair, value_keys, values
from hinrec.graph.store.writing.datasets import edge_count
from hinrec.graph.tables import Dataset, EdgeTable, NodeTable, Rows

SAMPLE_ROWS = 2000
ENOUGH = 10
"""Fewer disagreements than this may be corrections."""

_RUNNING_NUMBER = re.compile(r"[^\W\d]{0,8}-?\d{1,9}")


@dataclass(frozen=True)
class _NodeOverlap:
    label: str
    numbered: bool
    """The shared ids are running numbers, such as 42 or u42."""
    renamed: bool
    """Most shared ids have another name now."""


@dataclass(frozen=True)
class _EdgeOverlap:
    table: EdgeTable
    repeated: bool
    """Most edges of the smaller side are on the other side too."""
    rerated: bool
    """Most shared pairs have another rating now."""
    larger: bool
    other_values: bool


def difference(
    connection: Connection, entry: Entry, dataset: Dataset, same_folder: bool
) -> str | None:
    """Why the crawl looks like another site than the entry's, or None if it continues it."""
    nodes = [_nodes(connection, table) for table in dataset.nodes if table.label in entry.labels]
    for renamed in (each for each in nodes if each.renamed):
        return f"the same {renamed.label} ids have other names"
    ours, theirs = {table.relation for table in dataset.edges}, set(entry.relations)
    if same_folder and ours & theirs:
        return None
    edges = [_edges(connection, entry, t) for t in dataset.edges if t.relation in theirs]
    unrepeated = [each for each in edges if not each.repeated]
    if edges and not unrepeated:
        return None
    if ours - theirs and theirs - ours:
        return f"it has {min(ours - theirs)} and lacks {min(theirs - ours)}"
    numbered = {each.label for each in nodes if each.numbered}
    for each in unrepeated:
        relation = each.table.relation
        odd = each.rerated or each.other_values or ours - theirs or (theirs - ours and each.larger)
        if (
            odd
            and each.table.rows.count >= ENOUGH
            and numbered & {relation.source, relation.target}
        ):
            return f"both number their nodes but they share few edges of {relation}"
    return None


def _nodes(connection: Connection, table: NodeTable) -> _NodeOverlap:
    sample = {row["id"]: row.get("name") for row in _sample(table.rows).to_pylist()}
    stored = dict(map(tuple, connection.read(cypher.stored_names(table.label), ids=list(sample))))
    numbers = sum(bool(_RUNNING_NUMBER.fullmatch(id)) for id in stored)
    renamed = _mostly_differ([(sample[id], name) for id, name in stored.items()])
    return _NodeOverlap(table.label, 2 * numbers > len(stored), renamed)


def _edges(connection: Connection, entry: Entry, table: EdgeTable) -> _EdgeOverlap:
    relation, keys, sample = table.relation, value_keys(table.rows), _sample(table.rows)
    stored = stored_edges(relation.source, relation.type, relation.target, relation.undirected)
    found = connection.read(cypher.stored_ratings(stored), rows=rows_by_pair(sample))
    ratings = values(sample, ["rating"])[0] if "rating" in keys else [None] * len(sample)
    shared = table.rows.count * len(found) / max(len(sample), 1)
    before = edge_count(connection, entry, relation)
    meant = {"rating", "time"}  # a weight may come or go with a single repeated row
    return _EdgeOverlap(
        table,
        repeated=2 * shared >= min(before, table.rows.count),
        rerated=_mostly_differ([(ratings[row], rating) for row, rating in found]),
        larger=table.rows.count > before,
        other_values=meant & set(keys) != meant & set(entry.relations[relation].properties),
    )


def _mostly_differ(pairs: list[tuple[object, object]]) -> bool:
    differ = [new != old for new, old in pairs if new is not None and old is not None]
    return sum(differ) >= ENOUGH and 2 * sum(differ) > len(differ)


def _sample(rows: Rows) -> pa.RecordBatch:
    random, share = np.random.default_rng(0), SAMPLE_ROWS / max(rows.count, 1)
    kept = [batch.filter(random.random(len(batch)) < share) for batch in rows.batches()]
    return pa.concat_batches([pa.RecordBatch.from_pylist([], rows.schema), *kept])

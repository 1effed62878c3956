"""Putting a model's recommendations into the graph, in place of the same sources' earlier ones."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import neo4j
import numpy as np
import pandas as pd
import pyarrow as pa

from hinrec import progress
from hinrec.cypher import writeback as cypher
from hinrec.errors import GraphError, RequestError
from hinrec.graph.store import ledger
from hinrec.graph.store.connection import Connection
from hinrec.graph.store.writing.batches import batches, ends, values
from hinrec.graph.tables import Rows

EDGES_AT_ONCE = 200_000
"""In one transaction, which the server holds in its heap."""


class End(NamedTuple):
    """The nodes at one end of the recommendations, and the property that holds their ids."""

    label: str
    key: str = "id"


def write_back(
    connection: Connection,
    name: str,
    start: End,
    end: End,
    lists: pd.DataFrame,
    sources: Iterable[str] = (),
) -> int:
    """Replace the lists of the sources in `lists` and in `sources`, and count the new edges.

    A source's old list is deleted in the transaction that writes its new one, so an interruption
    leaves each source with one whole list. Rows whose nodes are not in the graph are skipped.
    """
    if not name.strip():
        raise RequestError("name is empty. Give the recommendations a name.")
    for each in (each for each in (start, end) if not each.key):
        raise RequestError(f"{each.label} nodes have no id. Name one with --id-property and refit.")
    everyone = pd.Index([*lists["source"].unique(), *sources], dtype="str").unique()
    lengths = lists["source"].value_counts().reindex(everyone, fill_value=1)
    groups = [own.index for _, own in lengths.groupby((lengths.cumsum() - 1) // EDGES_AT_ONCE)]
    counts = np.zeros(2, dtype=int)
    with ledger.exclusive(connection):
        loaded = ledger.require_finished(connection).labels
        for group in progress.track(groups, f"Writing {name}"):
            own = lists[lists["source"].isin(group)]
            replace = partial(_replace, name, start, end, loaded, group, own)
            counts += connection.execute(replace, write=True)
    found, written = counts.tolist()
    if groups and not found:
        raise GraphError(
            f"The graph has no {start.label} whose {start.key} is {everyone[0]!r}, so nothing was "
            "written. Point --graph at the graph that the model was fitted on."
        )
    if skipped := len(lists) - written:
        progress.note(f"Skipped {skipped:,} recommendations whose nodes are not in the graph.")
    return written


def _replace(
    name: str,
    start: End,
    end: End,
    loaded: set[str],
    sources: pd.Index,
    lists: pd.DataFrame,
    transaction: neo4j.ManagedTransaction,
) -> tuple[int, int]:
    """Returns how many sources were found, and how many edges were written."""

    def elements(nodes: End, ids: Iterable[str]) -> pd.Series:
        query = cypher.element_ids(*nodes, indexed=nodes.key == "id" and nodes.label in loaded)
        known, found = transaction.run(query, ids=list(ids)).single(strict=True)
        return pd.Series(found, index=known, dtype="str")

    starts, targets = elements(start, sources), elements(end, lists["target"].unique())
    if starts.empty:
        return 0, 0
    marks = {"model": name, "version": transaction.run(cypher.REGISTER, model=name).value()[0]}
    transaction.run(cypher.DELETE_LISTS, sources=starts.tolist(), model=name).consume()
    rows = lists.assign(source=lists["source"].map(starts), target=lists["target"].map(targets))
    table = pa.Table.from_pandas(rows.dropna(subset=["source", "target"]), preserve_index=False)
    for batch in batches(Rows.of(table)):
        made = transaction.run(
            cypher.CREATE, ends(batch) | marks, values=values(batch, cypher.VALUES)
        )
        if made.consume().counters.relationships_created != len(batch):
            raise GraphError("A node was deleted while its lists were being written. Try again.")
    return len(starts), len(table)

"""Reading one relation's edges, with parallel relationships made into one edge."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hinrec import compute, progress
from hinrec.cypher import export as cypher
from hinrec.cypher.patterns import Property
from hinrec.errors import GraphError
from hinrec.graph.network import Value
from hinrec.graph.schema import Hop, Relation
from hinrec.graph.store.reading.catalogue import Catalogue
from hinrec.graph.store.reading.nodes import NODES_AT_ONCE, StoredNodes
from hinrec.graph.tables import provenance_columns
from hinrec.graph.times import unix_seconds

EDGES_AT_ONCE = 250_000
EDGE_BYTES = 120

_BY, _SHARES = pa.list_(pa.large_string()), pa.list_(pa.float64())


def author_label(catalogue: Catalogue, relation: Relation) -> str | None:
    collapsed = catalogue.collapsed.get(relation)
    if collapsed:
        return collapsed.author.end if collapsed.author else None
    return catalogue.loaded.relations.get(relation)


def read_edges(
    catalogue: Catalogue,
    relation: Relation,
    start: StoredNodes,
    end: StoredNodes,
    roles: Collection[Value],
    author_nodes: StoredNodes | None,
) -> pa.Table:
    """A row per pair, as in an `EdgeTable`. With `author_nodes` it has provenance too."""
    values = catalogue.values(relation) if roles else {}
    values = {role: value for role, value in values.items() if role in roles}
    columns = [cypher.number_or_text(value) for value in values.values()]
    if author_nodes is not None:
        author = catalogue.collapsed[relation].author if relation.via else None
        columns += [cypher.author(author)] if author else cypher.STORED_PROVENANCE
    hop = Hop(replace(relation, undirected=False))
    query, chunks = cypher.edges(hop, columns), []
    for serials in _batches(catalogue, hop, start.serials):
        sources, targets, *lists = catalogue.one(query, serials=serials.tolist())
        chunk = {"source": start.positions(sources), "target": end.positions(targets)}
        for role, value in values.items():
            chunk[role] = _numbers(lists.pop(0), role, value, relation)
        if author_nodes is not None:
            chunk |= _provenance(lists, chunk.get("weight"), author_nodes)
        chunks.append(pa.table(chunk).filter(chunk["target"] >= 0))
    table = _one_per_pair(pa.concat_tables(chunks), relation, len(end))
    for place, (name, own) in enumerate([("source", start), ("target", end)]):
        table = table.set_column(place, name, own.ids.take(table[name]))
    return _with_nulls(table)


def _batches(catalogue: Catalogue, hop: Hop, serials: np.ndarray) -> Iterator[np.ndarray]:
    """Start nodes in groups with a bounded number of edges, however uneven their degrees."""
    (total,) = catalogue.one(cypher.most_edges(hop))
    expected = total * len(serials) / max(catalogue.labels[hop.start], 1)
    compute.require(EDGE_BYTES * expected, f"Reading {hop.relation}")
    pages = np.array_split(np.sort(serials), 1 + len(serials) // NODES_AT_ONCE)
    if total <= EDGES_AT_ONCE:
        yield from pages
        return
    with progress.task(f"Reading {hop.relation}", expected) as advance:
        for page in pages:
            found = catalogue.one(cypher.degrees(hop), serials=page.tolist())
            present, degrees = np.array(found, dtype=np.int64)
            cuts = np.flatnonzero(np.diff(np.cumsum(degrees) // EDGES_AT_ONCE)) + 1
            for batch, own in zip(np.split(present, cuts), np.split(degrees, cuts), strict=True):
                yield batch[own > 0]
                advance(own.sum())


def _numbers(column: list, role: Value, value: Property, relation: Relation) -> np.ndarray:
    """Numbers, blanks, and dates where a time is wanted. Anything else is an error."""
    try:
        numbers = np.array(column, dtype=np.float64)
        wrong = np.zeros(len(numbers), dtype=bool)
    except ValueError:
        cells = pd.Series(column, dtype=object).replace(r"^\s*$", np.nan, regex=True)
        parsed = pd.to_numeric(cells, errors="coerce").astype(np.float64)
        if role == "time":
            parsed = parsed.fillna(_dates(cells[parsed.isna()].astype("str")))
        numbers, wrong = parsed.to_numpy(), (parsed.isna() & cells.notna()).to_numpy()
    wrong = wrong | np.isinf(numbers) | ((numbers < 0) & (role == "weight"))
    if wrong.any():
        owner = relation.via[0].end if relation.via else relation.type
        raise GraphError(
            f"The {value.key} of {relation} cannot be a {role}: one is "
            f"{column[wrong.argmax()]!r:.60}. Name the right property with "
            f"--{role}-property {owner}=KEY, or none with --{role}-property {owner}="
        )
    return unix_seconds(numbers) if role == "time" else numbers


def _dates(texts: pd.Series) -> pd.Series:
    zoneless = texts.str.replace(r"\[.*\]$", "", regex=True)  # 12:00+01:00[Europe/Paris]
    moments = pd.to_datetime(zoneless, errors="coerce", utc=True, format="ISO8601")
    return (moments - pd.Timestamp(0, tz="UTC")).dt.total_seconds()


def _provenance(lists: list[list], weight: np.ndarray | None, author_nodes: StoredNodes) -> dict:
    """The columns `by` and `shares`, from the stored lists or from each review's author."""
    more = {}
    if len(lists) == 1:
        authors = author_nodes.positions(lists[0])
        weight = np.ones(len(authors)) if weight is None else np.nan_to_num(weight, nan=1.0)
        rows, more = np.arange(len(authors)), {"weight": weight}
        by, shares = author_nodes.ids.take(pa.array(authors, mask=authors < 0)), pa.array(weight)
    else:
        stored = pa.array(lists[0], _BY)
        rows = pc.list_parent_indices(stored).to_numpy()
        by, shares = stored.flatten(), pa.array(lists[1], _SHARES).flatten()
    known = pc.is_in(by, author_nodes.ids).to_numpy(zero_copy_only=False)
    return more | provenance_columns(
        rows[known], len(lists[0]), by.filter(known), shares.filter(known)
    )


def _one_per_pair(table: pa.Table, relation: Relation, width: int) -> pa.Table:
    """Parallel edges keep their latest rating (the higher, if times tie) and add their weights.

    An undirected pair stored both ways is one edge, with the greater weight.
    """
    ends = table["source"].to_numpy(), table["target"].to_numpy()
    if relation.undirected:
        ends = np.minimum(*ends), np.maximum(*ends)
    codes = ends[0] * width + ends[1]
    if np.diff(np.sort(codes)).all():
        return table
    distinct, pair = np.unique(codes, return_inverse=True)
    merged = {"source": distinct // width, "target": distinct % width}
    dated = [name for name in ("time", "rating") if name in table.column_names]
    if dated:
        rows = pd.DataFrame({"pair": pair, **{name: table[name].to_numpy() for name in dated}})
        latest = rows.sort_values(dated, na_position="first").groupby("pair").last()
        merged |= {name: latest[name].to_numpy() for name in dated}
    weighted = "weight" in table.column_names
    if weighted or not relation.undirected:
        weights = pd.Series(table["weight"].to_numpy() if weighted else np.ones(len(pair)))
        grouped = weights.fillna(1.0).groupby(pair)
        merged["weight"] = (grouped.max() if relation.undirected else grouped.sum()).to_numpy()
    if "by" in table.column_names:
        order = np.argsort(pair, kind="stable")
        by, shares = (table[name].take(order).combine_chunks() for name in ("by", "shares"))
        owners = pair[order][pc.list_parent_indices(by).to_numpy()]
        merged |= provenance_columns(owners, len(distinct), by.flatten(), shares.flatten())
    return pa.table(merged)


def _with_nulls(table: pa.Table) -> pa.Table:
    for place, field in enumerate(table.schema):
        if field.type == pa.float64():
            column = pa.array(table[place].to_numpy(), from_pandas=True)
            table = table.set_column(place, field, column)
    return table

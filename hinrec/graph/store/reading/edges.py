"""Reading one relation's edges, with parallel relationships merged into one edge."""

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
from hinrec.graph.network import Edges, Value
from hinrec.graph.rating_scale import off_scale
from hinrec.graph.repeats import merge_rows
from hinrec.graph.schema import Hop, Relation
from hinrec.graph.store.reading.catalogue import Catalogue
from hinrec.graph.store.reading.nodes import NODES_AT_ONCE, StoredNodes
from hinrec.graph.tables import EdgeIds, provenance_columns
from hinrec.graph.times import unix_seconds

EDGES_AT_ONCE = 250_000
"""Per query, whose result the server holds in its heap."""
EDGE_BYTES = 120
"""The client's peak memory for each edge."""

_TEXTS, _FLOATS = pa.list_(pa.large_string()), pa.list_(pa.float64())


def author_label(catalogue: Catalogue, relation: Relation) -> str | None:
    """The label of the authors in the relation's provenance, if it has any."""
    if collapsed := catalogue.collapsed.get(relation):
        return collapsed.author.end if collapsed.author else None
    return catalogue.loaded.relations.get(relation)


def read_edges(
    catalogue: Catalogue,
    relation: Relation,
    ends: tuple[StoredNodes, StoredNodes],
    roles: Collection[Value],
    authors: StoredNodes | None = None,
    sources: np.ndarray | None = None,
) -> Edges:
    """The edges that leave the start nodes at the positions `sources`, or all of them.

    An edge to a node that was created after `ends` were read is left out.
    """
    start, end = ends
    values = catalogue.values(relation) if roles else {}
    values = {role: value for role, value in values.items() if role in roles}
    columns = [cypher.number_or_text(value) for value in values.values()]
    if repeated := "time" in roles and "times" in catalogue.loaded.edge_properties(relation):
        columns.append(cypher.EARLIER_TIMES)
    if authors is not None:
        author = catalogue.collapsed[relation].author if relation.via else None
        columns += [cypher.author(author)] if author else cypher.STORED_PROVENANCE
    hop = Hop(replace(relation, undirected=False))
    query, chunks = cypher.edges(hop, columns), []
    wanted = start.serials if sources is None else start.serials[sources]
    for serials in _batches(catalogue, hop, wanted):
        starts, targets, *lists = catalogue.one(query, serials=serials.tolist())
        chunk = {"source": start.positions(starts), "target": end.positions(targets)}
        for role, value in values.items():
            chunk |= _numbers(lists.pop(0), role, value, relation)
        if repeated:
            chunk["times"] = pa.array(lists.pop(0), _FLOATS)
        if authors is not None:
            chunk |= _provenance(lists, chunk.get("weight"), authors)
        arrays = {name: pa.array(column, from_pandas=True) for name, column in chunk.items()}
        chunks.append(pa.table(arrays).filter(chunk["target"] >= 0))
    table = _with_seconds(pa.concat_tables(chunks), catalogue.is_as_loaded(relation))
    if "rating" in values and not catalogue.is_as_loaded(relation):
        table = _on_scale(table, relation)
    if _has_parallel_edges(table, relation, len(end)):
        table = merge_rows(table, relation.undirected, ordered=False)
    ids = EdgeIds(*(pa.arange(0, len(each)) for each in (start, end, authors) if each is not None))
    return ids.relation(table, relation.undirected, None if authors is None else authors.label)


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


def _numbers(cells: list, role: Value, value: Property, relation: Relation) -> dict:
    """The role's column, and for times the column `date` too. Other text is an error."""
    dates = np.full(len(cells), np.nan)
    try:
        numbers = np.array(cells, dtype=np.float64)
        wrong = np.zeros(len(numbers), dtype=bool)
    except ValueError:
        given = pd.Series(cells, dtype=object).replace(r"^\s*$", np.nan, regex=True)
        numbers = pd.to_numeric(given, errors="coerce").to_numpy(np.float64)
        if role == "time":
            dates[np.isnan(numbers)] = _dates(given[np.isnan(numbers)].astype("str"))
        wrong = np.isnan(numbers) & np.isnan(dates) & given.notna().to_numpy()
    wrong = wrong | np.isinf(numbers) | ((numbers < 0) & (role == "weight"))
    if wrong.any():
        owner = relation.via[0].end if relation.via else relation.type
        raise GraphError(
            f"The {value.key} of {relation} cannot be a {role}: one is "
            f"{cells[wrong.argmax()]!r:.60}. Name the right property with "
            f"--{role}-property {owner}=KEY, or none with --{role}-property {owner}="
        )
    return {role: numbers, "date": dates} if role == "time" else {role: numbers}


def _dates(texts: pd.Series) -> pd.Series:
    zoneless = texts.str.replace(r"\[.*\]$", "", regex=True)  # 12:00+01:00[Europe/Paris]
    moments = pd.to_datetime(zoneless, errors="coerce", utc=True, format="ISO8601")
    return (moments - pd.Timestamp(0, tz="UTC")).dt.total_seconds()


def _with_seconds(table: pa.Table, as_loaded: bool) -> pa.Table:
    """The columns `time` and `date` as one. Times that hinrec loaded are in seconds already."""
    if "time" not in table.column_names:
        return table
    counted = unix_seconds(table["time"].to_numpy(), 1.0 if as_loaded else None)
    seconds = pc.coalesce(table["date"], pa.array(counted, from_pandas=True))
    return table.drop_columns(["time", "date"]).append_column("time", seconds)


def _on_scale(table: pa.Table, relation: Relation) -> pa.Table:
    """A rating far off the scale, such as 999 among stars, is rejected. Its edge stays."""
    ratings = table["rating"].to_numpy()
    if not (far := off_scale(ratings)).any():
        return table
    progress.note(
        f"Rejected {far.sum():,} ratings of {relation} that are far off the scale, such as "
        f"{ratings[far][0]:g}. Their edges are read as unrated."
    )
    return table.drop_columns("rating").append_column(
        "rating", pa.array(ratings, mask=far | np.isnan(ratings))
    )


def _provenance(lists: list[list], weight: np.ndarray | None, authors: StoredNodes) -> dict:
    """The authors' positions and shares, from each review's author or from the stored lists."""
    if len(lists) == 1:
        by = authors.positions(lists[0])
        weight = np.ones(len(by)) if weight is None else np.nan_to_num(weight, nan=1.0)
        return {"weight": weight, "by": pa.array(by, mask=by < 0)}
    stored, shares = pa.array(lists[0], _TEXTS), pa.array(lists[1], _FLOATS).flatten()
    found = pc.index_in(stored.flatten(), authors.ids)
    rows = pc.list_parent_indices(stored).filter(found.is_valid()).to_numpy()
    return provenance_columns(rows, len(stored), found.drop_null(), shares.filter(found.is_valid()))


def _has_parallel_edges(table: pa.Table, relation: Relation, width: int) -> bool:
    ends = table["source"].to_numpy(), table["target"].to_numpy()
    if relation.undirected:
        ends = np.minimum(*ends), np.maximum(*ends)
    return not np.diff(np.sort(ends[0] * width + ends[1])).all()

"""Several crawls as one network, just as loading them into Neo4j one after another would give."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hinrec.errors import CrawlError
from hinrec.graph.network import Network
from hinrec.graph.schema import Relation
from hinrec.graph.sites import with_bare_ids
from hinrec.graph.tables import (
    Dataset,
    EdgeTable,
    NodeTable,
    Rows,
    build_network,
    provenance_columns,
)


def joint_network(datasets: list[Dataset]) -> Network:
    labels: dict[str, list[Rows]] = defaultdict(list)
    relations: dict[Relation, list[Rows]] = defaultdict(list)
    for dataset in datasets:
        for nodes in dataset.nodes:
            labels[nodes.label].append(nodes.rows)
        for edges in dataset.edges:
            relations[edges.relation].append(edges.rows)
    credited = agreed_meanings(datasets, {})
    network = build_network(
        (NodeTable(label, _joined(rows, ["id"])) for label, rows in labels.items()),
        (
            EdgeTable(relation, _joined(rows, ["source", "target"]), credited[relation])
            for relation, rows in relations.items()
        ),
    )
    sites = [dataset.site for dataset in datasets if dataset.site]
    answering = {label: with_bare_ids(own, sites) for label, own in network.nodes.items()}
    return Network(answering, network.edges)


def agreed_meanings(
    datasets: Iterable[Dataset], earlier: Mapping[Relation, str | None]
) -> dict[Relation, str | None]:
    """The label that each relation's provenance name, in these crawls and in `earlier` ones.

    One relation is read in one way, so crawls that differ on that or on its direction are refused.
    """
    credited = dict(earlier)
    for dataset in datasets:
        for table in dataset.edges:
            known = next((each for each in credited if each == table.relation), table.relation)
            if known.undirected != table.relation.undirected:
                raise CrawlError(
                    f"{dataset.name} has {table.relation}, and an earlier crawl has {known}. "
                    "Make `undirected` agree, or give the relation another type."
                )
            credited[known] = credited.get(known) or table.authors
            if table.authors not in (None, credited[known]):
                raise CrawlError(
                    f"{dataset.name} provenance {known} to {table.authors} nodes, and an earlier "
                    f"crawl to {credited[known]} nodes. Give the relation another type."
                )
    return credited


def _joined(parts: list[Rows], keys: list[str]) -> Rows:
    """A row for each node or pair. Each value is the latest, or else the last, one given."""
    if len(parts) == 1:
        return parts[0]
    try:
        table = pa.concat_tables([rows.read() for rows in parts], promote_options="permissive")
    except pa.ArrowTypeError as error:
        raise CrawlError(
            f"A property is text in one crawl and a number in another ({error}). "
            "List it under `numbers` in every manifest, or in none."
        ) from None
    groups = table.select(keys).to_pandas().groupby(keys, sort=False).ngroup().to_numpy()
    dated = "source" in keys and "time" in table.column_names
    order = _by_time(table["time"].to_pandas(), groups) if dated else np.arange(len(table))
    joined = {
        name: table[name].take(_last(table[name], groups, order)) for name in table.schema.names
    }
    if "source" in keys and "by" in table.column_names:
        joined |= _with_earlier_authors(table, groups)
    return Rows.of(pa.table(joined))


def _by_time(times: pd.Series, groups: np.ndarray) -> np.ndarray:
    """The rows from oldest to latest. One with no time is later than those read before it."""
    latest_so_far = times.fillna(-np.inf).groupby(groups).cummax()
    return np.argsort(times.fillna(latest_so_far).to_numpy(), kind="stable")


def _last(column: pa.ChunkedArray, groups: np.ndarray, order: np.ndarray) -> pa.Array:
    """For each group, the last of the rows in this `order` that has a value, or null."""
    rows = pd.Series(order, dtype="Int64").where(column.is_valid().to_numpy()[order])
    return pa.array(rows.groupby(groups[order]).last())


def _with_earlier_authors(table: pa.Table, pairs: np.ndarray) -> dict[str, pa.Array]:
    """A author's share is replaced, and authors that a pair's last row lacks keep theirs."""
    by, shares = (pc.list_flatten(table[name]).combine_chunks() for name in ("by", "shares"))
    rows = pc.list_parent_indices(table["by"]).to_numpy()
    given = pa.table({"pair": pairs[rows], "row": rows, "by": by, "share": shares}).to_pandas()
    given = given.drop_duplicates(["pair", "by"], keep="last").sort_values("pair")
    last = _last(table["weight"], pairs, np.arange(len(table)))
    earlier = given[~given["row"].isin(last.to_pandas())]
    kept = np.bincount(earlier["pair"], earlier["share"], minlength=len(last))
    kept = np.where(table["by"].take(last).is_valid(), kept, 0.0)
    places = given.index.to_numpy()
    lists = provenance_columns(
        given["pair"].to_numpy(), len(last), by.take(places), shares.take(places)
    )
    return {"weight": pc.add(table["weight"].take(last), kept), **lists}

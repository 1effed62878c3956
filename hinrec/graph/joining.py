"""Several crawls as one network, just as loading them into Neo4j one after another would give."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import reduce

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hinrec.errors import CrawlError
from hinrec.graph.network import Network
from hinrec.graph.repeats import overlay_rows
from hinrec.graph.schema import Relation
from hinrec.graph.sites import with_bare_ids
from hinrec.graph.tables import (
    Dataset,
    EdgeTable,
    NodeTable,
    Rows,
    build_network,
    is_list,
)


def joint_network(datasets: list[Dataset]) -> Network:
    labels: dict[str, list[NodeTable]] = defaultdict(list)
    relations: dict[Relation, list[EdgeTable]] = defaultdict(list)
    for dataset in datasets:
        for nodes in dataset.nodes:
            labels[nodes.label].append(nodes)
        for edges in dataset.edges:
            relations[edges.relation].append(edges)
    author_labels(datasets, {})
    network = build_network(
        (reduce(_joint_nodes, tables) for tables in labels.values()),
        (reduce(_joint_edges, tables) for tables in relations.values()),
    )
    sites = [dataset.site for dataset in datasets if dataset.site]
    aliased = {label: with_bare_ids(own, sites) for label, own in network.nodes.items()}
    return Network(aliased, network.edges)


def author_labels(
    datasets: Iterable[Dataset], earlier: Mapping[Relation, str | None]
) -> dict[Relation, str | None]:
    """The label of each relation's authors, in these crawls and in `earlier` ones.

    Crawls that disagree on it, or on whether the relation is undirected, are refused.
    """
    authors = dict(earlier)
    for dataset in datasets:
        for table in dataset.edges:
            known = next((each for each in authors if each == table.relation), table.relation)
            if known.undirected != table.relation.undirected:
                raise CrawlError(
                    f"{dataset.name} has {table.relation}, and an earlier crawl has {known}. "
                    "Make `undirected` agree, or give the relation another type."
                )
            authors[known] = authors.get(known) or table.authors
            if table.authors not in (None, authors[known]):
                raise CrawlError(
                    f"{dataset.name} says {table.authors} nodes are the authors of {known}, "
                    f"and an earlier crawl says {authors[known]}. Give the relation another type."
                )
    return authors


def _joint_edges(earlier: EdgeTable, later: EdgeTable) -> EdgeTable:
    rows = overlay_rows(earlier.rows.read(), later.rows.read())
    return EdgeTable(later.relation, Rows.of(rows), earlier.authors or later.authors)


def _joint_nodes(earlier: NodeTable, later: NodeTable) -> NodeTable:
    """Each property has the last value that was given for it."""
    try:
        parts = [earlier.rows.read(), later.rows.read()]
        table = pa.concat_tables(parts, promote_options="permissive")
    except pa.ArrowTypeError as error:
        raise CrawlError(
            f"A property is text in one crawl and a number in another ({error}). "
            "List it under `numbers` in every manifest, or in none."
        ) from None
    node, _ = pd.factorize(table["id"].to_pandas())
    rows = pd.Series(range(len(table)), dtype="Int64")
    columns = {
        name: column.take(pa.array(rows.where(column.is_valid().to_numpy()).groupby(node).last()))
        for name, column in zip(table.column_names, table.columns, strict=True)
    }
    for name, column in columns.items():
        if is_list(column.type) and pc.count_distinct(pc.list_value_length(column)).as_py() > 1:
            raise CrawlError(
                f"The vectors {later.label}.{name} differ in length from one crawl to another. "
                "Make them all with one model, or give them different names."
            )
    return NodeTable(later.label, Rows.of(pa.table(columns)), (*earlier.texts, *later.texts))

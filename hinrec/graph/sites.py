"""Ids read `site:id` where crawls name their sites. The bare id works too, if it is clear."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from hinrec.errors import CrawlError
from hinrec.graph.network import Network, Nodes
from hinrec.graph.schema import Relation
from hinrec.graph.tables import Dataset, EdgeTable, NodeTable, Rows, build_network


def joint_network(datasets: list[Dataset]) -> Network:
    """The network that loading these crawls, one after another, would give."""
    labels: dict[str, list[Rows]] = defaultdict(list)
    relations: dict[Relation, list[Rows]] = defaultdict(list)
    credited: dict[Relation, str | None] = {}
    for dataset in datasets:
        for nodes in dataset.nodes:
            labels[nodes.label].append(nodes.rows)
        for edges in dataset.edges:
            relations[edges.relation].append(edges.rows)
            credited[edges.relation] = edges.credited or credited.get(edges.relation)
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


def with_bare_ids(nodes: Nodes, sites: Collection[str]) -> Nodes:
    """Let each node answer to its id without the site, unless that could mean another node."""
    nodes = replace(nodes, sites=tuple(sorted(set(sites))))
    return replace(nodes, aliases=bare_aliases(nodes, nodes.ids))


def bare_aliases(nodes: Nodes, owners: pd.Index) -> dict[str, str]:
    """The bare ids that have one meaning, given the id of whoever owns each node."""
    if not nodes.sites:
        return {}
    meanings = pd.DataFrame({"bare": nodes.bare_ids, "owner": owners}).drop_duplicates()
    clear = meanings[~meanings["bare"].duplicated(keep=False) & ~meanings["bare"].isin(nodes.ids)]
    return dict(zip(clear["bare"].tolist(), clear["owner"].tolist(), strict=True))


def _joined(parts: list[Rows], keys: list[str]) -> Rows:
    """Sites share some nodes, such as words. Each value is the latest, or last, one given."""
    if len(parts) == 1:
        return parts[0]
    try:
        table = pa.concat_tables([rows.read() for rows in parts], promote_options="permissive")
    except pa.ArrowTypeError as error:
        raise CrawlError(
            f"A property is text on one site and a number on another: {error}"
        ) from None
    if "source" in keys and "time" in table.column_names:
        table = table.take(np.argsort(table["time"].fill_null(-np.inf).to_numpy(), kind="stable"))
    places = np.arange(len(table))
    given = {
        name: pa.array(places, mask=table[name].is_null().to_numpy()) for name in table.column_names
    }
    groups = pa.table({**given, **{f"_{key}": table[key] for key in keys}})
    last = groups.group_by([f"_{key}" for key in keys]).aggregate([(name, "max") for name in given])
    return Rows.of(pa.table({name: table[name].take(last[f"{name}_max"]) for name in given}))

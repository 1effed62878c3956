"""Accounts that `SAME_AS` edges join are one person to every model."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from hinrec.cypher.names import LINK
from hinrec.graph.network import Credits, Edges, Network
from hinrec.graph.sites import bare_aliases


def merge_accounts(network: Network) -> Network:
    """Merge linked nodes. A person has the first of their ids and answers to the others."""
    for relation in [r for r in network.edges if r.type == LINK and r.source == r.target]:
        links = network.edges[relation]
        rest = {each: edges for each, edges in network.edges.items() if each != relation}
        network = Network(network.nodes, rest)
        if len(links):
            network = _merged(network, relation.source, _first_accounts(links.matrix))
    return network


def _first_accounts(links: csr_array) -> np.ndarray:
    """For each account, the position of the first account that links lead to."""
    from scipy.sparse.csgraph import connected_components

    _, groups = connected_components(links, directed=False)
    return np.unique(groups, return_index=True)[1][groups]


def _merged(network: Network, label: str, firsts: np.ndarray) -> Network:
    accounts = network.nodes[label]
    kept, positions = np.unique(firsts, return_inverse=True)
    others = firsts != np.arange(len(firsts))
    aliases = dict(zip(accounts.ids[others], accounts.ids[firsts[others]], strict=True))
    aliases |= {alias: aliases.get(id, id) for alias, id in accounts.aliases.items()}
    aliases |= bare_aliases(accounts, accounts.ids[firsts])
    properties = accounts.properties.groupby(positions).first().reset_index(drop=True)
    persons = replace(accounts, ids=accounts.ids[kept], properties=properties, aliases=aliases)
    edges = {
        r: _without_new_loops(each, firsts) if r.source == r.target == label else each
        for r, each in network.edges.items()
    }
    # Following the nodes leaves a person's edges side by side where two accounts shared an end.
    moved = Network(network.nodes, edges).with_nodes(persons, positions)
    return Network(moved.nodes, {r: _distinct(edges) for r, edges in moved.edges.items()})


def _without_new_loops(edges: Edges, firsts: np.ndarray) -> Edges:
    """Someone whose accounts follow each other is not their own friend."""
    apart = firsts[edges.sources] != firsts[edges.targets]
    return edges.keep(apart | (edges.sources == edges.targets))


def _distinct(edges: Edges) -> Edges:
    """One edge per pair: the latest rating (the higher, if times tie), and the weights added."""
    starts = np.r_[True, (np.diff(edges.sources) != 0) | (np.diff(edges.targets) != 0)]
    if starts.all():
        return edges
    pair = np.cumsum(starts) - 1
    table = pd.DataFrame({"pair": pair, **edges.values})
    order = [name for name in ("pair", "time", "rating") if name in table]
    latest = table.sort_values(order, na_position="first").groupby("pair").last()
    values = {name: latest[name].to_numpy() for name in edges.values}
    if edges.weight is not None:
        values["weight"] = np.bincount(pair, edges.valued("weight").data)
    adding = csr_array((np.ones(len(pair)), (pair, np.arange(len(pair)))))
    credits = edges.credits and Credits(edges.credits.label, adding @ edges.credits.shares)
    shape = edges.matrix.shape
    merged = Edges.of(edges.sources[starts], edges.targets[starts], shape, credits, **values)
    return replace(merged, query=edges.query, recount=edges.recount)

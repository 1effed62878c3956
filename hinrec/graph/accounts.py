"""Accounts that `SAME_AS` edges join are one person to every model."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array
lazy from scipy.sparse.csgraph import connected_components

from hinrec.graph.network import Edges, Network
from hinrec.graph.repeats import merge_duplicates
from hinrec.graph.schema import LINK
from hinrec.graph.sites import bare_aliases


def merge_accounts(network: Network) -> Network:
    """Merge linked nodes. A person has the first of their ids and the others as aliases."""
    for relation in [r for r in network.edges if r.type == LINK and r.source == r.target]:
        links = network.edges[relation]
        rest = {each: edges for each, edges in network.edges.items() if each != relation}
        network = Network(network.nodes, rest)
        if len(links):
            network = _merged(network, relation.source, _first_accounts(links.matrix))
    return network


def _first_accounts(links: csr_array) -> np.ndarray:
    """For each account, the position of the first account that links lead to."""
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
    vectors = {name: _first_vectors(rows, positions) for name, rows in accounts.vectors.items()}
    persons = replace(accounts.take(kept), properties=properties, aliases=aliases, vectors=vectors)
    edges = {
        r: _without_new_loops(each, firsts) if r.source == r.target == label else each
        for r, each in network.edges.items()
    }
    # Following the nodes leaves a person's edges side by side where two accounts shared an end.
    moved = Network(network.nodes, edges).with_nodes(persons, positions)
    return Network(
        moved.nodes, {r: merge_duplicates(edges, ordered=False) for r, edges in moved.edges.items()}
    )


def _first_vectors(vectors: np.ndarray, persons: np.ndarray) -> np.ndarray:
    """For each person, the vector of their first account that has one."""
    order = np.lexsort((~vectors.any(axis=1), persons))
    return vectors[order[np.unique(persons[order], return_index=True)[1]]]


def _without_new_loops(edges: Edges, firsts: np.ndarray) -> Edges:
    """Someone whose accounts follow each other is not their own friend."""
    apart = firsts[edges.sources] != firsts[edges.targets]
    return edges.keep(apart | (edges.sources == edges.targets))

"""Taking pairs out of a network so that nothing that came from them is left."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from hinrec.errors import GraphError
from hinrec.graph.network import Edges, Network, Provenance
from hinrec.graph.schema import Hop, Relation

type QueryRunner = Callable[[Network, Relation, Relation, np.ndarray, np.ndarray], Edges]
"""Given (network, relation, held, sources, targets): the edges of a relation that a user's Cypher
made, computed again as if these pairs of `held` were gone."""

query_runner: ContextVar[QueryRunner | None] = ContextVar("query_runner", default=None)
"""Set by `Graph.resolve` until that graph is closed, since only Neo4j can run a query."""


def without(network: Network, hop: Hop, sources: np.ndarray, targets: np.ndarray) -> Network:
    """The network as if these pairs of `hop` had never met.

    They leave every relation between the two labels, and the words and tags credited to them go
    too. Nodes of the hop's two labels keep their positions.
    """
    if hop.backward:
        sources, targets = targets, sources
    held = hop.relation
    shape = network.edges[held].matrix.shape
    gone = csr_array((np.ones(len(sources), dtype=bool), (sources, targets)), shape=shape)
    if held.undirected:
        gone = gone + gone.T

    def masked(relation: Relation, edges: Edges) -> Edges:
        if edges.query and relation != held:
            if (run := query_runner.get()) is None:
                raise GraphError(
                    "Validation must run your Cypher query again without the held-out pairs. "
                    "Keep the graph open while fitting, leave out --scheduler, or use a metapath."
                )
            return run(network, relation, held, sources, targets)
        ends = (relation.source, edges.sources), (relation.target, edges.targets)
        hit = _among(gone, held, *ends, either_way=relation.undirected)
        if hit.any():
            edges = edges.keep(~hit)
        return _uncredited(relation, edges, gone, held) if edges.provenance else edges

    edges = {relation: masked(relation, each) for relation, each in network.edges.items()}
    return _without_orphans(network, Network(network.nodes, edges), held)


def _among(
    gone: csr_array,
    held: Relation,
    first: tuple[str, np.ndarray],
    second: tuple[str, np.ndarray],
    either_way: bool,
) -> np.ndarray:
    """Which pairs of nodes, given as two (label, positions) columns, are held out."""
    hit = np.zeros(len(first[1]), dtype=bool)
    both = either_way or held.source != held.target
    for (start, rows), (end, columns) in [(first, second), (second, first)][: 1 + both]:
        if (start, end) == (held.source, held.target) and len(rows):
            hit |= gone[rows.copy(), columns.copy()]  # SciPy fails on arrays that were unpickled
    return hit


def _uncredited(relation: Relation, edges: Edges, gone: csr_array, held: Relation) -> Edges:
    assert edges.provenance
    shares = edges.provenance.shares.tocoo()
    author = edges.provenance.label, shares.col
    hit = _among(gone, held, author, (relation.source, edges.sources[shares.row]), True)
    hit |= _among(gone, held, author, (relation.target, edges.targets[shares.row]), True)
    if not hit.any():
        return edges
    lost = np.bincount(shares.row[hit], shares.data[hit], minlength=len(edges))
    weight = edges.valued("weight").data - lost
    left = csr_array((shares.data[~hit], (shares.row[~hit], shares.col[~hit])), shape=shares.shape)
    edges = replace(edges, weight=weight, provenance=Provenance(edges.provenance.label, left))
    return edges.keep((lost == 0) | (weight > 1e-9))


def _without_orphans(before: Network, after: Network, held: Relation) -> Network:
    """Drop the words and tags that only the held-out pairs had brought in."""
    credited = [relation for relation, edges in before.edges.items() if edges.provenance]
    labels = {label for relation in credited for label in (relation.source, relation.target)}
    for label in sorted(labels - {held.source, held.target}):
        kept = _linked(after, label) | ~_linked(before, label)
        if not kept.all():
            after = after.keep_nodes(label, kept)
    return after


def _linked(network: Network, label: str) -> np.ndarray:
    linked = np.zeros(len(network.nodes[label]), dtype=bool)
    for hop in network.schema.hops(label):
        linked[network[hop].sources] = True
    return linked

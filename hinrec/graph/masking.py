"""Taking pairs out of a network so that nothing that came from them is left."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from hinrec.errors import GraphError
from hinrec.graph.network import Edges, Network, Provenance, Repeats
from hinrec.graph.schema import Hop, Relation

type QueryRunner = Callable[[Network, Relation, Relation, np.ndarray, np.ndarray], Edges]
"""Given (network, relation, held, sources, targets): the edges of a relation that a user's Cypher
made, computed again as if these pairs of `held` were gone."""

query_runner: ContextVar[QueryRunner | None] = ContextVar("query_runner", default=None)
"""Set by `Graph.resolve` until that graph is closed, since only Neo4j can run a query."""

PENDING_SHARE = 0.1
"""Undated events stay only if this share of their relation's pairs are not pairs of the target.
If not, the relation follows from the target, as reviews follow from ratings, and gives it away."""


def without(
    network: Network,
    hop: Hop,
    sources: np.ndarray,
    targets: np.ndarray,
    keep_undated: bool = False,
) -> Network:
    """The network as it would be had these pairs of `hop` not happened.

    They leave every relation between the two labels, with the words and tags that came from them.
    But what led up to a pair stays, such as the cart before a purchase: the events that are earlier
    and, if `keep_undated`, those whose order is unknown. Nodes of the two labels keep their places.
    """
    if hop.backward:
        sources, targets = targets, sources
    held, own = hop.relation, network.edges[hop.relation]
    gone = csr_array((np.ones(len(sources), dtype=bool), (sources, targets)), own.matrix.shape)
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
        hit = _values_at(gone, held, *ends, either_way=relation.undirected)
        if relation == held and hit.any():
            edges = edges.keep(~hit)
        elif hit.any():
            times = _values_at(own.valued("time", np.nan), held, *ends, relation.undirected)
            undated = np.isnan(times + edges.valued("time", np.nan).data)
            pending = np.mean(_values_at(own.matrix, held, *ends, relation.undirected) == 0)
            times[undated] = np.inf if keep_undated and pending >= PENDING_SHARE else -np.inf
            edges = before(edges, np.where(hit, times, np.inf))
        return _without_shares(relation, edges, gone, held) if edges.provenance else edges

    edges = {relation: masked(relation, each) for relation, each in network.edges.items()}
    return _without_orphans(network, Network(network.nodes, edges), held)


def before(edges: Edges, limits: np.ndarray | float) -> Edges:
    """Only the events earlier than each entry's limit. One with no time is the earliest.

    A pair whose latest events go keeps its earlier ones, with their share of its weight.
    """
    limits = np.broadcast_to(limits, len(edges))
    late = edges.valued("time", blank=-1e300).data >= limits
    if not late.any():
        return edges
    if not edges.repeats or edges.time is None:
        return edges.keep(~late)
    entries, times = edges.repeats.entries, edges.repeats.times
    early = np.nan_to_num(times, nan=-1e300) < limits[entries]
    left = np.bincount(entries[early], minlength=len(edges))
    share = np.where(late, left / (1 + np.bincount(entries, minlength=len(edges))), 1)
    entries, times = entries[early], times[early]
    latest = late[entries] & (np.diff(entries, append=-1) != 0)
    time = edges.time.copy()
    time[entries[latest]] = times[latest]
    return replace(
        edges,
        time=time,
        rating=None if edges.rating is None else np.where(late, np.nan, edges.rating),
        weight=None if edges.weight is None else edges.weight * share,
        repeats=Repeats.of(entries[~latest], times[~latest]),
    ).keep(share > 0)


def _values_at(
    matrix: csr_array,
    held: Relation,
    first: tuple[str, np.ndarray],
    second: tuple[str, np.ndarray],
    either_way: bool,
) -> np.ndarray:
    """The entries of a matrix of `held` for pairs given as two (label, positions) columns."""
    found = np.zeros(len(first[1]), dtype=matrix.dtype)
    both = either_way or held.source != held.target
    for (start, rows), (end, columns) in [(first, second), (second, first)][: 1 + both]:
        if (start, end) == (held.source, held.target) and len(rows):
            own = matrix[rows.copy(), columns.copy()]  # SciPy fails on arrays that were unpickled
            found = np.where(found == 0, own, found)
    return found


def _without_shares(relation: Relation, edges: Edges, gone: csr_array, held: Relation) -> Edges:
    """The edges less what their authors contributed through the held-out pairs."""
    assert edges.provenance
    shares = edges.provenance.shares.tocoo()
    author = edges.provenance.label, shares.col
    hit = _values_at(gone, held, author, (relation.source, edges.sources[shares.row]), True)
    hit |= _values_at(gone, held, author, (relation.target, edges.targets[shares.row]), True)
    if not hit.any():
        return edges
    lost = np.bincount(shares.row[hit], shares.data[hit], minlength=len(edges))
    weight = edges.valued("weight").data - lost
    left = csr_array((shares.data[~hit], (shares.row[~hit], shares.col[~hit])), shape=shares.shape)
    edges = replace(edges, weight=weight, provenance=Provenance(edges.provenance.label, left))
    return edges.keep((lost == 0) | (weight > 1e-9))


def _without_orphans(before: Network, after: Network, held: Relation) -> Network:
    """Drop the words and tags that only the held-out pairs had brought in."""
    authored = [relation for relation, edges in before.edges.items() if edges.provenance]
    labels = {label for relation in authored for label in (relation.source, relation.target)}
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

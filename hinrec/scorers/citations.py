"""The walks that join a source to a target, put in words for `explain`."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from hinrec.graph.metapath import Metapath
from hinrec.model.evidence import listing
from hinrec.model.explanation import Node, Walk
from hinrec.model.objective import rating_bounds
from hinrec.model.queries import Queries
from hinrec.model.training import Training
from hinrec.model.walks import arrival, likeliest, onward, reach

SHOWN = 3
"""The walks cited per component."""

type Citation = tuple[str, tuple[Walk, ...]]


class Pair:
    """The one source of a query, and a target. Whatever the objective, no low rating is in it."""

    def __init__(self, query: Queries, target: int) -> None:
        self.query, self.target = query.shared(_without_low_ratings), target

    @property
    def training(self) -> Training:
        """With the query's own edges in its network."""
        return self.query.in_network()[0]

    @property
    def source(self) -> int:
        return int(self.query.in_network()[1][0])

    @property
    def source_name(self) -> str:
        return self.training.network.nodes[self.training.target.start].names[self.source]

    def column(self, matrix: csr_array) -> np.ndarray:
        """The target's column of a matrix."""
        return matrix[:, [self.target]].toarray()[:, 0]


def through_history(pair: Pair, link: Metapath, strengths: np.ndarray | None = None) -> Citation:
    """The source's own targets that `link` joins to this one, the strongest first."""
    own, walks = _pivots(pair, pair.training.target, link, strengths)
    if not walks:
        return "", ()
    owner = walks[0].nodes[0].name
    ties = _ties(link, [walk.nodes[len(pair.training.target) :] for walk in walks])
    return f"{owner} has {own}, linked to it {ties}", walks


def through_peers(pair: Pair, link: Metapath, strengths: np.ndarray | None = None) -> Citation:
    """The sources that have the target and that `link` joins this source to."""
    peers, walks = _pivots(pair, link, pair.training.target, strengths)
    if not walks:
        return "", ()
    ties = _ties(link, [walk.nodes[: len(link) + 1] for walk in walks])
    return f"It is in the history of {peers}, linked to {walks[0].nodes[0].name} {ties}", walks


def through_shared(pair: Pair, own: Metapath, its: Metapath) -> Citation:
    """The nodes that both ends of the pair lead to."""
    shared, walks = _pivots(pair, own, its.reversed)
    if not walks:
        return "", ()
    name = walks[0].nodes[0].name
    if len(own) == len(its) == 1:
        return f"It shares {own.end} {shared} with {name}", walks
    firsts = list(dict.fromkeys(walk.nodes[1].name for walk in walks))
    way = f" through {own.hops[0].end} {listing(firsts)}" * (len(own) > 1)
    return f"It is linked to {own.end} {shared}, which {name} reaches{way}", walks


def along(pair: Pair, path: Metapath) -> Citation:
    """Walks along a path from the source to the target, told in whichever way fits it."""
    size, hops = len(pair.training.target), path.hops
    if len(path) == 1:
        network = pair.training.network
        nodes = likeliest(network, path, reach(network, path, pair.source), pair.target)
        walks = (Walk(path, nodes),) if nodes else ()
        return f"{hops[0].relation.type} joins them directly" * len(walks), walks
    if len(path) > size and hops[-size:] == pair.training.target.hops:
        return through_peers(pair, Metapath(hops[:-size]))
    if len(path) > size and hops[:size] == pair.training.target.hops:
        return through_history(pair, Metapath(hops[size:]))
    return through_shared(pair, Metapath(hops[:-1]), Metapath(hops[-1:]).reversed)


def _pivots(
    pair: Pair,
    first: Metapath,
    second: Metapath,
    strengths: np.ndarray | None = None,
) -> tuple[str, tuple[Walk, ...]]:
    """Where `first` from the source meets `second` to the target: the names there, and walks."""
    network, source, target = pair.training.network, pair.source, pair.target
    ahead, behind = reach(network, first, source), arrival(network, second, target)
    flow = ahead[-1] * behind[0]
    if strengths is not None:
        flow = (flow > 0) * np.pad(strengths, (0, len(flow) - len(strengths)))
    for label, end in (first.start, source), (second.end, target):
        if label == first.end:
            flow[end] = 0
    pivots = np.flatnonzero(flow > 0)
    sizes = np.round(np.log(flow[pivots]), 4)  # equal up to rounding error
    shown = pivots[np.lexsort((-_closeness(pair, first.end, pivots), -sizes))[:SHOWN]]
    walks = tuple(
        Walk(
            first + second,
            likeliest(network, first, ahead, pivot) + onward(network, second, behind, pivot),
        )
        for pivot in shown
    )
    return listing(list(network.nodes[first.end].names[shown]), len(pivots)), walks


def _closeness(pair: Pair, label: str, pivots: np.ndarray) -> np.ndarray:
    """To break ties: how alike each pivot's history is to that of the pair's end of its label."""
    training, target = pair.training, pair.training.target
    if label not in (target.start, target.end):
        return np.zeros(len(pivots))
    step, end = (target.reversed, pair.target) if label == target.end else (target, pair.source)
    links = training.links(step)
    return links[pivots] @ links[[end]].toarray()[0] / np.sqrt(np.diff(links.indptr)[pivots] + 1)


def _without_low_ratings(query: Queries) -> Queries:
    stricter = query.training.shared(_with_dislikes)
    return replace(query, training=stricter) if stricter else query


def _with_dislikes(training: Training) -> Training | None:
    low, _ = rating_bounds(training.network[training.target.hops[0]].rating)
    return replace(training, disliked_below=low) if low > training.disliked_below else None


def _ties(link: Metapath, stretches: list[tuple[Node, ...]]) -> str:
    """What joins the two ends of `link`: the nodes half way, or else its relations."""
    if len(link) % 2:
        return "by " + listing(list(dict.fromkeys(hop.relation.type for hop in link.hops)))
    middles = list(dict.fromkeys(nodes[len(link) // 2] for nodes in stretches))
    return f"through {middles[0].label} {listing([node.name for node in middles])}"

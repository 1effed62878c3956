"""The walks that join a pair, put in words."""

import numpy as np

from hinrec.components.base import Reason, Task
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.model.explanation import Node, Walk
from hinrec.model.walks import likeliest, reach

SHOWN = 3


def through_history(
    task: Task, source: int, target: int, link: Metapath, strengths: np.ndarray | None = None
) -> Reason:
    """The source's own targets that `link` joins to this one, the strongest first."""
    own, walks = _pivots(task.network, task.target, link, source, target, strengths)
    if not walks:
        return "", ()
    owner = walks[0].nodes[0].name
    ties = _ties(link, [walk.nodes[len(task.target) :] for walk in walks])
    return f"{owner} has {own}, linked to it {ties}", walks


def through_peers(
    task: Task, source: int, target: int, link: Metapath, strengths: np.ndarray | None = None
) -> Reason:
    """The sources that have the target and that `link` joins this source to."""
    peers, walks = _pivots(task.network, link, task.target, source, target, strengths)
    if not walks:
        return "", ()
    ties = _ties(link, [walk.nodes[: len(link) + 1] for walk in walks])
    return f"It is in the history of {peers}, linked to {walks[0].nodes[0].name} {ties}", walks


def through_shared(task: Task, source: int, target: int, own: Metapath, its: Metapath) -> Reason:
    """The nodes that both ends of the pair lead to."""
    shared, walks = _pivots(task.network, own, its.reversed, source, target)
    if not walks:
        return "", ()
    name = walks[0].nodes[0].name
    if len(own) == len(its) == 1:
        return f"It shares {own.end} {shared} with {name}", walks
    firsts = list(dict.fromkeys(walk.nodes[1].name for walk in walks))
    way = f" through {own.hops[0].end} {listing(firsts)}" * (len(own) > 1)
    return f"It is linked to {own.end} {shared}, which {name} reaches{way}", walks


def along(task: Task, source: int, target: int, path: Metapath) -> Reason:
    """Walks along a path from the source to the target, told in whichever way fits it."""
    size, hops = len(task.target), path.hops
    if len(path) == 1:
        nodes = likeliest(task.network, path, reach(task.network, path, source), target)
        walks = (Walk(path, nodes),) if nodes else ()
        return f"{hops[0].relation.type} joins them directly" * len(walks), walks
    if len(path) > size and hops[-size:] == task.target.hops:
        return through_peers(task, source, target, Metapath(hops[:-size]))
    if len(path) > size and hops[:size] == task.target.hops:
        return through_history(task, source, target, Metapath(hops[size:]))
    return through_shared(task, source, target, Metapath(hops[:-1]), Metapath(hops[-1:]).reversed)


def _pivots(
    network: Network,
    first: Metapath,
    second: Metapath,
    source: int,
    target: int,
    strengths: np.ndarray | None = None,
) -> tuple[str, tuple[Walk, ...]]:
    """The nodes where `first` from the source meets `second` to the target: names, and walks."""
    ahead, behind = reach(network, first, source), reach(network, second.reversed, target)
    flow = ahead[-1] * behind[-1]
    if strengths is not None:
        flow = (flow > 0) * strengths
    for label, end in (first.start, source), (second.end, target):
        if label == first.end:
            flow[end] = 0
    pivots = np.flatnonzero(flow > 0)
    shown = pivots[np.argsort(-flow[pivots], kind="stable")[:SHOWN]]
    walks = tuple(
        Walk(
            first + second,
            likeliest(network, first, ahead, pivot)
            + likeliest(network, second.reversed, behind, pivot)[-2::-1],
        )
        for pivot in shown
    )
    return listing(list(network.nodes[first.end].names[shown]), len(pivots)), walks


def listing(names: list[str], count: int = 0) -> str:
    """`a, b and c`, or `a, b and 4 more`."""
    *others, last = (
        [*names, f"{count - len(names):,} more"] if count > len(names) else names or [""]
    )
    return f"{', '.join(others)} and {last}" if others else last


def _ties(link: Metapath, stretches: list[tuple[Node, ...]]) -> str:
    """What joins the two ends of `link`: the nodes half way, or else its relations."""
    if len(link) % 2:
        return "by " + listing(list(dict.fromkeys(hop.relation.type for hop in link.hops)))
    middles = list(dict.fromkeys(nodes[len(link) // 2] for nodes in stretches))
    return f"through {middles[0].label} {listing([node.name for node in middles])}"

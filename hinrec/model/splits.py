"""Holding out part of a target. The same seed gives the same split, whatever the input's order.

A target of several hops is split on its first: the test pairs are those it then no longer joins.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from hinrec.errors import RequestError
from hinrec.graph.masking import before, without
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.graph.projection import pairs


@dataclass(frozen=True, eq=False)
class Split:
    train: Network
    sources: np.ndarray
    """With `targets`, the held-out pairs, as positions that hold in `train` too."""
    targets: np.ndarray
    ratings: np.ndarray | None
    """NaN where a pair has none."""


def hold_out(
    network: Network, target: Metapath, held: np.ndarray, keep_undated: bool = False
) -> Split:
    """Hold out the entries of the target's first hop that the mask `held` marks."""
    hop = target.hops[0]
    edges = network[hop]
    train = without(network, hop, edges.sources[held], edges.targets[held], keep_undated)
    if len(target) > 1:
        lost = (pairs(network, target) > pairs(train, target)).tocoo()
        return Split(train, lost.row, lost.col, None)
    if hop.relation.undirected:
        held = held | held[_mirrors(network, target)]
    ratings = None if edges.rating is None else edges.rating[held]
    return Split(train, edges.sources[held], edges.targets[held], ratings)


def partitions(network: Network, target: Metapath, count: int, seed: int = 0) -> np.ndarray:
    """For each entry of the target's first hop, one of `count` random parts of equal size."""
    return (_random_ranks(network, target, seed) * count).astype(np.int64)


def at_random(network: Network, target: Metapath, share: float = 0.2, seed: int = 0) -> Split:
    """Hold out a random `share` of all pairs."""
    return hold_out(network, target, _random_ranks(network, target, seed) < _checked(share))


def per_source(network: Network, target: Metapath, share: float = 0.2, seed: int = 0) -> Split:
    """Hold out a random `share` of each source's pairs, rounded, leaving it at least one."""
    places, degrees = _places(network, target, _random_ranks(network, target, seed))
    quota = np.minimum(np.floor(degrees * _checked(share) + 0.5), degrees - 1)
    return hold_out(network, target, places < quota)


def leave_last_out(
    network: Network, target: Metapath, repeats: bool = False, keep_undated: bool = False
) -> Split:
    """Hold out the latest pair of each source that has two or more, with all that it did later.

    With `repeats`, the pair's earlier events stay in training.
    """
    times, edges = _times(network, target), network[target.hops[0]]
    places, degrees = _places(network, target, -times)
    held = (places == 0) & (degrees > 1) & np.isfinite(times)
    limits = np.full(edges.matrix.shape[0], np.inf)
    limits[edges.sources[held]] = times[held]
    split = _with_repeats(
        hold_out(network, target, held, keep_undated), network, target, limits, repeats
    )
    past = dict(split.train.edges)
    for relation, own in past.items():
        if (
            relation != target.hops[0].relation
            and relation.source == target.start != relation.target
        ):
            past[relation] = before(own, np.nextafter(limits, np.inf)[own.sources])
    return replace(split, train=Network(split.train.nodes, past))


def by_time(
    network: Network,
    target: Metapath,
    share: float = 0.2,
    repeats: bool = False,
    keep_undated: bool = False,
) -> Split:
    """Hold out the latest `share` of all pairs. Pairs of one moment stay on one side.

    Later edges of the other relations leave training too. With `repeats`, a pair's earlier events
    stay in training.
    """
    times = _times(network, target)
    cut = np.quantile(times[np.isfinite(times)], 1 - _checked(share), method="lower")
    limit, split = np.nextafter(cut, np.inf), hold_out(network, target, times > cut, keep_undated)
    limits = np.full(len(network.nodes[target.start]), limit)
    split = _with_repeats(split, network, target, limits, repeats)
    past = {relation: before(edges, limit) for relation, edges in split.train.edges.items()}
    return replace(split, train=Network(split.train.nodes, past))


def _with_repeats(
    split: Split, network: Network, target: Metapath, limits: np.ndarray, repeats: bool
) -> Split:
    """The split in which each source keeps its events before its limit, if `repeats`."""
    hop = target.hops[0]
    if not repeats:
        return split
    edges = network.edges[hop.relation]
    past = before(edges, limits[edges.targets if hop.backward else edges.sources])
    return replace(
        split, train=Network(split.train.nodes, {**split.train.edges, hop.relation: past})
    )


def _random_ranks(network: Network, target: Metapath, seed: int) -> np.ndarray:
    """Evenly spaced numbers in [0, 1), shuffled, and equal for both directions of a friendship."""
    entries = np.arange(len(network[target.hops[0]]))
    if target.hops[0].relation.undirected:
        entries = pd.factorize(np.minimum(entries, _mirrors(network, target)))[0]
    count = entries.max(initial=-1) + 1
    return np.random.default_rng(seed).permutation(count)[entries] / max(count, 1)


def _mirrors(network: Network, target: Metapath) -> np.ndarray:
    """For each entry of an undirected first hop, the entry in the other direction."""
    return np.argsort(network[target.hops[0]].targets, kind="stable")


def _places(network: Network, target: Metapath, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each entry's place among its source's when sorted by `keys`, and that source's degree."""
    edges = network[target.hops[0]]
    starts = edges.matrix.indptr
    places = np.empty(len(edges), dtype=np.int64)
    places[np.lexsort((keys, edges.sources))] = np.arange(len(edges)) - starts[edges.sources]
    return places, np.diff(starts)[edges.sources]


def _times(network: Network, target: Metapath) -> np.ndarray:
    hop = target.hops[0]
    if (times := network[hop].time) is None or not np.isfinite(times).any():
        raise RequestError(f"{hop.relation} has no times. Choose a random split.")
    return network[hop].valued("time", blank=-np.inf).data


def _checked(share: float) -> float:
    if not 0 < share < 1:
        raise RequestError(f"The share to hold out must lie between 0 and 1, not {share}.")
    return share

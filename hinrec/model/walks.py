"""Random walks along a metapath, to find the strongest walks that an explanation can cite.

A walk prefers edges that are rated or weighted highly, and never takes a low rating.
"""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from scipy.sparse import csr_array

from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Edges, Network
from hinrec.linalg.matrices import inverse
from hinrec.memo import memoised
from hinrec.model.explanation import Node
from hinrec.model.objective import rating_bounds

_known: WeakKeyDictionary[Edges, csr_array] = WeakKeyDictionary()


def reach(network: Network, path: Metapath, start: int) -> list[np.ndarray]:
    """The chance that a walk from `start` is at each node, after each number of hops."""
    chances = [_only(len(network.nodes[path.start]), start)]
    for hop in path.hops:
        here = np.flatnonzero(chances[-1])
        chances.append(chances[-1][here] @ transitions(network[hop])[here])
    return chances


def arrival(network: Network, path: Metapath, end: int) -> list[np.ndarray]:
    """The chance that a walk goes on to `end` from each node, after each number of hops."""
    chances = [_only(len(network.nodes[path.end]), end)]
    for hop in path.hops[::-1]:
        chances.append(transitions(network[hop]) @ chances[-1])
    return chances[::-1]


def likeliest(
    network: Network, path: Metapath, chances: list[np.ndarray], end: int
) -> tuple[Node, ...]:
    """Given `reach`, trace the likeliest walk back from `end`, or none if it was not reached."""
    if chances[-1][end] <= 0:
        return ()
    nodes = [Node.at(network, path.end, end)]
    for hop, before in zip(path.hops[::-1], chances[-2::-1], strict=True):
        back = network[hop.reversed].matrix
        choices = back.indices[back.indptr[end] : back.indptr[end + 1]]
        steps = transitions(network[hop])[choices, np.full(len(choices), end)]
        end = choices[np.argmax(before[choices] * steps)]
        nodes.append(Node.at(network, hop.start, end))
    return tuple(nodes[::-1])


def onward(
    network: Network, path: Metapath, chances: list[np.ndarray], start: int
) -> tuple[Node, ...]:
    """Given `arrival`, the nodes after `start` on the likeliest walk from it."""
    nodes = []
    for hop, after in zip(path.hops, chances[1:], strict=True):
        steps = transitions(network[hop])
        row = slice(steps.indptr[start], steps.indptr[start + 1])
        choices = steps.indices[row]
        start = choices[np.argmax(steps.data[row] * after[choices])]
        nodes.append(Node.at(network, hop.end, start))
    return tuple(nodes)


def transitions(edges: Edges) -> csr_array:
    """The chance of taking each edge from its start. It is kept as long as the edges are."""
    store: Any = _known
    return memoised(store, edges, lambda: _transitions(edges))


def _transitions(edges: Edges) -> csr_array:
    strengths = np.ones(len(edges))
    if edges.rating is not None and np.isfinite(edges.rating).any():
        low, _ = rating_bounds(edges.rating)
        mean, spread = np.nanmean(edges.rating), np.nanstd(edges.rating) + 1e-9
        standard = np.nan_to_num((edges.rating - mean) / spread).clip(-3, 3)
        strengths = np.where(edges.rating < low, 0, np.exp(standard / 2))  # as the walk component
    elif edges.weight is not None:
        strengths = np.arcsinh(np.abs(np.nan_to_num(edges.weight, nan=1)))
    strengths *= inverse(np.bincount(edges.sources, strengths))[edges.sources]
    matrix = edges.matrix
    return csr_array((strengths.astype(np.float32), matrix.indices, matrix.indptr), matrix.shape)


def _only(size: int, position: int) -> np.ndarray:
    return (np.arange(size) == position).astype(float)

"""Finding a walk to cite: where a metapath leads from one node, and the likeliest way there."""

import numpy as np

from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.model.explanation import Node


def reach(network: Network, path: Metapath, start: int) -> list[np.ndarray]:
    """Where a random walk from `start` may be after each number of hops."""
    chances = [(np.arange(len(network.nodes[path.start])) == start).astype(float)]
    for hop in path.hops:
        matrix, here = network[hop].matrix, np.flatnonzero(chances[-1])
        exits = np.maximum(np.diff(matrix.indptr)[here], 1)
        chances.append(chances[-1][here] / exits @ matrix[here])
    return chances


def likeliest(
    network: Network, path: Metapath, chances: list[np.ndarray], end: int
) -> tuple[Node, ...]:
    """Trace a walk back from `end`, or none if it was not reached."""
    if chances[-1][end] <= 0:
        return ()
    nodes = [Node.at(network, path.end, end)]
    for hop, before in zip(path.hops[::-1], chances[-2::-1], strict=True):
        back = network[hop.reversed].matrix
        choices = back.indices[back.indptr[end] : back.indptr[end + 1]]
        end = choices[np.argmax(before[choices])]
        nodes.append(Node.at(network, hop.start, end))
    return tuple(nodes[::-1])

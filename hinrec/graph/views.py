"""Narrower views of a network for fitting. They delete nothing from the graph."""

from collections.abc import Mapping

import numpy as np

from hinrec import progress
from hinrec.errors import RequestError
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network


def with_least_ratings(network: Network, least: Mapping[Metapath, int]) -> Network:
    """Keep the nodes with at least so many edges along each one-hop path (MFHLT, section 6.1).

    Movie-User: 3 asks for three ratings of each movie; User-Movie: 1 for one by each user.
    Dropping a node can leave others short, so the rules repeat until all hold at once.
    """
    if longer := [path for path in least if len(path) > 1]:
        raise RequestError(
            f"A minimum count (--least) applies to one hop, such as Movie-User, not {longer[0]}."
        )
    kept = {label: np.ones(len(nodes), dtype=bool) for label, nodes in network.nodes.items()}
    settled = False
    while not settled:
        settled = True
        for path, count in least.items():
            degrees = network[path.hops[0]].matrix @ kept[path.end].astype(np.float64)
            short = kept[path.start] & (degrees < count)
            kept[path.start] &= ~short
            settled &= not short.any()
    for label in sorted({path.start for path in least}):
        if not kept[label].any():
            raise RequestError(f"No {label} is left with these --least counts. Lower them.")
        progress.note(f"Using {kept[label].sum():,} of {len(kept[label]):,} {label} nodes.")
        network = network.keep_nodes(label, kept[label])
    return network

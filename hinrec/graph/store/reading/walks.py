"""The `cypher` engine: a metapath's walks counted in the server."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from hinrec.cypher import metapaths as cypher
from hinrec.cypher.patterns import Property
from hinrec.errors import GraphError
from hinrec.graph.metapath import Metapath
from hinrec.graph.schema import Relation
from hinrec.graph.store.reading.catalogue import Catalogue
from hinrec.graph.store.reading.nodes import StoredNodes

SOURCES_AT_ONCE = 100


def weights_of(catalogue: Catalogue, path: Metapath) -> dict[Relation, Property | None]:
    relations = {hop.relation for hop in path.hops}
    return {relation: catalogue.values(relation).get("weight") for relation in relations}


def count_walks(
    catalogue: Catalogue,
    path: Metapath,
    weighted: bool,
    ends: tuple[StoredNodes, StoredNodes],
    positions: np.ndarray,
) -> Iterator[tuple[np.ndarray, csr_array]]:
    """Yield start nodes with their counts, a block at a time, as `Projection.blocks` does."""
    start, end = ends
    query = cypher.count_lists(path, weights_of(catalogue, path) if weighted else None)
    for block in np.array_split(positions, 1 + len(positions) // SOURCES_AT_ONCE):
        serials = start.serials[block].tolist()
        found = {serial: lists for serial, *lists in catalogue.rows(query, serials=serials)}
        rows = [found.get(serial, [[], []]) for serial in serials]
        columns = end.positions(list(chain.from_iterable(targets for targets, _ in rows)))
        if len(found) < len(serials) or (columns < 0).any():
            raise GraphError("The graph changed while its walks were being counted. Try again.")
        counts = np.fromiter(chain.from_iterable(counts for _, counts in rows), np.float64)
        starts = np.cumsum([0, *(len(targets) for targets, _ in rows)])
        yield block, csr_array((counts, columns, starts), shape=(len(block), len(end)))

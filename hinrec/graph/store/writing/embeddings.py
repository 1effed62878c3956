"""Storing a model's embeddings on one label's nodes, in place of the earlier ones."""

import numpy as np

from hinrec import progress
from hinrec.cypher import embeddings as cypher
from hinrec.cypher.writeback import element_ids
from hinrec.errors import GraphError, RequestError
from hinrec.graph.network import Nodes
from hinrec.graph.store import ledger
from hinrec.graph.store.connection import Connection

NODES_AT_ONCE = 5_000
"""In one transaction: a few megabytes of vectors."""


def write(connection: Connection, nodes: Nodes, vectors: np.ndarray) -> str:
    """Returns the name of the vector index. A vector of zeros has no cosine, and is left out."""
    if not nodes.key:
        raise RequestError(
            f"{nodes.label} nodes have no id. Name one with --id-property and refit."
        )
    label, given = nodes.label, vectors.any(axis=1)
    with ledger.exclusive(connection):
        indexed = nodes.key == "id" and label in ledger.require_finished(connection).labels
        query = element_ids(label, nodes.key, indexed)
        ((ids, elements),) = connection.read(query, ids=nodes.ids[given].tolist())
        if not ids:
            raise GraphError(
                f"The graph has none of the model's {label} nodes, so nothing was written. "
                "Point --graph at the graph that the model was fitted on."
            )
        connection.write(cypher.drop_index(label))
        while connection.write(cypher.remove_some(label), count=NODES_AT_ONCE).records[0][0]:
            pass
        found = vectors[nodes.ids.get_indexer(ids)]
        for start in progress.track(range(0, len(ids), NODES_AT_ONCE), "Writing embeddings"):
            batch = slice(start, start + NODES_AT_ONCE)
            rows = list(zip(elements[batch], found[batch].tolist(), strict=True))
            connection.write(cypher.SET, rows=rows)
        connection.write(cypher.create_index(label, vectors.shape[1]))
    connection.read("CALL db.awaitIndex($name, 3600)", name=cypher.index_name(label))
    return cypher.index_name(label)

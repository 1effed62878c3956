"""A user's own Cypher, returning source, target and weight, as a relation of a network."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from hinrec import compute
from hinrec.cypher import queries as cypher
from hinrec.cypher.loading import count_nodes
from hinrec.cypher.names import LISTS, RECOMMENDS
from hinrec.errors import GraphError, NotFoundError, RequestError
from hinrec.graph.metapath import QUERY_TYPE
from hinrec.graph.network import Edges, Network, Nodes
from hinrec.graph.schema import Relation
from hinrec.graph.store import ledger
from hinrec.graph.store.connection import Connection
from hinrec.graph.store.queries import require_reading
from hinrec.graph.store.reading.catalogue import Catalogue
from hinrec.graph.store.reading.held_out import by_id, hide, types_touched
from hinrec.graph.store.reading.naming import Naming
from hinrec.graph.store.reading.nodes import StoredNodes, read_nodes

ROW_BYTES = 120
"""The client's peak memory for each row of a query."""
_one_at_a_time = threading.Lock()  # two transactions that hide pairs would deadlock


@dataclass(frozen=True, eq=False)
class QueryRows:
    """A query's rows, as positions among the stored nodes of its two ends."""

    query: str
    start: Nodes
    end: Nodes
    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray

    def edges(self, start: Nodes, end: Nodes) -> Edges:
        """The rows between these nodes, which may be merged or fewer. Repeated pairs add up."""
        sources = start.find(self.start.ids)[self.sources]
        targets = end.find(self.end.ids)[self.targets]
        kept = (sources >= 0) & (targets >= 0) & (self.weights > 0)
        shape = len(start), len(end)
        sums = csr_array((self.weights[kept], (sources[kept], targets[kept])), shape=shape).tocoo()
        return replace(Edges.of(sums.row, sums.col, shape, weight=sums.data), query=self.query)


def run_query(catalogue: Catalogue, query: str, relation: Relation | None = None) -> QueryRows:
    """Run the query. Its ends' labels are those of `relation`, or else are worked out."""
    columns = require_reading(catalogue.transaction, query, {})
    if cypher.may_use(query, [RECOMMENDS]) and catalogue.one(count_nodes(LISTS))[0]:
        raise RequestError(
            "This query could read the recommendations that were written to the graph, and no "
            "model may learn from those. Give each relationship a plain type, as in -[:RATED]->."
        )
    others = [name for name in columns if name not in ("source", "target")]
    weight = next((name for name in ("weight", "count") if name in others), None)
    if len(columns) - len(others) < 2 or (others and not weight):
        raise RequestError(
            "A query that stands for a metapath returns source, target and (optionally) weight, "
            f"not {', '.join(columns) or 'nothing'}. Write: RETURN u AS source, b AS target, "
            "count(*) AS weight."
        )
    sources, lengths, targets, weights = [], [], [], []
    for source, own, amounts in catalogue.transaction.run(cypher.as_lists(query, weight)):
        sources.append(source)
        lengths.append(len(own))
        targets += own
        weights += amounts
        compute.require(ROW_BYTES * len(targets), "Holding this query's rows")
    numbers = np.array(weights, dtype=np.float64)
    if not (np.isfinite(numbers) & (numbers >= 0)).all():
        raise RequestError(f"Every {weight} that the query returns must be a number, 0 or more.")
    nodes = cache(partial(read_nodes, catalogue))
    labels = (relation.source, relation.target) if relation else (None, None)
    start, rows = _located(catalogue, nodes, query, "source", sources, labels[0])
    end, places = _located(catalogue, nodes, query, "target", targets, labels[1])
    return QueryRows(query, start, end, np.repeat(rows, lengths), places, numbers)


def add_relation(network: Network, found: QueryRows) -> tuple[Network, Relation]:
    """The network with the query's rows as one more relation: CYPHER_1, then CYPHER_2 and so on."""
    start, end = (network.nodes[network.schema.label(n.label)] for n in (found.start, found.end))
    edges = found.edges(start, end)
    counts = edges.valued("weight")
    mutual = start is end and len(edges) > 0 and (counts != counts.T).nnz == 0
    number = 1 + sum(bool(each.query) for each in network.edges.values())
    relation = Relation(start.label, f"{QUERY_TYPE}{number}", end.label, undirected=mutual)
    return Network(network.nodes, {**network.edges, relation: edges}), relation


def run_again(
    connection: Connection,
    naming: Naming,
    network: Network,
    relation: Relation,
    held: Relation,
    sources: np.ndarray,
    targets: np.ndarray,
) -> Edges:
    """Run a relation's query without held-out pairs, in a transaction that is rolled back."""
    edges = network.edges[relation]
    assert edges.query
    hidden = (*edges.held_out, by_id(network, held, sources, targets))
    try:
        with ledger.undisturbed(connection) as loaded:
            with connection.transaction() as transaction:
                touched = types_touched(Catalogue(transaction, naming, loaded), held)
            if not cypher.may_use(edges.query, touched):
                return edges
            with _one_at_a_time, connection.transaction(write=True) as transaction:
                try:
                    catalogue = Catalogue(transaction, naming, loaded)
                    hide(catalogue, hidden)
                    found = run_query(catalogue, edges.query, relation)
                finally:
                    transaction.close()  # rolls back
    except GraphError as error:
        raise GraphError(
            f"Your query can read {held}, so validation must run it again without the "
            "held-out pairs, in a write transaction that is rolled back. That failed: "
            f"{error} Keep the graph open and writable while fitting, or use a metapath."
        ) from error
    ends = network.nodes[relation.source], network.nodes[relation.target]
    return replace(found.edges(*ends), held_out=hidden)


def _located(
    catalogue: Catalogue,
    nodes: Callable[[str], StoredNodes],
    query: str,
    column: str,
    values: list[int | str],
    label: str | None,
) -> tuple[Nodes, np.ndarray]:
    """The nodes of a column's label, and the position of each of its values among them."""
    codes, distinct = pd.factorize(pd.Series(values, dtype=object))
    are_nodes = any(isinstance(value, int) for value in distinct)
    if are_nodes and any(isinstance(value, str) for value in distinct):
        raise RequestError(f"The query's {column} mixes nodes and ids. Return one or the other.")
    label = label or cypher.label_behind(query, column)
    fitting = {}
    for each in [label] if label in catalogue.labels else catalogue.labels:
        own = nodes(each)
        found = own.positions(distinct.tolist()) if are_nodes else own.nodes.find(distinct)
        if (found >= 0).all():
            fitting[each] = own.nodes, found[codes]
    if len(fitting) == 1 or (fitting and are_nodes):
        return fitting[min(fitting, key=catalogue.labels.__getitem__)]
    advice = f"Match it with one label and return the node: (n:User) … RETURN n AS {column}."
    if fitting:
        raise RequestError(f"The query's {column} could be {' or '.join(fitting)}. {advice}")
    kind = label if label in catalogue.labels else "any one label"
    raise NotFoundError(f"The query's {column} holds more than the ids of {kind}. {advice}")

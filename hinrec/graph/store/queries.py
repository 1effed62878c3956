"""A user's own Cypher as a table. It may only read, unless the user says otherwise."""

import logging
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import neo4j
import pandas as pd
from neo4j import spatial, time

from hinrec import compute, progress
from hinrec.cypher import queries as cypher
from hinrec.cypher.names import OWNER
from hinrec.errors import RequestError
from hinrec.graph.store.connection import Connection

ROWS_AT_ONCE = 50_000
CELL_BYTES = 150

_NOT_READING = {"LoadCSV", "TerminateTransactions"}
"""Neo4j lets a read transaction do these."""

# The driver logs each warning of the server as a raw record. `table` words those that matter.
logging.getLogger("neo4j.notifications").addHandler(logging.NullHandler())


def table(
    connection: Connection, query: str, parameters: Mapping[str, Any], write: bool
) -> pd.DataFrame:
    rows: list[list[Any]] = []
    with connection.session(write, warnings=True) as session:
        if not write:
            require_reading(session, query, parameters)
        result = _run(session, query, parameters)
        columns = result.keys()
        while chunk := list(islice(result, ROWS_AT_ONCE)):
            rows += ([_plain(cell) for cell in record] for record in chunk)
            compute.require(CELL_BYTES * len(rows) * len(columns), "Holding this query's rows")
        summary = result.consume()
    for status in summary.gql_status_objects:
        if status.raw_classification == "UNRECOGNIZED":  # a misspelt label, type or property
            progress.note(f"Neo4j says: {status.status_description.removeprefix('warn: ')}")
    changes = vars(summary.counters)
    if told := [f"{n:,} {name}" for name, n in changes.items() if type(n) is int and n]:
        progress.note(f"Done: {', '.join(told).replace('_', ' ')}.")
    return pd.DataFrame(
        {name: _column([row[place] for row in rows]) for place, name in enumerate(columns)}
    )


def require_reading(
    runner: neo4j.Session | neo4j.Transaction, query: str, parameters: Mapping[str, Any]
) -> list[str]:
    """The query's columns, if its plan does nothing but read the graph."""
    result = _run(runner, cypher.explained(query), parameters)
    columns, summary = list(result.keys()), result.consume()
    reads = summary.query_type == "r" or (summary.query_type == "s" and cypher.only_shows(query))
    if not reads or _NOT_READING & set(_operators(summary.plan or {})):
        raise RequestError(
            "This query does more than read the graph: it writes, loads a file or manages the "
            "server. If you mean that, run it with `hinrec cypher --write` (write=True in Python)."
        )
    return columns


def _run(
    runner: neo4j.Session | neo4j.Transaction, query: str, parameters: Mapping[str, Any]
) -> neo4j.Result:
    if not query.removeprefix("EXPLAIN").strip():
        raise RequestError("The query is empty.")
    try:
        return runner.run(query, dict(parameters))
    except (TypeError, ValueError, OverflowError) as error:
        raise RequestError(f"Neo4j cannot take these parameters: {error}.") from None


def _operators(plan: Mapping[str, Any]) -> Iterator[str]:
    yield plan.get("operatorType", "").partition("@")[0]
    for child in plan.get("children", ()):
        yield from _operators(child)


def _plain(value: Any) -> Any:
    """Nodes and relationships as their properties, paths as lists, and dates as Python's."""
    match value:
        case None | str() | int() | float():
            return value
        case time.Duration() | spatial.Point():
            return str(value)
        case time.Date() | time.Time() | time.DateTime():
            return value.to_native()
        case list():
            return [_plain(each) for each in value]
        case Mapping():
            return {key: _plain(each) for key, each in value.items() if not key.startswith(OWNER)}
        case neo4j.graph.Path():
            steps = zip(value.relationships, value.nodes[1:], strict=True)
            rest = (each for edge, node in steps for each in (edge.type, _plain(node)))
            return [_plain(value.start_node), *rest]
    return value


def _column(cells: list[Any]) -> pd.Series:
    """Whole numbers stay exact beside nulls, where pandas would make floats of them."""
    kinds = {type(cell) for cell in cells}
    return pd.Series(cells, dtype="Int64" if kinds == {int, type(None)} else None)

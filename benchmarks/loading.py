"""hinrec's loader beside the usual one: batches of 10,000 row maps under UNWIND … MERGE.

python -m benchmarks.loading CRAWL [--repeats 3]

Both load the same clean tables into an empty server of their own, constraints included.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from hinrec.crawl import open_crawl
from hinrec.cypher.quoting import quote
from hinrec.graph.server import LocalServer
from hinrec.graph.store.connection import Connection
from hinrec.graph.store.writing.loading import load
from hinrec.graph.tables import Dataset, Rows

BATCH_ROWS = 10_000


def compare(crawl: Path, repeats: int = 3) -> dict[str, float]:
    """The median seconds of `hinrec` and of `merge`, after a run of each that warms the server."""
    loaders: dict[str, Callable[[Connection, Dataset], object]] = {"hinrec": load, "merge": merge}
    seconds: dict[str, list[float]] = {name: [] for name in loaders}
    with open_crawl(crawl) as opened, TemporaryDirectory() as home:
        server = LocalServer(home)
        try:
            with Connection.open(server) as connection:
                graphs = []
                for run in range(repeats + 1):
                    for name, loader in loaders.items():
                        _empty(connection)
                        start = time.perf_counter()
                        loader(connection, opened.dataset)
                        seconds[name].append(time.perf_counter() - start)
                        if run == 0:
                            graphs.append(_digest(connection, opened.dataset))
                    if graphs[0] != graphs[1]:
                        raise AssertionError("The two loaders made different graphs.")
        finally:
            server.stop()
    return {name: median(times[1:]) for name, times in seconds.items()}


def merge(connection: Connection, dataset: Dataset) -> None:
    for nodes in dataset.nodes:
        label = quote(nodes.label)
        connection.write(f"CREATE CONSTRAINT FOR (n:{label}) REQUIRE n.id IS UNIQUE")
        query = f"UNWIND $rows AS row MERGE (n:{label} {{id: row.id}})"
        for rows in _row_maps(nodes.rows):
            connection.write(query + _set(nodes.rows, "n", "id"), rows=rows)
    for edges in dataset.edges:
        relation = edges.relation
        query = (
            f"UNWIND $rows AS row MATCH (s:{quote(relation.source)} {{id: row.source}}) "
            f"MATCH (t:{quote(relation.target)} {{id: row.target}}) "
            f"MERGE (s)-[r:{quote(relation.type)}]->(t)"
        )
        for rows in _row_maps(edges.rows):
            connection.write(query + _set(edges.rows, "r", "source", "target"), rows=rows)


def _row_maps(rows: Rows) -> Iterator[list[dict[str, Any]]]:
    table = rows.read()
    return (table.slice(at, BATCH_ROWS).to_pylist() for at in range(0, len(table), BATCH_ROWS))


def _set(rows: Rows, variable: str, *ids: str) -> str:
    keys = [quote(name) for name in rows.schema.names if name not in ids]
    return "".join(f" SET {variable}.{key} = row.{key}" for key in keys)


def _digest(connection: Connection, dataset: Dataset) -> list[tuple[int, int]]:
    """For each table, the count and the summed hashes of what the server holds."""
    queries = [
        (f"MATCH (x:{quote(nodes.label)}) RETURN [k IN $keys | x[k]]", nodes.rows)
        for nodes in dataset.nodes
    ] + [
        (
            f"MATCH (s:{quote(edges.relation.source)})-[x:{quote(edges.relation.type)}]->"
            f"(t:{quote(edges.relation.target)}) RETURN [s.id, t.id] + [k IN $keys | x[k]]",
            edges.rows,
        )
        for edges in dataset.edges
    ]
    digest = []
    for query, rows in queries:
        with connection.transaction() as transaction:
            hashes = [hash(repr(row[0])) for row in transaction.run(query, keys=rows.schema.names)]
        digest.append((len(hashes), sum(hashes)))
    return digest


def _empty(connection: Connection) -> None:
    with connection.session(write=True) as session:
        for pattern in ("()-[x]->()", "(x)"):
            session.run(f"MATCH {pattern} CALL (x) {{ DELETE x }} IN TRANSACTIONS").consume()
        for name in session.run("SHOW CONSTRAINTS YIELD name").value():
            session.run(f"DROP CONSTRAINT {quote(name)}").consume()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crawl", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    seconds = compare(arguments.crawl, arguments.repeats)
    ours, theirs = seconds["hinrec"], seconds["merge"]
    print(f"hinrec {ours:.1f} s, UNWIND … MERGE {theirs:.1f} s: {theirs / ours:.1f} times as fast")


if __name__ == "__main__":
    main()

"""A projection by hinrec's default engine, export included, beside Cypher in the server.

python -m benchmarks.projection CRAWL [--path User-Business-Location-Business] [--sources 1000]

The Cypher is the quickest we could write: a MATCH per hop, column lists, and none of the care
for parallel relationships that hinrec's own `cypher` engine takes.
"""

import argparse
import os
import time
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from scipy.sparse import csr_array

from hinrec.api.graph import Graph, connect
from hinrec.cypher.patterns import node, pattern
from hinrec.graph.metapath import Metapath
from hinrec.graph.server import LocalServer

PATH = "User-Business-Location-Business"


def compare(
    crawl: Path, text: str = PATH, sources: int = 1000, repeats: int = 3
) -> dict[str, float]:
    """The median seconds of each way, after a run of each that warms the server and the cache."""
    with TemporaryDirectory() as home:
        server = LocalServer(home)
        try:
            with connect(server, cache=False) as graph, patch.dict(os.environ, HINREC_CACHE=home):
                graph.load(crawl)
                return measure(graph, connect(graph.connection.driver), text, sources, repeats)
        finally:
            server.stop()


def measure(graph: Graph, cached: Graph, text: str, sources: int, repeats: int) -> dict[str, float]:
    network, (path,) = graph.resolve([text])
    everyone = network.nodes[path.start].id_array
    ids = np.random.default_rng(0).permutation(everyone)[:sources].tolist()
    next(cached.path_frames(text))  # fills the cache
    ways: dict[str, Callable[[], csr_array]] = {
        "hinrec": lambda: graph.path_matrix(text, ids).matrix,
        "hinrec, cached": lambda: cached.path_matrix(text, ids).matrix,
        "hinrec's cypher engine": lambda: graph.path_matrix(text, ids, engine="cypher").matrix,
        "cypher": lambda: in_the_server(graph, path, ids),
    }
    seconds: dict[str, list[float]] = {name: [] for name in ways}
    for _ in range(repeats + 1):
        answers = []
        for name, way in ways.items():
            start = time.perf_counter()
            answers.append(way())
            seconds[name].append(time.perf_counter() - start)
        if any((answer != answers[0]).nnz for answer in answers):
            raise AssertionError("The counts differ.")
    return {name: median(times[1:]) for name, times in seconds.items()}


def in_the_server(graph: Graph, path: Metapath, ids: list[str]) -> csr_array:
    hops = " ".join(
        f"MATCH {pattern(hop, f'n{i}', f'n{i + 1}')} WITH n{i + 1}, sum(walks) AS walks"
        for i, hop in enumerate(path.hops)
    )
    with graph.connection.transaction() as transaction:
        ends = f"MATCH {node('n', path.end)} WITH n ORDER BY n.id RETURN collect(id(n))"
        serials = np.array(transaction.run(ends).single(strict=True)[0])
        rows = transaction.run(
            f"UNWIND $ids AS id MATCH {node('n0', path.start)} WHERE n0.id = id "
            f"CALL (n0) {{ WITH n0, 1 AS walks {hops} "
            f"RETURN collect(id(n{len(path)})) AS targets, collect(walks) AS counts }} "
            "RETURN targets, counts",
            ids=ids,
        ).values()
    targets, counts = (np.fromiter(chain(*lists), np.int64) for lists in zip(*rows, strict=True))
    positions = np.zeros(serials.max() + 1, dtype=np.int64)
    positions[serials] = np.arange(len(serials))
    starts = np.cumsum([0, *(len(own) for own, _ in rows)])
    return csr_array((counts, positions[targets], starts), shape=(len(ids), len(serials)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crawl", type=Path)
    parser.add_argument("--path", default=PATH)
    parser.add_argument("--sources", type=int, default=1000)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    seconds = compare(arguments.crawl, arguments.path, arguments.sources, arguments.repeats)
    for name, own in seconds.items():
        print(f"{name}: {own:.3f} s, {seconds['cypher'] / own:.1f} times as fast as cypher")


if __name__ == "__main__":
    main()

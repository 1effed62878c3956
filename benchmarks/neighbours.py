"""Top-k cosine neighbours of metapath profiles, beside similaripy, sparse_dot_topn and implicit.

python -m benchmarks.neighbours CRAWL [--paths UB BU ...] [--threads 2]

The peers are handed each profile already multiplied out and normalised, off the clock. hinrec
starts from the hops. The peers count a row as its own neighbour, so they are asked for one more.
"""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, csr_matrix
lazy import similaripy
lazy from implicit.nearest_neighbours import all_pairs_knn
lazy from sparse_dot_topn import sp_matmul_topn

from benchmarks.timing import timed
from hinrec import compute
from hinrec.crawl import open_crawl
from hinrec.graph.metapath import parse
from hinrec.graph.projection import Projection, project
from hinrec.linalg.neighbours import nearest, unit_rows

PATHS = ("UB", "BU", "UBC", "UBL", "BC", "UUB")
K = 100


def compare(
    crawl: Path, paths: Sequence[str] = PATHS, threads: int = 2, repeats: int = 3
) -> pd.DataFrame:
    """Median seconds by path and library, their sums, and the fastest peer's time over ours."""
    with open_crawl(crawl) as opened:
        network = opened.network()
    with compute.using(threads=threads):
        rows = {
            path: measure(project(network, parse(path, network.schema)), threads, repeats)
            for path in paths
        }
    table = pd.DataFrame(rows).T
    table["fastest peer"] = table.drop(columns="hinrec").min(axis=1)
    table.loc["sum"] = table.sum()
    return table.assign(ratio=table["fastest peer"] / table["hinrec"])


def measure(projection: Projection, threads: int, repeats: int) -> dict[str, float]:
    unit = csr_matrix(unit_rows([projection.matrix()])[0])
    back = unit.T.tocsr()
    doubles = back.astype(np.float64)
    ways: dict[str, Callable[[], csr_array]] = {
        "hinrec": lambda: nearest(projection.factors, K),
        "similaripy": lambda: similaripy.dot_product(
            unit, back, k=K + 1, num_threads=threads, verbose=False, format_output="csr"
        ),
        "sparse_dot_topn": lambda: sp_matmul_topn(unit, back, top_n=K + 1, n_threads=threads),
        "implicit": lambda: all_pairs_knn(doubles, K + 1, num_threads=threads, show_progress=False),
    }
    ours = cosines(ways["hinrec"](), K)  # this also loads the compiled code
    seconds: dict[str, list[float]] = {name: [] for name in ways}
    for _ in range(repeats):
        for name, way in ways.items():
            taken, found = timed(way)
            seconds[name].append(taken)
            if not np.allclose(cosines(found, K + (name != "hinrec"))[:, :K], ours, atol=1e-4):
                raise AssertionError(f"{name} found other cosines.")
    return {name: median(times) for name, times in seconds.items()}


def cosines(found: csr_array, width: int) -> np.ndarray:
    """Each row's values, rising, so that a row's cosine with itself comes last.

    Values are compared, not positions, since libraries break ties differently.
    """
    found = csr_array(found)
    found.eliminate_zeros()
    table = np.zeros((found.shape[0], width))
    table[np.arange(width) < np.diff(found.indptr)[:, None]] = found.data
    return np.sort(table, axis=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crawl", type=Path)
    parser.add_argument("--paths", nargs="+", default=PATHS)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    print(compare(**vars(arguments)).round(3).to_string())


if __name__ == "__main__":
    main()

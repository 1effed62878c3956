"""What Dask costs: the same work on this machine's threads, and on as many worker processes.

python -m benchmarks.cluster CRAWL User-Business [--workers 2]

The scheduler and workers are on loopback, so this shows the overhead and no speed-up.
"""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from distributed import LocalCluster

import hinrec
from benchmarks.holdout import read
from benchmarks.timing import timed
from hinrec import hybrid, mfhlt
from hinrec.linalg.neighbours import nearest


def jobs(crawl: Path, target: str) -> dict[str, Callable[[], np.ndarray]]:
    """Each job ends in numbers that show its answer."""
    network, path = read(crawl, target)
    model = hybrid.fit(network, path)
    history, some = model.history, model.sources.ids[:48].tolist()
    return {
        "100 neighbours of each source": lambda: nearest([history], 100).data,
        "recommend to everyone": lambda: model.recommend()["score"].to_numpy(),
        "fit hybrid": lambda: hybrid.fit(network, path).recommend(some)["score"].to_numpy(),
        "fit mfhlt": lambda: mfhlt.fit(network, path).recommend(some)["score"].to_numpy(),
    }


def compare(crawl: Path, target: str, workers: int) -> Iterator[tuple[str, float, float]]:
    """Each job's seconds on threads and on Dask, after a run on Dask that warms the workers."""
    settings = {"n_workers": workers, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **settings) as cluster:
        for name, job in jobs(crawl, target).items():
            address = cluster.scheduler_address
            _timed(job, workers, address)
            (here, own), (there, theirs) = _timed(job, workers), _timed(job, workers, address)
            if not np.array_equal(own, theirs):
                raise AssertionError(f"The cluster's answer differs: {name}.")
            yield name, here, there


def _timed(
    job: Callable[[], np.ndarray], threads: int, scheduler: str | None = None
) -> tuple[float, np.ndarray]:
    with hinrec.using(threads=threads, scheduler=scheduler):
        return timed(job)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crawl", type=Path)
    parser.add_argument("target")
    parser.add_argument("--workers", type=int, default=2)
    for name, here, there in compare(**vars(parser.parse_args())):
        print(f"{name:32}{here:6.1f} s on threads{there:6.1f} s on Dask", flush=True)


if __name__ == "__main__":
    main()

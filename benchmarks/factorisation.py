"""MFHLT's fit beside myFM, and its ratings-only factorisation beside cmfrec.

python -m benchmarks.factorisation CRAWL TARGET [--rows fit ratings] [--threads 2]

Both sides start from ratings in memory and end with predictions for the same held-out fifth.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from scipy.sparse import coo_matrix

from benchmarks.holdout import hashed_split
from hinrec import compute, mfhlt
from hinrec.mfhlt.training.biases import Biases
from hinrec.mfhlt.training.methods import problem_for
from hinrec.mfhlt.training.variational import Variational
from hinrec.model.metrics import rmse
from hinrec.model.queries import Queries
from hinrec.model.splits import Split
from hinrec.model.training import Training

FACTORS = 30
PENALTIES = (10.0, 14.0, 18.0, 24.0)
PEER_ITERATIONS = 10
MOST_ITERATIONS = 15
SAME_RMSE = 0.0005


def default_fit(
    crawl: Path, target: str, threads: int = 2, repeats: int = 3, salt: str = ""
) -> pd.DataFrame:
    """The default fit, validation included, against one run of myFM."""
    from benchmarks.peers import myfm_predictions

    split, path = hashed_split(crawl, target, salt)
    pairs = split.sources, split.targets

    def ours() -> np.ndarray:
        model = mfhlt.fit(split.train, path)
        return model.scorer.predict(Queries.everyone(model.training), *pairs)["prediction"]

    with compute.using(threads=threads):
        ours()  # loads the compiled code
        peer = _timed(lambda: myfm_predictions(split.train, path, *pairs, False), split, 1)
        return _table({"hinrec": _timed(ours, split, repeats), "myFM": peer})


def ratings_only(
    crawl: Path, target: str, threads: int = 2, repeats: int = 3, salt: str = ""
) -> pd.DataFrame:
    """Time to the RMSE that cmfrec reaches in its default ten iterations at its best λ.

    Ours is the default preset's solver without features, which has no λ to choose. Each side runs
    its fewest iterations that come within 0.0005. All choosing is off the clock.
    """
    from cmfrec import CMF

    split, path = hashed_split(crawl, target, salt)
    edges, pairs = split.train[path.hops[0]], (split.sources, split.targets)
    config = mfhlt.MfhltConfig(factors=FACTORS)
    ratings = coo_matrix(edges.valued("rating"), dtype=np.float32)

    def peer(penalty: float, iterations: int) -> np.ndarray:
        model = CMF(
            k=FACTORS,
            lambda_=penalty,
            niter=iterations,
            nthreads=threads,
            verbose=False,
            precompute_for_predictions=False,
            finalize_chol=False,
        )
        return model.fit(ratings).predict(*pairs).clip(ratings.data.min(), ratings.data.max())

    def ours(iterations: int) -> np.ndarray:
        problem = replace(
            problem_for(Training(split.train, path), "default", config, [], []), linked=True
        )
        biases = Biases.fit(problem.ratings, config.validation.damping)
        solver = Variational(problem, biases, config.variational.shrunk_start)
        for _ in range(iterations):
            solver.step()
        return solver.predict(*pairs)

    def quickest(way: Callable[[int], np.ndarray]) -> dict[str, float]:
        tried = range(1, MOST_ITERATIONS + 1)
        enough = (n for n in tried if rmse(way(n), split.ratings) <= goal + SAME_RMSE)
        iterations = next(enough, MOST_ITERATIONS)
        return {**_timed(partial(way, iterations), split, repeats), "iterations": iterations}

    with compute.using(threads=threads):
        goal, penalty = min((rmse(peer(p, PEER_ITERATIONS), split.ratings), p) for p in PENALTIES)
        return _table({"hinrec": quickest(ours), "cmfrec": quickest(partial(peer, penalty))})


def _timed(way: Callable[[], np.ndarray], split: Split, repeats: int) -> dict[str, float]:
    seconds, cpu = [], []
    for _ in range(repeats):
        start, used = time.perf_counter(), time.process_time()
        predictions = way()
        seconds.append(time.perf_counter() - start)
        cpu.append(time.process_time() - used)
    return {
        "seconds": median(seconds),
        "CPU": median(cpu),
        "RMSE": rmse(predictions, split.ratings),
    }


def _table(rows: dict[str, dict[str, float]]) -> pd.DataFrame:
    """With each side's time over ours."""
    table = pd.DataFrame(rows).T
    ratios = table[["seconds", "CPU"]] / table.loc["hinrec", ["seconds", "CPU"]]
    return table.join(ratios.set_axis(["ratio", "CPU ratio"], axis=1))


def main() -> None:
    rows = {"fit": default_fit, "ratings": ratings_only}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crawl", type=Path)
    parser.add_argument("target")
    parser.add_argument("--rows", nargs="+", choices=rows, default=rows)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--salt", default="")
    arguments = vars(parser.parse_args())
    for row in arguments.pop("rows"):
        print(rows[row](**arguments).round(4).to_string())


if __name__ == "__main__":
    main()

"""What a default hybrid costs once fitted: lists for all, its file, and one list from the shell.

python -m benchmarks.recommending CRAWL [--target User-Business] [--threads 2]
python -m benchmarks.recommending 1000000 10000000

A number stands for a generated network of so many edges. Lists are timed beside implicit's
`recommend` with 128 factors, and the command beside a Python that imports NumPy and SciPy.
"""

import argparse
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

import hinrec
from benchmarks.holdout import crawl_or_size, read
from benchmarks.timing import timed
from hinrec import hybrid

FACTORS = 128
SWEEPS = 2
"""Only the peer's lists are timed, so its fit need not converge."""
STARTS = 7
"""Runs of each command, since the time to start a process is noisy."""


def implicit_seconds(model: hinrec.Model, threads: int, repeats: int) -> float:
    """It has threads of its own, so it gets the better of one BLAS thread and all of them."""
    pairs = csr_matrix(model.history)
    with threadpool_limits(1, "blas"):
        peer = AlternatingLeastSquares(FACTORS, iterations=SWEEPS, num_threads=threads)
        peer.fit(pairs, show_progress=False)
    seconds = []
    for blas in {1, threads}:
        with threadpool_limits(blas, "blas"):
            job = partial(peer.recommend, np.arange(pairs.shape[0]), pairs, N=10)
            seconds.append(timed(job, repeats)[0])
    return min(seconds)


def python_seconds(*arguments: str | Path) -> float:
    job = partial(subprocess.run, [sys.executable, *arguments], check=True, capture_output=True)
    return timed(job, STARTS)[0]


def report(model: hinrec.Model, threads: int, repeats: int) -> float:
    """Print the costs, and return the seconds that lists for all sources take."""
    source = model.sources.ids[model.history.nonzero()[0][0]]
    model.recommend(source)  # loads the compiled code
    ours, theirs = timed(model.recommend, repeats)[0], implicit_seconds(model, threads, repeats)
    print(
        f"Lists for all {len(model.sources):,}: {ours:.2f} s, implicit {theirs:.2f} s, "
        f"{theirs / ours:.2f} times as fast"
    )
    with TemporaryDirectory() as folder:
        model.save(file := Path(folder, "model"))
        print(f"On disk: {file.stat().st_size / 1e6:.1f} MB")
        command = python_seconds("-m", "hinrec", "recommend", file, f"--for={source}")
    bare = python_seconds("-c", "import numpy, scipy.sparse")
    print(f"One list: {command:.2f} s, imports {bare:.2f} s, {command / bare:.1f} times as long")
    return ours


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crawls", nargs="+", type=crawl_or_size)
    parser.add_argument("--target", default="User-Business")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=3)
    args, seconds = parser.parse_args(), []
    with hinrec.using(threads=args.threads):
        for crawl in args.crawls:
            print(f"\n{crawl}", flush=True)
            seconds.append(
                report(hybrid.fit(*read(crawl, args.target)), args.threads, args.repeats)
            )
    if len(seconds) > 1:
        print(f"\nLists for all, last network over first: {seconds[-1] / seconds[0]:.1f} times")


if __name__ == "__main__":
    main()

"""The default hybrid's fit beside tuning irspack's iALS on a grid of 30 points.

python -m benchmarks.tuning CRAWL TARGET
"""

import argparse
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import hinrec
from benchmarks.holdout import fit_told, hashed_split, ndcg
from benchmarks.peers import tune_irspack
from benchmarks.timing import timed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crawl", type=Path)
    parser.add_argument("target")
    args = parser.parse_args()
    with TemporaryDirectory() as folder:  # loads the compiled code
        hinrec.fit_hybrid(hinrec.write_sample(folder), "User-Movie")
    split, target = hashed_split(args.crawl, args.target)
    seconds = {}
    for name, fit in {"hinrec": fit_told, "iALS": partial(tune_irspack, "iALS")}.items():
        seconds[name], model = timed(partial(fit, split.train, target))
        print(f"{name}: {seconds[name]:.1f} s, NDCG@10 {ndcg(model, split):.4f}", flush=True)
    print(f"{seconds['iALS'] / seconds['hinrec']:.1f} times as fast")


if __name__ == "__main__":
    main()

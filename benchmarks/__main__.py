"""Every benchmark, each in a process of its own: python -m benchmarks DATA

DATA holds the crawl folders `yelp`, `movielens-1m` and `movielens-small`.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.processes import run

ROWS = [
    "accuracy {yelp} User-Business lists",
    "accuracy {yelp} User-Business ratings",
    "baselines {small} User-Movie",
    "defaults {small} User-Movie",
    "new_items {small} User-Movie",
    "new_items {yelp} User-Business",
    "replay {movies} User-Movie",
    "reasons {model}",
    "neighbours {yelp}",
    "content",
    "tuning {yelp} User-Business",
    "factorisation {yelp} User-Business --rows fit",
    "factorisation {movies} User-Movie",
    "drafting",
    "loading {yelp}",
    "loading {movies}",
    "importing 10000000",
    "projection {yelp}",
    "recommending {yelp}",
    "recommending 1000000 10000000 --repeats 1",
    "service {model}",
    "live 1000000 10000000",
    "live_kills",
    "cluster {yelp} User-Business",
    "commands 1000 1000000",
    "commands 10000000 --main",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data, here = parser.parse_args().data, Path.cwd()
    with TemporaryDirectory() as folder:
        names = {
            "yelp": data / "yelp",
            "movies": data / "movielens-1m",
            "small": data / "movielens-small",
            "model": Path(folder, "model"),
        }
        fit = "fit hybrid --graph {yelp} --target User-Business --out {model}"
        print(f"Fitting a hybrid to serve took {run(fit, here, names).megabytes:,.0f} MB at most.")
        for row in ROWS:
            print(f"\n## {row.format(**names)}", flush=True)
            module, _, arguments = row.partition(" ")
            cost = run(arguments, here, names, f"benchmarks.{module}")
            print(f"The process, peers included, took {cost.megabytes:,.0f} MB at most.")


main()

"""Every speed benchmark, each in a process of its own: python -m benchmarks DATA

DATA holds the crawl folders `yelp` and `movielens-1m`.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.processes import run

ROWS = [
    "neighbours {yelp}",
    "tuning {yelp} User-Business",
    "factorisation {yelp} User-Business --rows fit",
    "factorisation {movies} User-Movie",
    "loading {yelp}",
    "loading {movies}",
    "importing 10000000",
    "projection {yelp}",
    "service {model}",
    "cluster {yelp} User-Business",
    "commands 1000 1000000",
    "commands 10000000 --main",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data, here = parser.parse_args().data, Path.cwd()
    with TemporaryDirectory() as folder:
        names = {"yelp": data / "yelp", "movies": data / "movielens-1m", "model": Path(folder, "m")}
        fit = "fit hybrid --graph {yelp} --target User-Business --out {model}"
        print(f"Fitting a hybrid to serve took {run(fit, here, names).megabytes:,.0f} MB at most.")
        for row in ROWS:
            print(f"\n## {row.format(**names)}", flush=True)
            module, _, arguments = row.partition(" ")
            cost = run(arguments, here, names, f"benchmarks.{module}")
            print(f"The process, peers included, took {cost.megabytes:,.0f} MB at most.")


main()

"""Every command as a user runs it, through Neo4j, on generated networks or on any crawl.

python -m benchmarks.commands 1000 1000000
python -m benchmarks.commands CRAWL --target User-Movie --main
python -m benchmarks.commands 50000000 --main --memory 18GB --without "fit mfhlt"
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.generated import write_network
from benchmarks.holdout import crawl_or_size
from benchmarks.processes import Cost, run
from hinrec import compute

MAIN_JOB = {
    "db start": "db start",
    "load": "load crawl",
    "export": "paths {start} --max-hops 1",
    "fit hybrid": "fit hybrid --target {target} --memory {memory} --out lists.model",
    "fit mfhlt": "fit mfhlt --target {target} --memory {memory} --out ratings.model",
    "recommend --all": "recommend lists.model --all --memory {memory} --out lists.csv",
}
THE_REST = {
    "--help": "--help",
    "db status": "db status",
    "load --dry-run": "load crawl --dry-run",
    "load, again": "load crawl",
    "datasets": "datasets",
    "link": "link --label {start}",
    "schema": "schema",
    "paths": "paths {start} --max-hops 3",
    "path --for": "path {target} --for {source}",
    "cypher": "cypher RETURN(1)",
    "recommend --for": "recommend lists.model --for {source}",
    "recommend --for, mfhlt": "recommend ratings.model --for {source}",
    "recommend --all, mfhlt": "recommend ratings.model --all --out best.csv",
    "recommend --all --write": "recommend ratings.model --all --write best",
    "predict, 10 pairs a user": "predict ratings.model lists.csv --out ratings.csv",
    "explain": "explain lists.model {source} {item}",
    "explain, mfhlt": "explain ratings.model {source} {item}",
    "similar": "similar lists.model {item}",
    "topics": "topics ratings.model",
}


def costs(crawl: Path, folder: Path, args: argparse.Namespace) -> Iterator[tuple[str, Cost]]:
    """The fits find the export cached."""
    (folder / "crawl").symlink_to(crawl.resolve(), target_is_directory=True)
    names = {"target": args.target, "start": args.target.partition("-")[0], "memory": args.memory}
    try:
        for name, command in MAIN_JOB.items():
            if name not in args.without:
                yield name, run(command, folder, names)
        if not args.main:
            first = pd.read_csv(folder / "lists.csv", dtype=str, nrows=1).iloc[0]
            names |= {"source": first["source"], "item": first["target"]}
            for name, command in THE_REST.items():
                yield name, run(command, folder, names)
    finally:
        run("db stop", folder, names)


def report(source: Path | int, folder: Path, args: argparse.Namespace) -> None:
    """Print the costs on a crawl folder, or on a generated network of so many edges."""
    crawl = write_network(folder / "generated", source) if isinstance(source, int) else source
    print(f"\n{source}")
    for name, cost in costs(crawl, folder, args):
        print(f"{name:26}{cost.seconds:8.1f} s{cost.megabytes:8,.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", type=crawl_or_size)
    parser.add_argument("--target", default="User-Business")
    parser.add_argument("--main", action="store_true", help="only the main job")
    parser.add_argument("--memory", default=compute.resources().memory)
    parser.add_argument("--without", nargs="+", default=[], choices=MAIN_JOB)
    args = parser.parse_args()
    for source in args.sources:
        with TemporaryDirectory() as folder:
            report(source, Path(folder), args)


if __name__ == "__main__":
    main()

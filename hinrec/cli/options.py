"""Options that several commands share, so that each has one name and one help text."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Graph = Annotated[
    str | None,
    Option(
        "--graph",
        metavar="ADDRESS|FOLDER",
        help="A bolt:// or neo4j:// address, or a crawl folder. "
        "Default: NEO4J_URI, or else the local Neo4j in ./.hinrec.",
    ),
]
Target = Annotated[
    str, Option("--target", metavar="METAPATH", help="What to recommend to whom: User-Business.")
]
Out = Annotated[
    Path | None,
    Option(
        "--out", metavar="FILE", help="Write a .csv, .json or .parquet file instead of printing."
    ),
]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A file made by `hinrec fit`.")]
Seed = Annotated[int, Option("--seed", min=0, help="The same seed gives the same result.")]
Threads = Annotated[int | None, Option("--threads", min=1, help="Default: all cores.")]
Memory = Annotated[
    str | None,
    Option(
        "--memory", metavar="SIZE", help="Memory budget, like 2GB. Default: half the machine's."
    ),
]
Scheduler = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler.")
]

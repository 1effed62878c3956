"""Options that several commands share, so that each has one name and one help text."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

lazy from hinrec.compute import using
lazy from hinrec.export import writer_for
lazy from hinrec.files import check_writable

Texts = list[str] | None
"""An option that may be repeated. Typer would not see the list behind a `type` alias."""


def repeatable(flag: str, metavar: str, meaning: str) -> object:
    return Option(flag, metavar=metavar, help=f"{meaning} May be repeated.")


Graph = Annotated[
    str | None,
    Option(
        "--graph",
        metavar="ADDRESS|FOLDER",
        help="A bolt:// or neo4j:// address, or a crawl folder. "
        "Default: NEO4J_URI, or else the local Neo4j in ./.hinrec.",
    ),
]
Server = Annotated[
    str | None,
    Option(
        "--graph",
        metavar="ADDRESS",
        help="A bolt:// or neo4j:// address. "
        "Default: NEO4J_URI, or else the local Neo4j in ./.hinrec.",
    ),
]
Target = Annotated[
    str, Option("--target", metavar="METAPATH", help="What to recommend to whom: User-Business.")
]
Paths = Annotated[
    Texts, repeatable("--path", "METAPATH|CYPHER", "Build on this path. Default: chosen.")
]
Features = Annotated[
    Texts, repeatable("--feature", "METAPATH|CYPHER", "Use this feature, or none. Default: all.")
]
Sites = Annotated[
    Texts, repeatable("--site", "METAPATH", "Use this other site, or none. Default: all.")
]


def _writable_table(path: Path | None) -> Path | None:
    """Check the output file now, so that a bad name does not waste the work."""
    if path:
        writer_for(path)
        check_writable(path)
    return path


Out = Annotated[
    Path | None,
    Option(
        "--out",
        metavar="FILE",
        callback=_writable_table,
        help="Write a .csv, .json or .parquet file instead of printing.",
    ),
]
MoreIds = Annotated[Texts, Argument(metavar="ID", help="More ids after --for.")]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A file made by `hinrec fit`.")]
Code = Annotated[
    Texts,
    repeatable("--code", "FILE.py", "Run this file, which defines a scorer that the model has."),
]
Seed = Annotated[int, Option("--seed", min=0, help="The same seed gives the same result.")]
Threads = Annotated[int | None, Option("--threads", min=1, help="Default: all cores.")]
Memory = Annotated[
    str | None,
    Option("--memory", metavar="SIZE", help="A budget like 2GB. Default: half of the machine."),
]
Scheduler = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler.")
]


def ids(after_for: Texts, more: Texts) -> Texts:
    """The ids of `--for a --for b`, or of `--for a b`."""
    if more and not after_for:
        raise BadParameter(f"Did you mean --for {more[0]}? Quote an argument that has blanks.")
    return list(dict.fromkeys([*after_for, *(more or ())])) if after_for else None


def named(texts: Texts) -> Texts:
    """The values of a repeatable option: None if it is not given, and no values for `none`."""
    return [text for text in texts if text != "none"] if texts else None


def computes(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command `--threads`, `--memory` and `--scheduler`, and run it within them."""

    @wraps(command)
    def run(*given: Any, threads: int, memory: str, scheduler: str, **others: Any) -> None:
        with using(threads=threads, memory=memory, scheduler=scheduler):
            command(*given, **others)

    shared = [
        Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=option)
        for name, option in [("threads", Threads), ("memory", Memory), ("scheduler", Scheduler)]
    ]
    return with_parameters(run, [*signature(command).parameters.values(), *shared])


def with_parameters(run: Callable[..., None], parameters: list[Parameter]) -> Callable[..., None]:
    """Tell Typer which arguments and options a wrapped command has."""
    run.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run

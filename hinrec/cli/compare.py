"""`hinrec compare`: a whole experiment as one command."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer

from hinrec.cli import options
from hinrec.cli.graph_options import OpenGraph, reads_graph
from hinrec.cli.options import Texts, repeatable
lazy from hinrec import progress
lazy from hinrec.api import comparisons, inputs
lazy from hinrec.cli import output

app = Typer(help="Compare models on your graph, and write a report.", no_args_is_help=True)

DEFAULT_FOLDER = Path("comparison")

Target = Annotated[
    str | None, Option(metavar="METAPATH", help="What to recommend to whom: User-Business.")
]
ConfigFile = Annotated[
    Path | None,
    Option("--config", metavar="FILE.toml", help="The whole experiment. Options override it."),
]
Folder = Annotated[
    Path | None,
    Option(metavar="FOLDER", help="For the report. Default: comparison. Run again to resume."),
]
Models = Annotated[
    list[Path] | None,
    Option("--model", metavar="FILE.py", help="Add the model classes of this file."),
]
Baselines = Annotated[Texts, repeatable("--baseline", "NAME", "Run this one. Default: all.")]
Split = Annotated[
    str | None,
    Option(metavar="KIND", help="folds, random, per-user, last, time, cold-users or cold-items."),
]
Folds = Annotated[int | None, Option(help="How many folds. Default: 4.")]
Repeats = Annotated[int | None, Option(help="Default: 5 for a random split, else 1.")]
Test = Annotated[
    Path | None, Option(metavar="FILE", help="Hold out these pairs: source, target (and rating).")
]
Core = Annotated[
    int | None, Option(metavar="K", help="Keep only users and items with at least K pairs.")
]
Seed = Annotated[int | None, Option(min=0, help="The same seed gives the same result. Default: 0.")]


@app.command()
@reads_graph
@options.computes
def hybrid(
    open_graph: OpenGraph,
    target: Target = None,
    config: ConfigFile = None,
    out: Folder = None,
    models: Models = None,
    studies: Annotated[
        Texts,
        repeatable(
            "--study", "NAME", "main and paper (the default), relations, metapaths, or all."
        ),
    ] = None,
    split: Split = None,
    folds: Folds = None,
    train: Annotated[float | None, Option(help="Train on this share, in place of folds.")] = None,
    repeats: Repeats = None,
    test: Test = None,
    validation: Annotated[
        Path | None, Option(metavar="FILE", help="With --test: tune on these pairs.")
    ] = None,
    core: Core = None,
    n: Annotated[
        list[int] | None,
        Option("--cutoff", "-n", metavar="K", help="A list length. Default: 10. May be repeated."),
    ] = None,
    min_rating: Annotated[
        float | None, Option(help="Count only pairs rated at least this as relevant.")
    ] = None,
    negatives: Annotated[
        int | None, Option(help="Rank among this many sampled items, in place of all.")
    ] = None,
    baselines: Baselines = None,
    trials: Annotated[
        int | None, Option(help="How many settings each baseline tries. Default: 15.")
    ] = None,
    paths: options.Paths = None,
    thresholds: Annotated[
        list[float] | None, repeatable("--threshold", "GAIN", "Prune here. Default: 0.1 and 0.2.")
    ] = None,
    seed: Seed = None,
) -> None:
    """Compare hinrec's lists with those of tuned baselines and of the WHyLDR paper's hybrids.

    \b
    Example: hinrec compare hybrid --target User-Business --cutoff 10 --cutoff 20
    """
    _run(comparisons.compare_hybrid, **locals())


@app.command()
@reads_graph
@options.computes
def mfhlt(
    open_graph: OpenGraph,
    target: Target = None,
    config: ConfigFile = None,
    out: Folder = None,
    models: Models = None,
    studies: Annotated[
        Texts,
        repeatable(
            "--study",
            "NAME",
            "main (the default), activity, popularity, relations, sites, features, topics, gamma, "
            "convergence, interpretation, reasons, or all.",
        ),
    ] = None,
    split: Split = None,
    folds: Folds = None,
    train: Annotated[
        list[float] | None, repeatable("--train", "SHARE", "Train on this. Default: 0.9 and 0.8.")
    ] = None,
    repeats: Repeats = None,
    test: Test = None,
    core: Core = None,
    baselines: Baselines = None,
    features: options.Features = None,
    sites: options.Sites = None,
    preset: Annotated[
        str | None, Option(metavar="tuned|paper", help="The model that the studies vary.")
    ] = None,
    tags: Annotated[
        Path | None, Option(metavar="FILE", help="For --study reasons: source, target and tag.")
    ] = None,
    name_users: Annotated[
        bool | None, Option("--name-users", help="Show users' names, in place of pseudonyms.")
    ] = None,
    seed: Seed = None,
) -> None:
    """Compare MFHLT's predicted ratings with those of its paper's baselines.

    \b
    Example: hinrec compare mfhlt --target User-Restaurant --study main --study sites
    """
    _run(comparisons.compare_mfhlt, **locals())


def _run(compare: Callable[..., Any], open_graph: Any, config: Path | None, **given: Any) -> None:
    """Lay the options over the config file, compare, and print the main table and the findings."""
    for name in {"baselines", "features", "sites"} & set(given):
        given[name] = options.named(given[name])
    given["graph"] = open_graph.keywords.get("graph")
    arguments = {"out": DEFAULT_FOLDER, **(comparisons.read_experiment(config) if config else {})}
    arguments |= {name: value for name, value in given.items() if value is not None}
    if inputs.is_pair_file(where := arguments.pop("graph", None)):
        comparison = compare(where, **arguments)
    else:
        with open_graph(graph=where and str(where)) as graph:
            comparison = compare(graph, **arguments)
    if sys.stdout.isatty():
        for caption, rows in comparison.brief():
            output.show(rows, caption or None)
    else:
        output.emit(comparison.table)
    for section in comparison.sections:
        if section.finding:
            progress.note(section.finding)
    progress.note(f"Report: {comparison.report}")

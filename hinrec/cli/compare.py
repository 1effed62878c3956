"""`hinrec compare`: each paper's experiments as one command."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from hinrec.cli import options
from hinrec.cli.graph_options import OpenGraph, reads_graph
from hinrec.cli.options import Texts, repeatable
lazy from hinrec.evaluation.comparison import Comparison

app = Typer(
    help="Run a paper's experiments on your graph, and write a report.", no_args_is_help=True
)

DEFAULT_FOLDER = Path("comparison")

Folder = Annotated[
    Path,
    Option("--out", metavar="FOLDER", help="For the report and CSV files. Run again to resume."),
]
Models = Annotated[
    list[Path] | None,
    Option("--model", metavar="FILE.py", help="Add the hinrec.Recommender classes of this file."),
]
Split = Annotated[
    str | None,
    Option("--split", metavar="KIND", help="folds, random, per-user, last or time."),
]
Folds = Annotated[int | None, Option("--folds", help="How many folds. Default: 4.")]
Repeats = Annotated[
    int | None, Option("--repeats", help="Default: 5 for a random or per-user split, else 1.")
]
Test = Annotated[
    Path | None,
    Option("--test", metavar="FILE", help="Hold out these pairs: source, target (and rating)."),
]


@app.command()
@reads_graph
@options.computes
def hybrid(
    open_graph: OpenGraph,
    target: options.Target,
    out: Folder = DEFAULT_FOLDER,
    model: Models = None,
    split: Split = None,
    folds: Folds = None,
    train: Annotated[float | None, Option(help="Train on this share, in place of folds.")] = None,
    repeats: Repeats = None,
    test: Test = None,
    path: options.Paths = None,
    threshold: Annotated[
        list[float] | None, repeatable("--threshold", "GAIN", "Prune here. Default: 0.1 and 0.2.")
    ] = None,
    n: Annotated[int, Option("-n", help="The length of the lists.")] = 10,
    seed: options.Seed = 0,
) -> None:
    """Compare single components, the WHyLDR hybrids and the default, by four-fold validation.

    \b
    Example: hinrec compare hybrid --target User-Business --out comparison
    """
    from hinrec.api.comparisons import THRESHOLDS, compare_hybrid

    with open_graph() as graph:
        comparison = compare_hybrid(
            graph,
            target,
            out=out,
            models=model or (),
            split=split,
            folds=folds,
            train=train,
            repeats=repeats,
            test=test,
            paths=path or (),
            thresholds=threshold or THRESHOLDS,
            n=n,
            seed=seed,
        )
    _present(comparison)


@app.command()
@reads_graph
@options.computes
def mfhlt(
    open_graph: OpenGraph,
    target: options.Target,
    out: Folder = DEFAULT_FOLDER,
    model: Models = None,
    study: Annotated[
        Texts,
        repeatable(
            "--study",
            "NAME",
            "main (the default), activity, sites, features, topics, gamma, convergence, "
            "interpretation, reasons, or all.",
        ),
    ] = None,
    split: Split = None,
    folds: Folds = None,
    train: Annotated[
        list[float] | None, repeatable("--train", "SHARE", "Train on this. Default: 0.9 and 0.8.")
    ] = None,
    repeats: Repeats = None,
    test: Test = None,
    baseline: Annotated[
        Texts, repeatable("--baseline", "NAME", "Run this one. Default: all.")
    ] = None,
    feature: options.Features = None,
    site: options.Sites = None,
    preset: Annotated[
        str, Option(metavar="tuned|paper", help="What the studies take apart.")
    ] = "tuned",
    tags: Annotated[
        Path | None, Option(metavar="FILE", help="For --study reasons: source, target and tag.")
    ] = None,
    seed: options.Seed = 0,
) -> None:
    """Compare MFHLT with its paper's baselines at predicting ratings, on random splits.

    \b
    Example: hinrec compare mfhlt --target User-Restaurant --study main --study sites
    """
    from hinrec.api.comparisons import compare_mfhlt

    with open_graph() as graph:
        comparison = compare_mfhlt(
            graph,
            target,
            out=out,
            models=model or (),
            studies=study or "main",
            split=split,
            folds=folds,
            train=train or (),
            repeats=repeats,
            test=test,
            baselines=baseline or None,
            features=options.named(feature),
            sites=options.named(site),
            preset=preset,
            tags=tags,
            seed=seed,
        )
    _present(comparison)


def _present(comparison: Comparison) -> None:
    """The main table, for people or as CSV in a pipe; then the findings and the report's path."""
    from hinrec import progress
    from hinrec.cli import output

    if sys.stdout.isatty():
        for caption, rows in comparison.brief():
            output.show(rows, caption or None)
    else:
        output.emit(comparison.table)
    for section in comparison.sections:
        if section.finding:
            progress.note(section.finding)
    progress.note(f"Report: {comparison.report}")

"""`hinrec evaluate`: score a model, or another tool's output, on a test set."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hinrec.cli import options
lazy from hinrec.api import evaluation
lazy from hinrec.cli.output import emit


@options.computes
def evaluate(
    model: Annotated[
        Path,
        Argument(
            metavar="MODEL",
            help="A model file, or a table of source, target, and rank, score or prediction.",
        ),
    ],
    test: Annotated[
        Path, Argument(metavar="TEST", help="A table of source, target and perhaps rating.")
    ],
    cutoffs: Annotated[
        list[int] | None, options.repeatable("--cutoff", "K", "A list length. Default: 10.")
    ] = None,
    min_rating: Annotated[
        float | None, Option(help="Count only pairs rated at least this as relevant.")
    ] = None,
    train: Annotated[
        Path | None,
        Option(metavar="FILE", help="Another tool's training pairs, for coverage and novelty."),
    ] = None,
    per_user: Annotated[bool, Option("--per-user", help="Give each user's figures.")] = False,
    out: options.Out = None,
) -> None:
    """Score a model, or another tool's output, on held-out pairs: metric, cutoff and value.

    \b
    Example: hinrec evaluate lists.model test.csv --cutoff 10 --cutoff 20
    """
    table = evaluation.evaluate(
        model, test, cutoffs or 10, min_rating=min_rating, train=train, per_user=per_user
    )
    emit(table, out)

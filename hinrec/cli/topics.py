"""Reading an MFHLT model: its topics, which match which, and which match one user or item."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hinrec.cli.options import ModelFile, Out
from hinrec.errors import RequestError
lazy from hinrec.api.models import load_model
lazy from hinrec.cli.output import emit
lazy from hinrec.mfhlt import Mfhlt

Rows = Annotated[int, Option("-n", min=1, help="How many of the strongest to show.")]


def topics(
    model: ModelFile,
    feature: Annotated[
        str | None, Argument(help="Like Movie-Actor, or just Actor. Default: list the features.")
    ] = None,
    n: Annotated[int, Option("-n", min=1, help="Words per topic.")] = 8,
    out: Out = None,
) -> None:
    """Show an MFHLT model's features, or the topics of one.

    \b
    Example: hinrec topics restaurants.model Movie-Tag
    """
    fitted = _opened(model)
    emit(fitted.topics(feature, n) if feature else fitted.features(), out)


def matches(
    model: ModelFile,
    feature: Annotated[str, Argument(help="A feature of the users or of the items.")],
    other: Annotated[str, Argument(help="A feature of the other side.")],
    word: Annotated[
        str | None, Option("--word", help="Only for those who have this word of FEATURE.")
    ] = None,
    n: Rows = 20,
    out: Out = None,
) -> None:
    """Show which topics of one feature go with which of another.

    \b
    Example: hinrec matches restaurants.model User-Tag Movie-Actor --word cowboys
    """
    emit(_opened(model).matches(feature, other, word=word, n=n), out)


def tastes(
    model: ModelFile,
    id: Annotated[str, Argument(help="A user's id or, with --label, an item's.")],
    feature: Annotated[
        str | None, Argument(help="A feature of the other side. Default: all of them.")
    ] = None,
    label: Annotated[
        str | None, Option("--label", help="Default: the label that the target starts at.")
    ] = None,
    n: Rows = 10,
    out: Out = None,
) -> None:
    """Show the topics that one user or item matches best.

    \b
    Example: hinrec tastes restaurants.model u1 Cuisine
    """
    emit(_opened(model).tastes(id, feature, label=label, n=n), out)


def _opened(path: Path) -> Mfhlt:
    model = load_model(path)
    if not isinstance(model, Mfhlt):
        raise RequestError(f"{path} has no topics. Make a model with `hinrec fit mfhlt`.")
    return model

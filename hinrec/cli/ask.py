"""Questions to a saved model: `recommend`, `predict`, `explain` and `similar`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option
lazy import pandas as pd

from hinrec.cli import options
from hinrec.cli.options import Texts
from hinrec.errors import RequestError
lazy from hinrec import progress
lazy from hinrec.api.graph import connect
lazy from hinrec.api.models import load_model
lazy from hinrec.cli.output import emit, printable, show
lazy from hinrec.crawl import read_table
lazy from hinrec.model.base import Model

NEW_SOURCE = "(new)"
ROWS_AT_ONCE = 200_000

Length = Annotated[int, Option("-n", help="The length of a list.")]
Where = Annotated[
    Texts, Option(metavar="CONDITION", help="Category=Sushi or 'price<30'. All must hold.")
]
Additions = Annotated[
    Texts,
    Option(
        "--add",
        metavar="LABEL=ID=PROFILE",
        help="""Take in a new node first: 'Business=b9={"Category": ["Sushi"]}'.""",
    ),
]


@options.computes
def recommend(
    model_file: options.ModelFile,
    sources: Annotated[Texts, Option("--for", metavar="ID", help="Who to recommend to.")] = None,
    more: options.MoreIds = None,
    everyone: Annotated[bool, Option("--all", help="Recommend to everyone.")] = False,
    new: Annotated[
        str | None,
        Option(
            metavar="PROFILE",
            help="""Events of someone new, or of the one --for: '{"Business": {"b1": 5}}'.""",
        ),
    ] = None,
    n: Length = 10,
    where: Where = None,
    allow: Annotated[
        Path | None, Option(metavar="FILE", help="Only the ids in this file's column `id`.")
    ] = None,
    deny: Annotated[
        Path | None, Option(metavar="FILE", help="None of the ids in this file's column `id`.")
    ] = None,
    add: Additions = None,
    code: options.Code = None,
    popular_if_unknown: Annotated[
        bool, Option("--popular-if-unknown", help="Give unknown ids the most popular, marked so.")
    ] = False,
    write: Annotated[
        str | None,
        Option(metavar="NAME", help="Store the lists in Neo4j, in place of all under this name."),
    ] = None,
    graph: options.Server = None,
    out: options.Out = None,
) -> None:
    """Recommend from a saved model. It needs no Neo4j, unless you --write.

    \b
    Example: hinrec recommend lists.model --for ann -n 5 --where Category=Sushi
    """
    sources = options.ids(sources, more)
    if everyone == bool(sources or new is not None) or (new is not None and len(sources or ()) > 1):
        raise RequestError(
            "Say who to recommend to: --for ID, --all, --new PROFILE, or one --for with --new."
        )
    if write is not None and new is not None:
        raise RequestError("Someone new is not in Neo4j, so their list cannot be written there.")
    model = _opened(model_file, add, code)
    if new is not None:
        sources = sources or [NEW_SOURCE]
        model = _with_node(model, model.target.start, sources[0], new)
    ids = sources or model.sources.ids.tolist()
    allowed = _ids_in(allow) if allow else None
    denied = _ids_in(deny) if deny else ()
    step = max(1, ROWS_AT_ONCE // max(n, 1))
    lists = (
        model.recommend(
            ids[start : start + step],
            n,
            where=where or (),
            allow=allowed,
            deny=denied,
            popular_if_unknown=popular_if_unknown,
        )
        for start in range(0, len(ids), step)
    )
    if write is None:
        emit(lists, out)
        return
    whole = pd.concat(lists, ignore_index=True)
    with connect(graph) as opened:
        progress.note(
            f"Stored {opened.write_back(model, write, whole, sources):,} recommendations."
        )
    if out:
        emit(whole, out)


@options.computes
def predict(
    model_file: options.ModelFile,
    pairs: Annotated[
        Path, Argument(metavar="PAIRS", help="A table with the columns source and target.")
    ],
    add: Additions = None,
    code: options.Code = None,
    out: options.Out = None,
) -> None:
    """Predict each pair's rating or score. Pairs with an end of no history are marked cold.

    \b
    Example: hinrec predict ratings.model pairs.csv --out predictions.csv
    """
    model = _opened(model_file, add, code)
    labels = model.target.start, model.target.end
    answers = model.predict(read_table(pairs, ["source", "target"], labels=labels))
    for end, nodes in ("source", model.sources), ("target", model.targets):
        cold = answers.loc[answers["cold"], end].unique()
        if len(unknown := cold[nodes.find(cold) < 0]):
            progress.note(
                f"Answered with no history: {len(unknown):,} unknown {nodes.label} ids, "
                f"such as {unknown[0]!r}.{nodes.site_hint(unknown[0])}"
            )
    emit(answers, out)


def explain(
    model_file: options.ModelFile,
    source: Annotated[str, Argument(metavar="SOURCE")],
    target: Annotated[str, Argument(metavar="TARGET")],
    cypher: Annotated[
        bool, Option("--cypher", help="Print the query that shows the walks in Neo4j Browser.")
    ] = False,
    add: Additions = None,
    code: options.Code = None,
    out: options.Out = None,
) -> None:
    """Split one pair's score into parts, with the walks behind them.

    \b
    Example: hinrec explain lists.model ann b3
    """
    explanation = _opened(model_file, add, code).explain(source, target)
    if out:
        emit(explanation.to_frame(), out)
    if cypher:
        print(printable(explanation.cypher or "// This explanation cites no walks."))
    elif not out:
        print(printable(str(explanation)))


def similar(
    model_file: options.ModelFile,
    id: Annotated[str, Argument(metavar="ID")],
    label: Annotated[
        str | None, Option("--label", help="Its label. Default: that of what is recommended.")
    ] = None,
    n: Length = 10,
    where: Where = None,
    add: Additions = None,
    code: options.Code = None,
    out: options.Out = None,
) -> None:
    """List the items most like one item, or the users most like one user.

    \b
    Example: hinrec similar lists.model ann --label User
    """
    emit(_opened(model_file, add, code).similar(id, n, label=label, where=where or ()), out)


def summary(
    model_file: options.ModelFile, code: options.Code = None, out: options.Out = None
) -> None:
    """Show what a fit chose, and its held-out score beside popularity's.

    \b
    Example: hinrec summary lists.model
    """
    model = load_model(model_file, code or ())
    if out:
        emit(model.summary(), out)
    else:
        show_summary(model)


def show_summary(model: Model) -> None:
    show(model.summary())
    if model.report:
        print(printable(str(model.report)))
    if model.drift:
        due = " A refit is due." * model.refit_due
        print(f"Updates have changed {model.drift:.1%} of the edges since the fit.{due}")


def _opened(path: Path, additions: Texts, code: Texts) -> Model:
    model = load_model(path, code or ())
    for text in additions or ():
        head, brace, profile = text.partition("={")
        label, equals, id = head.partition("=")
        if not (brace and equals):
            raise RequestError("""Write --add like 'Business=b9={"Category": ["Sushi"]}'.""")
        model = _with_node(model, label, id, "{" + profile)
    return model


def _with_node(model: Model, label: str, id: str, text: str) -> Model:
    try:
        profile = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise RequestError(f"The profile is not JSON: {error}.") from None
    if not isinstance(profile, dict):
        raise RequestError("""A profile is a JSON object, like {"Business": ["b1", "b2"]}.""")
    model, unknown = model.add(label, id, profile)
    if unknown:
        progress.note(f"Left out, as the graph does not know them: {', '.join(unknown)}")
    return model


def _ids_in(path: Path) -> list[str]:
    return read_table(path, ["id"])["id"].tolist()

"""Questions to a saved model: `recommend`, `predict`, `explain`, `why-not` and `similar`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option
lazy import pandas as pd

from hinrec.cli import options
from hinrec.cli.options import Texts
from hinrec.cli.rule_options import ReadRules, takes_rules
from hinrec.errors import RequestError
lazy from hinrec import progress
lazy from hinrec.api.graph import connect
lazy from hinrec.api.models import load_model
lazy from hinrec.cli.output import emit, printable, show
lazy from hinrec.crawl import read_table
lazy from hinrec.model.base import Model
lazy from hinrec.model.constraints import report_unknown
lazy from hinrec.model.tables import to_frame

NEW_SOURCE = "(new)"
ROWS_AT_ONCE = 200_000

Length = Annotated[int, Option("-n", help="The length of a list.")]
Additions = Annotated[
    Texts,
    Option(
        "--add",
        metavar="LABEL=ID=PROFILE",
        help="""Take in a new node first: 'Business=b9={"Category": ["Sushi"]}'.""",
    ),
]


@options.computes
@takes_rules
def recommend(
    read_rules: ReadRules,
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
    group: Annotated[
        str | None,
        Option(metavar="average|least_misery", help="Make one list for all of --for together."),
    ] = None,
    add: Additions = None,
    code: options.Code = None,
    popular_if_unknown: Annotated[
        bool, Option("--popular-if-unknown", help="Give unknown ids the most popular, marked so.")
    ] = False,
    reasons: Annotated[
        bool, Option("--reasons", help="Add a sentence for each entry, and its evidence as JSON.")
    ] = False,
    name_friends: Annotated[
        bool, Option("--name-friends", help="Let a reason name the source's own friends.")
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
    if group is not None and (not sources or write is not None or popular_if_unknown or reasons):
        raise RequestError(
            "--group needs --for, and takes no --write, --reasons or --popular-if-unknown."
        )
    model = _opened(model_file, add, code, mapped=not everyone)
    rules = read_rules(model.target)
    if new is not None:
        sources = sources or [NEW_SOURCE]
        model = _with_node(model, model.target.start, sources[0], new)
    if group is not None:
        emit(model.recommend_group(sources, n, strategy=group, rules=rules), out)
        return
    report_unknown(model.unknown_ids(rules), model.targets)
    ids, step = sources or model.sources.ids.tolist(), max(1, ROWS_AT_ONCE // max(n, 1))
    batches = (ids[start : start + step] for start in range(0, len(ids), step))
    flags = {"popular_if_unknown": popular_if_unknown, "name_friends": name_friends}
    columns = (model.lists(batch, n, rules=rules, reasons=reasons, **flags) for batch in batches)
    lists = (_flat(to_frame(each, model.sources, model.targets), out) for each in columns)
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
        Path, Argument(metavar="PAIRS", help="A table of source, target and perhaps time.")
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
    answers = model.predict(read_table(pairs, ["source", "target"], ["time"], labels=labels))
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


@takes_rules
def why_not(
    read_rules: ReadRules,
    model_file: options.ModelFile,
    source: Annotated[str, Argument(metavar="SOURCE")],
    target: Annotated[str, Argument(metavar="TARGET")],
    n: Length = 10,
    add: Additions = None,
    code: options.Code = None,
    out: options.Out = None,
) -> None:
    """Say why an item is not in a list: already had, left out by which rule, or ranked where.

    \b
    Example: hinrec why-not lists.model ann b3 --where Category=Sushi
    """
    model = _opened(model_file, add, code)
    answer = model.why_not(source, target, n, rules=read_rules(model.target))
    if out:
        emit(pd.DataFrame([vars(answer)]).drop(columns="explanation"), out)
    else:
        print(printable(repr(answer)))


@takes_rules
def similar(
    read_rules: ReadRules,
    model_file: options.ModelFile,
    ids: Annotated[Texts, Argument(metavar="ID", help="One id, or a basket of several.")] = None,
    text: Annotated[
        str | None, Option(metavar="SENTENCE", help="Compare the items' texts with this.")
    ] = None,
    label: Annotated[
        str | None, Option("--label", help="Its label. Default: that of what is recommended.")
    ] = None,
    n: Length = 10,
    add: Additions = None,
    code: options.Code = None,
    out: options.Out = None,
) -> None:
    """List the items most like an item, a basket or a sentence, or users like a user.

    \b
    Example: hinrec similar lists.model ann --label User
    """
    model = _opened(model_file, add, code)
    emit(model.similar(ids, n, label=label, text=text, rules=read_rules(model.target)), out)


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


def _flat(lists: pd.DataFrame, out: Path | None) -> pd.DataFrame:
    """Outside a JSON file, the evidence is one cell of JSON text."""
    if "evidence" not in lists or (out and out.suffix.lower() == ".json"):
        return lists
    texts = [json.dumps(each, ensure_ascii=False) for each in lists["evidence"]]
    return lists.assign(evidence=pd.Series(texts, dtype="str"))


def _opened(path: Path, additions: Texts, code: Texts, mapped: bool = True) -> Model:
    model = load_model(path, code or (), mapped=mapped)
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

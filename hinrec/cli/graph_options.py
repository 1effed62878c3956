"""The options of every command that reads a graph, declared once."""

from collections.abc import Callable
from functools import partial, wraps
from inspect import Parameter, signature
from typing import Annotated, Any

from typer import Option

from hinrec.cli import options
from hinrec.cli.options import Texts
from hinrec.errors import RequestError
lazy from hinrec.api.graph import Graph, connect

type OpenedGraph = Graph  # an alias is lazy, so reading a signature does not import the library
type OpenGraph = Callable[[], Graph]


def _key(role: str, owner: str) -> Any:
    meaning = f"In a graph of your own, the property with the {role}. Default: guessed."
    return Option(f"--{role}-property", metavar=f"[{owner}=]KEY", help=meaning)


def open_graph(
    graph: options.Graph = None,
    only: Annotated[
        Texts, Option(metavar="LABEL|TYPE,…", help="Read only these labels or relations.")
    ] = None,
    exclude: Annotated[
        Texts, Option(metavar="LABEL|TYPE,…", help="Do not read these labels or relations.")
    ] = None,
    least: Annotated[
        Texts,
        Option(metavar="HOP=COUNT", help="Movie-User=3 hides movies with fewer users from models."),
    ] = None,
    id_property: Annotated[Texts, _key("id", "LABEL")] = None,
    name_property: Annotated[Texts, _key("name", "LABEL")] = None,
    rating_property: Annotated[Texts, _key("rating", "TYPE")] = None,
    weight_property: Annotated[Texts, _key("weight", "TYPE")] = None,
    time_property: Annotated[Texts, _key("time", "TYPE")] = None,
    undirected: Annotated[
        Texts, Option(metavar="TYPE", help="A relationship type whose direction means nothing.")
    ] = None,
    reviews: Annotated[
        Texts,
        Option(
            metavar="METAPATH",
            help="Ratings kept on nodes, as in User-Review-Business, or none. Default: guessed.",
        ),
    ] = None,
) -> OpenedGraph:
    return connect(
        graph or None,
        only=_names(only),
        exclude=_names(exclude),
        least=_counts(least),
        id_property=_keys(id_property),
        name_property=_keys(name_property),
        rating_property=_keys(rating_property),
        weight_property=_keys(weight_property),
        time_property=_keys(time_property),
        undirected=undirected or (),
        reviews=options.named(reviews),
    )


def reads_graph(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of `open_graph`.

    Its first parameter, `open_graph: OpenGraph`, becomes that function with the options filled in.
    """
    shared = signature(open_graph).parameters
    _, *own = signature(command).parameters.values()

    @wraps(command)
    def run(**arguments: Any) -> None:
        chosen = {name: arguments.pop(name) for name in shared if name in arguments}
        command(partial(open_graph, **chosen), **arguments)

    parameters = [each.replace(kind=Parameter.KEYWORD_ONLY) for each in (*own, *shared.values())]
    return options.with_parameters(run, parameters)


def _names(texts: Texts) -> list[str]:
    return [name.strip() for text in texts or () for name in text.split(",") if name.strip()]


def _keys(texts: Texts) -> dict[str, str] | None:
    parts = (text.rpartition("=") for text in texts or ())
    return {owner or "*": key for owner, _, key in parts} or None


def _counts(texts: Texts) -> dict[str, int]:
    counts = _keys(texts) or {}
    if "*" in counts or not all(count.isdecimal() and len(count) < 10 for count in counts.values()):
        raise RequestError("Write --least like Movie-User=3.")
    return {hop: int(count) for hop, count in counts.items()}

"""The options of every command that reads a graph, declared once."""

from collections.abc import Callable
from functools import partial, wraps
from inspect import Parameter, signature
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

from typer import Option

from hinrec.cli import options

if TYPE_CHECKING:
    from hinrec.api.graph import Graph

OpenGraph: TypeAlias = Callable[[], "Graph"]


def _property(flag: str, meaning: str) -> Any:
    return Option(flag, metavar="[LABEL=]KEY", help=f"In a graph of your own: {meaning}")


def open_graph(
    graph: options.Graph = None,
    id_property: Annotated[
        list[str] | None, _property("--id-property", "the property that identifies a node.")
    ] = None,
) -> "Graph":
    from hinrec.api.graph import connect

    return connect(graph)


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
    run.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run

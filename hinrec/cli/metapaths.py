"""Commands that look at a graph: `schema`, `paths`, `path` and `cypher`."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, echo

from hinrec.cli import options
from hinrec.cli.graph_options import OpenGraph, open_graph, reads_graph
from hinrec.errors import RequestError
lazy from hinrec import compute, progress
lazy from hinrec.cli.output import emit, printable


@reads_graph
def schema(open_graph: OpenGraph, out: options.Out = None) -> None:
    """List the graph's labels and relations, with their counts and properties.

    \b
    Example: hinrec schema
    """
    with open_graph() as graph:
        emit(graph.schema().to_frame(), out)


@reads_graph
@options.computes
def paths(
    open_graph: OpenGraph,
    start: Annotated[str | None, Argument(metavar="LABEL", help="Default: every label.")] = None,
    max_hops: Annotated[int, Option(min=1, help="The length of the longest metapath.")] = 3,
    target: Annotated[
        str | None,
        Option(metavar="METAPATH", help="Rank the metapaths by how well they predict this one."),
    ] = None,
    out: options.Out = None,
) -> None:
    """List the metapaths from a label, with their information gain (bits) and size (pairs).

    \b
    Example: hinrec paths User --max-hops 4
    """
    with open_graph() as graph:
        emit(graph.paths(start, max_hops, target=target), out)


@reads_graph
@options.computes
def path(
    open_graph: OpenGraph,
    metapath: Annotated[
        str, Argument(metavar="METAPATH", help="Or Cypher that returns source, target and weight.")
    ],
    sources: Annotated[
        list[str] | None, Option("--for", metavar="ID", help="Start here only. May be repeated.")
    ] = None,
    more: options.MoreIds = None,
    engine: Annotated[
        str, Option(metavar="sparse|cypher", help="Multiply matrices here, or count in Neo4j.")
    ] = "sparse",
    weighted: Annotated[
        bool, Option("--weighted", help="Count a walk as the product of its edges' weights.")
    ] = False,
    measure: Annotated[
        str,
        Option(metavar="NAME", help="count, or a similarity: pathsim, hetesim, degree-weighted."),
    ] = "count",
    show_cypher: Annotated[
        bool, Option("--show-cypher", help="Print the query instead of running it.")
    ] = False,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write a .csv, .json or .parquet table, or a .npz matrix."),
    ] = None,
) -> None:
    """Count the walks along a metapath, as source, target and count.

    \b
    Example: hinrec path User-Business-Category --for ann
    """
    sources = options.ids(sources, more)
    if show_cypher and measure != "count":
        raise RequestError("Only counts have a Cypher query. Leave out --measure or --show-cypher.")
    how: dict[str, Any] = {"engine": engine, "weighted": weighted, "measure": measure}
    with open_graph() as graph:
        if show_cypher:
            echo(printable(graph.path_cypher(metapath, sources, weighted=weighted)))
        elif out and out.suffix.lower() == ".npz":
            graph.path_matrix(metapath, sources, **how).save(out)
            progress.note(f"Wrote {out}.")
        else:
            emit(graph.path_frames(metapath, sources, **how), out)


def cypher(
    query: Annotated[str, Argument(metavar="QUERY")],
    parameters: Annotated[
        list[str] | None,
        Option(
            "--param", metavar="NAME=TEXT", help="Text for $NAME. For a number or list: NAME:=JSON."
        ),
    ] = None,
    write: Annotated[
        bool, Option("--write", help="Let the query change the graph or load a file.")
    ] = False,
    graph: options.Server = None,
    out: options.Out = None,
    memory: options.Memory = None,
) -> None:
    """Run your own Cypher and get a table. It may only read, unless you add --write.

    \b
    Example: hinrec cypher 'MATCH (:User {id: $me})-->(b) RETURN b.id' --param me=ann
    """
    values = dict(map(_parameter, parameters or ()))
    with compute.using(memory=memory), open_graph(graph) as opened, progress.task("Querying"):
        table = opened.cypher(query, values, write=write)
    for name, column in table.items():
        if column.dtype == object:
            table[name] = column.map(_text, na_action="ignore").astype("str")
    if len(table.columns):
        emit(table, out)


def _parameter(text: str) -> tuple[str, object]:
    """Plain values stay text, because ids are text: `007` is not 7."""
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise RequestError(f"Write --param like name=text or name:=5, not {text!r}.")
    try:
        return (name[:-1], json.loads(value)) if name.endswith(":") else (name, value)
    except ValueError, RecursionError:
        raise RequestError(f"The value of {name[:-1]} is not JSON: {value[:100]}") from None


def _text(cell: object) -> str:
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return str(cell)

"""`hinrec serve`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hinrec.cli import options
from hinrec.cli.graph_options import OpenGraph, reads_graph
from hinrec.errors import RequestError
lazy from hinrec import compute
lazy from hinrec.model.code import classes_in
lazy from hinrec.web import server


@reads_graph
def serve(
    open_graph: OpenGraph,
    models: Annotated[list[Path], Argument(metavar="MODEL...", help="Files made by `hinrec fit`.")],
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Any address but loopback needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    token_file: Annotated[
        Path | None,
        Option(metavar="FILE", help="Holds the token that clients send. Default: HINREC_TOKEN."),
    ] = None,
    code: options.Code = None,
    workers: Annotated[int, Option(min=1, help="Processes that answer requests.")] = 1,
    threads: options.Threads = None,
    memory: options.Memory = None,
    live: Annotated[
        bool, Option("--live", help="Take events at POST /events, and follow the graph in Neo4j.")
    ] = False,
) -> None:
    """Answer over HTTP, and show the explorer in a browser.

    A model file that is replaced is picked up without a restart. Only --live needs Neo4j, and uses
    the options that follow it.

    \b
    Example: hinrec serve movies.model restaurants.model --port 8000
    """
    if not live and any(getattr(open_graph, "keywords", {}).values()):
        raise RequestError("--graph and the other options for reading a graph need --live.")
    token = os.environ.get("HINREC_TOKEN") or None
    if token_file:
        token = token_file.read_text(encoding="utf-8-sig", errors="replace").strip()
    for file in code or ():
        classes_in(file)
    with compute.using(threads=threads, memory=memory):
        server.serve(models, host, port, token, workers=workers, live=open_graph if live else None)

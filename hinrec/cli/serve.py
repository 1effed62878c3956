"""`hinrec serve`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hinrec.cli import options
lazy from hinrec import compute
lazy from hinrec.web import server


def serve(
    models: Annotated[list[Path], Argument(metavar="MODEL...", help="Files made by `hinrec fit`.")],
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Any address but loopback needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    token_file: Annotated[
        Path | None,
        Option(metavar="FILE", help="Holds the token that clients send. Default: HINREC_TOKEN."),
    ] = None,
    workers: Annotated[int, Option(min=1, help="Processes that answer requests.")] = 1,
    threads: options.Threads = None,
    memory: options.Memory = None,
) -> None:
    """Answer over HTTP, and show the explorer in a browser.

    It needs no Neo4j. A model file that is replaced is picked up without a restart.

    \b
    Example: hinrec serve movies.model restaurants.model --port 8000
    """
    token = os.environ.get("HINREC_TOKEN") or None
    if token_file:
        token = token_file.read_text(encoding="utf-8-sig", errors="replace").strip()
    with compute.using(threads=threads, memory=memory):
        server.serve(models, host, port, token, workers=workers)

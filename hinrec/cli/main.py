"""The `hinrec` program: its commands, error messages and exit codes."""

import atexit
import gc
import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

import hinrec
from hinrec.cli.commands import lazy_group
from hinrec.errors import HinrecError
lazy from hinrec.cli.output import printable
lazy from hinrec.progress import console

COMMANDS = {
    "demo": "demo",
    "init": "init",
    "load": "load",
    "datasets": "load",
    "remove": "load",
    "link": "link",
    "links": "link",
    "unlink": "link",
    "schema": "metapaths",
    "paths": "metapaths",
    "path": "metapaths",
    "cypher": "metapaths",
    "fit": "fit",
    "update": "update",
    "summary": "ask",
    "recommend": "ask",
    "predict": "ask",
    "explain": "ask",
    "why-not": "ask",
    "similar": "ask",
    "topics": "topics",
    "matches": "topics",
    "tastes": "topics",
    "evaluate": "evaluate",
    "compare": "compare",
    "export": "export",
    "embeddings": "export",
    "serve": "serve",
    "db": "db",
}
"""Each command with its module in this package, in the order of `--help`."""

app = typer.Typer(
    cls=lazy_group(COMMANDS),
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"hinrec {hinrec.__version__}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Explained recommendations from heterogeneous networks in Neo4j. Try: hinrec demo"""


class _Notes(logging.Handler):
    """Prints the library's log on standard error."""

    def emit(self, record: logging.LogRecord) -> None:
        console().print(printable(record.getMessage()))


@contextmanager
def _interruptible() -> Iterator[None]:
    """Treat SIGTERM like Ctrl-C. Either sets the exit code, even if a library wraps the error."""
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, interrupt)
    try:
        yield
    except BaseException as ending:
        succeeded = isinstance(ending, SystemExit) and not ending.code
        if received and not succeeded:
            sys.exit(128 + received[0])
        raise


def main() -> None:
    gc.set_threshold(200_000)  # or imports spend a fifth of their time searching for garbage
    atexit.register(gc.freeze)  # searching the libraries for garbage at exit takes half a second
    log = logging.getLogger("hinrec")
    log.addHandler(_Notes())
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        with _interruptible():
            app(prog_name="hinrec")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (HinrecError, OSError) as error:
        log.error("Error: %s", error)
        sys.exit(1)

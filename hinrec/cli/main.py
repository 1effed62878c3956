"""The `hinrec` program: its commands, and how its errors end."""

import atexit
import gc
import logging
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import typer

from hinrec.cli import ask, compare, db, demo, fit, init, link, load, metapaths, serve, topics
from hinrec.errors import HinrecError

app = typer.Typer(
    help="Explained recommendations from heterogeneous networks in Neo4j. Try: hinrec demo",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

COMMANDS: list[Callable[..., None]] = [
    demo.demo,
    init.init, load.load, load.datasets, load.remove,
    link.link, link.links, link.unlink,
    metapaths.schema, metapaths.paths, metapaths.path, metapaths.cypher,
    ask.recommend, ask.predict, ask.explain, ask.similar,
    topics.topics, topics.matches, topics.tastes,
    serve.serve,
]  # fmt: skip
GROUPS = {"db": db.app, "fit": fit.app, "compare": compare.app}

for command in COMMANDS:
    app.command()(command)
for name, group in GROUPS.items():
    app.add_typer(group, name=name)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from hinrec.cli.output import printable
        from hinrec.progress import console

        console.print(printable(record.getMessage()))


@contextmanager
def _interruptible() -> Iterator[None]:
    """`kill` tidies up as Ctrl-C does. Both set the exit code, whatever a library makes of them."""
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

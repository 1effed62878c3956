"""Notes and progress bars, on standard error so that results can be piped."""

import logging
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import cache

lazy from rich.console import Console
lazy from rich.progress import (
    BarColumn,
    Progress,
    TaskProgressColumn,
    TextColumn,
    TimeElapsedColumn,
)

SECONDS_BETWEEN_NOTES = 10

log = logging.getLogger("hinrec")
_display = threading.Lock()
_muted = ContextVar("muted", default=False)


@cache
def console() -> Console:
    return Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def note(message: str) -> None:
    """Tell the user something. The command line prints it; Python logs it at level INFO."""
    if not _muted.get():
        log.info("%s", message)


def muted() -> AbstractContextManager[object]:
    """Show no notes and no bars from this thread while the block runs."""
    return _muted.set(True)


@contextmanager
def task(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Show a bar while the block runs, and yield the function that advances it.

    Only the outermost task shows. Without a terminal, a slow task leaves a note now and then.
    """
    if _muted.get() or not _display.acquire(blocking=False):
        yield lambda amount: None
        return
    try:
        show = _bar if console().is_terminal else _notes
        with show(description, total) as advance:
            yield advance
    finally:
        _display.release()


def track[T](items: Collection[T], description: str) -> Iterator[T]:
    """Iterate under a bar."""
    with task(description, len(items)) as advance:
        for item in items:
            yield item
            advance(1)


@contextmanager
def _bar(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    title = TextColumn("{task.description}", markup=False)
    columns = title, BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console(), transient=True, redirect_stdout=False) as bar:
        handle = bar.add_task(description, total=total)
        yield lambda amount: bar.advance(handle, amount)


@contextmanager
def _notes(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    done, ended = 0.0, threading.Event()

    def advance(amount: float) -> None:
        nonlocal done
        done += amount

    def tell() -> None:
        while not ended.wait(SECONDS_BETWEEN_NOTES):
            so_far = f"{done / total:.0%}" if total else f"{done:,.0f}"
            note(f"{description}: {so_far if done else 'working'}")

    threading.Thread(target=tell, daemon=True).start()
    try:
        yield advance
    finally:
        ended.set()

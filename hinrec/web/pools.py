"""Thread pools with bounded queues, one per kind of work, so that no kind can starve another."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from enum import Enum

from starlette.exceptions import HTTPException

RETRY_AFTER_SECONDS = 1


class Work(Enum):
    """A kind of request, with how many of them run at once and how many more may wait."""

    INSTANT = 0, 0
    """Runs on the event loop, since it takes no longer than handing it to a thread would."""
    LOOKUP = 2, 256
    SINGLE = 2, 128
    """Scores for one source or one target."""
    BATCH = 1, 32
    """One at a time, because each may use all the threads and the whole memory budget."""
    WRITE = 8, 256
    """These threads mostly wait for Neo4j."""


class Pool:
    """Runs functions under the `hinrec.using` settings that held when the pool was made.

    Only the event loop calls it, so its count needs no lock.
    """

    def __init__(self, work: Work) -> None:
        threads, waiting = work.value
        self._executor = ThreadPoolExecutor(threads, f"hinrec-{work.name}") if threads else None
        self._places = threads + waiting
        self._context = copy_context()

    def check_room(self) -> None:
        if self._executor and not self._places:
            raise unavailable("The service is busy with requests of this kind. Try again shortly.")

    async def run[T](self, function: Callable[[], T]) -> T:
        self.check_room()
        context = self._context.copy()
        if self._executor is None:
            return context.run(function)
        self._places -= 1
        try:
            return await asyncio.wrap_future(self._executor.submit(context.run, function))
        finally:
            self._places += 1


def unavailable(message: str) -> HTTPException:
    return HTTPException(503, message, {"Retry-After": str(RETRY_AFTER_SECONDS)})

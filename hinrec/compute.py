"""Where heavy work runs, and how much memory it may take.

Heavy work is a *block function* `function(shared, block)`: pure, importable by name, and free of
the GIL in its hot loops (`numba.njit(nogil=True, cache=True)`, NumPy, SciPy). `map_blocks` runs it
on this machine's threads or on a Dask cluster, with the same results.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, TypeVar

import psutil
from threadpoolctl import ThreadpoolController

from hinrec.errors import BudgetError, RequestError

Shared = TypeVar("Shared")
Block = TypeVar("Block")
Result = TypeVar("Result")

BLOCK_BYTES = 32 << 20


@dataclass(frozen=True)
class Resources:
    threads: int
    memory: int
    """The budget in bytes."""
    cluster: Any = None
    """A `hinrec.cluster.Cluster`, when blocks run on Dask."""


_cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
_resources = Resources(threads=_cores or 1, memory=psutil.virtual_memory().total // 2)
_this_thread = threading.local()


def resources() -> Resources:
    return _resources


@contextmanager
def using(
    *, threads: int | None = None, memory: int | str | None = None, scheduler: str | None = None
) -> Iterator[None]:
    """Run the block with this many threads, this memory budget (`"2GB"`) or this Dask scheduler."""
    global _resources
    if threads is not None and threads < 1:
        raise RequestError("The number of threads must be 1 or more.")
    before = _resources
    with ExitStack() as stack:
        chosen = replace(before, threads=threads or before.threads)
        if threads:
            stack.enter_context(_thread_pools().limit(limits=threads))
        if memory is not None:
            chosen = replace(chosen, memory=_bytes(memory))
        if scheduler:
            from hinrec.cluster import connect

            chosen = replace(chosen, cluster=stack.enter_context(connect(scheduler)))
        _resources = chosen
        try:
            yield
        finally:
            _resources = before


def require(size: float, work: str) -> None:
    """Refuse `work` beforehand if its estimated `size` in bytes is over the budget."""
    if size > _resources.memory:
        raise BudgetError(
            f"{work} needs about {size / 1e6:,.0f} MB, over the budget of "
            f"{_resources.memory / 1e6:,.0f} MB. Raise it with --memory, or ask for less."
        )


def row_blocks(rows: int, row_bytes: float, most: int = 2048) -> list[slice]:
    """Cut rows into blocks of bounded size.

    The cut depends on the data alone, so results are the same on any number of threads or workers.
    """
    step = max(1, min(most, int(BLOCK_BYTES / max(row_bytes, 1))))
    return [slice(start, min(start + step, rows)) for start in range(0, rows, step)]


def map_blocks(
    function: Callable[[Shared, Block], Result], shared: Shared, blocks: Iterable[Block]
) -> Iterator[Result]:
    """Yield `function(shared, block)` for each block, in order.

    Nothing may change `shared`, then or later: a cluster sees a copy, and may keep it.
    A call from within a block function runs in place.
    """
    blocks = list(blocks)
    if len(blocks) < 2 or getattr(_this_thread, "in_block", False):
        return (function(shared, block) for block in blocks)
    if _resources.cluster:
        return _resources.cluster.map(run_block, function, shared, blocks)
    return _map_on_threads(function, shared, blocks)


def run_block(function: Callable[[Shared, Block], Result], shared: Shared, block: Block) -> Result:
    _this_thread.in_block = True
    try:
        return function(shared, block)
    finally:
        _this_thread.in_block = False


def _map_on_threads(
    function: Callable[[Shared, Block], Result], shared: Shared, blocks: list[Block]
) -> Iterator[Result]:
    threads = _resources.threads
    running: deque[Future[Result]] = deque()
    with _thread_pools().limit(limits=1):  # BLAS threads inside ours would fight for the cores
        try:
            for block in blocks:
                running.append(_pool(threads).submit(run_block, function, shared, block))
                if len(running) > 2 * threads:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            for future in running:
                future.cancel()


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, thread_name_prefix="hinrec")


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (its BLAS must be loaded to be controlled)

    return ThreadpoolController()


def _bytes(size: int | str) -> int:
    from pydantic import ByteSize, TypeAdapter, ValidationError

    try:
        return int(TypeAdapter(ByteSize).validate_python(size))
    except ValidationError:
        raise RequestError(f"{size!r} is not an amount of memory. Write it like 2GB.") from None

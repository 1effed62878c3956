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
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, replace
from functools import cache

import psutil
from threadpoolctl import ThreadpoolController
lazy from pydantic import ByteSize, TypeAdapter, ValidationError

from hinrec.errors import BudgetError, RequestError
lazy from hinrec.cluster import Cluster, connect

BLOCK_BYTES = 32 << 20


@dataclass(frozen=True)
class Resources:
    threads: int
    memory: int
    """The budget in bytes."""
    cluster: Cluster | None = None


_MACHINE = Resources(os.process_cpu_count() or 1, psutil.virtual_memory().total // 2)
_resources = ContextVar("resources", default=_MACHINE)
_in_block = ContextVar("in_block", default=False)


def resources() -> Resources:
    """The settings of the calling thread or task."""
    return _resources.get()


@contextmanager
def using(
    *, threads: int | None = None, memory: int | str | None = None, scheduler: str | None = None
) -> Iterator[None]:
    """Run the block with this many threads, this memory budget (`"2GB"`) or this Dask scheduler.

    The settings belong to the calling thread or task. Others keep their own.
    """
    if threads is not None and not (isinstance(threads, int) and threads >= 1):
        raise RequestError(f"threads must be a whole number of 1 or more, not {threads!r}.")
    with ExitStack() as stack:
        chosen = replace(resources(), threads=threads or resources().threads)
        if memory is not None:
            chosen = replace(chosen, memory=_bytes(memory))
        if scheduler:
            chosen = replace(chosen, cluster=stack.enter_context(connect(scheduler)))
        with _resources.set(chosen):
            yield


def require(size: float, work: str) -> None:
    """Refuse `work` beforehand if its estimated `size` in bytes is over the budget."""
    if size > (budget := resources().memory):
        raise BudgetError(
            f"{work} needs about {size / 1e6:,.0f} MB, over the budget of "
            f"{budget / 1e6:,.0f} MB. Raise it with --memory, or ask for less."
        )


def row_blocks(rows: int, row_bytes: float, most: int = 2048) -> list[slice]:
    """Cut rows into blocks of bounded size.

    The cut depends on the data alone, so results are the same on any number of threads or workers.
    """
    step = max(1, min(most, int(BLOCK_BYTES / max(row_bytes, 1))))
    return [slice(start, min(start + step, rows)) for start in range(0, rows, step)]


def map_blocks[Shared, Block, Result](
    function: Callable[[Shared, Block], Result], shared: Shared, blocks: Iterable[Block]
) -> Iterator[Result]:
    """Yield `function(shared, block)` for each block, in order.

    Nothing may change `shared`, then or later: a cluster sees a copy, and may keep it.
    A call from within a block function runs in place.
    """
    blocks = list(blocks)
    if _in_block.get():
        return (function(shared, block) for block in blocks)
    if len(blocks) < 2:
        with one_blas_thread:
            return iter([function(shared, block) for block in blocks])
    if cluster := resources().cluster:
        return cluster.map(run_block, function, shared, blocks)
    return _map_on_threads(function, shared, blocks)


def run_block[Shared, Block, Result](
    function: Callable[[Shared, Block], Result], shared: Shared, block: Block
) -> Result:
    with _in_block.set(True), one_blas_thread:
        return function(shared, block)


def _map_on_threads[Shared, Block, Result](
    function: Callable[[Shared, Block], Result], shared: Shared, blocks: list[Block]
) -> Iterator[Result]:
    """Each call has its own pool: a shared one could fill with blocks that wait for this call."""
    threads = resources().threads
    running: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(threads, thread_name_prefix="hinrec")
    try:
        for block in blocks:
            running.append(pool.submit(copy_context().run, run_block, function, shared, block))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


class _OneBlasThread:
    """Holds BLAS to one thread for as long as any thread is inside the block.

    BLAS rounds differently on each number of threads, and its threads would compete with ours.
    The setting is the whole process's, so the last to leave restores it.
    """

    def __init__(self) -> None:
        self._lock, self._users, self._limit = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit.enter_context(_thread_pools().limit(limits=1))
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.close()


one_blas_thread = _OneBlasThread()


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (its BLAS must be loaded to be controlled)

    return ThreadpoolController()


def _bytes(size: int | str) -> int:
    try:
        return int(TypeAdapter(ByteSize).validate_python(size))
    except ValidationError:
        raise RequestError(f"{size!r} is not an amount of memory. Write it like 2GB.") from None

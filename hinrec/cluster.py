"""Running block functions on `dask.distributed`."""

import ctypes
import platform
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import cache, partial
from typing import Any
from uuid import uuid4

lazy import dask
lazy import distributed

from hinrec.errors import HinrecError, RequestError

CONNECT_SECONDS = 10
SECONDS_WITHOUT_WORKERS = 60
"""How long a block waits on a cluster with no workers, which may just be restarting them."""


class Cluster:
    """A client of the Dask scheduler at `address`."""

    def __init__(self, client: distributed.Client, address: str) -> None:
        self.client, self.address = client, address
        self._last_sent: tuple[Any, distributed.Future] | None = None
        """What the last step shared, and the future that holds it on the cluster."""

    def map(self, run: Callable, function: Callable, shared: Any, blocks: list) -> Iterator[Any]:
        """Yield `run(function, shared, block)` for each block, in order."""
        with self._reporting_a_lost_scheduler():
            held = self._send(shared)
            ahead = 4 * max(1, sum(self.client.nthreads().values()))
        running: deque[distributed.Future] = deque()
        for block in blocks:
            work = _Opaque(partial(run, function)), held, _Opaque(block)
            with self._reporting_a_lost_scheduler():
                running.append(self.client.submit(_run, *work, pure=False))
            if len(running) > ahead:
                yield self._result(running.popleft())
        while running:
            yield self._result(running.popleft())

    def _send(self, shared: Any) -> distributed.Future:
        """Send `shared` to the cluster once, for as many steps in a row as use it.

        It goes as a task's result and not by `scatter`, so the scheduler can make it again, and
        with it any block that was lost with a worker.
        """
        last = self._last_sent
        if last is None or last[0] is not shared:
            held = self.client.submit(_identity, _Opaque(shared), key=f"shared-{uuid4().hex}")
            last = self._last_sent = shared, held
        return last[1]

    def _result(self, future: distributed.Future) -> Any:
        with self._reporting_a_lost_scheduler():
            while True:
                try:
                    return future.result(timeout=SECONDS_WITHOUT_WORKERS)
                except distributed.KilledWorker as error:
                    raise HinrecError(
                        "Dask workers keep dying on the same block. Give them more memory."
                    ) from error
                except TimeoutError:
                    if not self.client.nthreads():
                        raise HinrecError("The Dask scheduler has no workers left.") from None

    @contextmanager
    def _reporting_a_lost_scheduler(self) -> Iterator[None]:
        """Dask reports it in several ways, depending on what the client was doing."""
        try:
            yield
        except Exception as error:
            closed = isinstance(error, CancelledError | distributed.comm.CommClosedError)
            if closed or self.client.status != "running":
                raise HinrecError(
                    f"Lost the Dask scheduler at {self.address}. "
                    "Start it again and repeat the command, or run without it."
                ) from error
            raise


class _Opaque:
    """Keeps Dask from taking a tuple, list or dataclass apart in search of tasks."""

    def __init__(self, content: Any) -> None:
        self.content = content


def _identity(shared: _Opaque) -> _Opaque:
    return shared


def _run(function: _Opaque, shared: _Opaque, block: _Opaque) -> Any:
    _reuse_freed_memory()
    return function.content(shared.content, block.content)


@cache
def _reuse_freed_memory() -> None:
    """Give a worker the limits that glibc's allocator settles on in an ordinary process.

    Dask makes its workers return every freed array to the system, so that each block would spend
    much of its time on page faults.
    """
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3  # from malloc.h
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)
        ctypes.CDLL(None).mallopt(trim_threshold, 64 << 20)


@contextmanager
def connect(address: str) -> Iterator[Cluster]:
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except ImportError:
        raise RequestError("A scheduler needs Dask. Install hinrec's `cluster` extra.") from None
    except (OSError, ValueError) as error:
        raise RequestError(f"No Dask scheduler answers at {address}.") from error
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        yield Cluster(client, address)

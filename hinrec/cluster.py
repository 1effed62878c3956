"""Running block functions on `dask.distributed`."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import uuid4

from hinrec.errors import HinrecError, RequestError

CONNECT_SECONDS = 10
SECONDS_WITHOUT_WORKERS = 60


@dataclass
class Cluster:
    client: Any
    _last_sent: tuple[Any, Any] | None = None
    """What the last step shared, and the future that holds it on the cluster."""

    def map(self, run: Callable, function: Callable, shared: Any, blocks: list) -> Iterator[Any]:
        """Yield `run(function, shared, block)` for each block, in order."""
        held = self._sent(shared)
        ahead = 2 * max(1, sum(self.client.nthreads().values()))
        running: deque[Any] = deque()
        for block in blocks:
            work = _Parcel(partial(run, function)), held, _Parcel(block)
            running.append(self.client.submit(_run, *work, pure=False))
            if len(running) > ahead:
                yield self._result(running.popleft())
        while running:
            yield self._result(running.popleft())

    def _sent(self, shared: Any) -> Any:
        """`shared` leaves this process once, for as many steps in a row as use it.

        It goes as a task's result and not by `scatter`, so the scheduler can make it again, and
        with it any block that was lost with a worker.
        """
        last = self._last_sent
        if last is None or last[0] is not shared:
            held = self.client.submit(copy, _Parcel(shared), key=f"shared-{uuid4().hex}")
            last = self._last_sent = shared, held
        return last[1]

    def _result(self, future: Any) -> Any:
        from distributed import KilledWorker

        while True:
            try:
                return future.result(timeout=SECONDS_WITHOUT_WORKERS)
            except KilledWorker as error:
                raise HinrecError(
                    "Workers keep dying on one block. Give them more memory."
                ) from error
            except TimeoutError:
                if not self.client.nthreads():
                    raise HinrecError("The Dask scheduler has no workers left.") from None


class _Parcel:
    """Keeps Dask from taking a tuple, list or dataclass apart in search of tasks."""

    def __init__(self, content: Any) -> None:
        self.content = content


def _run(function: _Parcel, shared: _Parcel, block: _Parcel) -> Any:
    return function.content(shared.content, block.content)


@contextmanager
def connect(address: str) -> Iterator[Cluster]:
    try:
        import dask
        from distributed import Client
    except ImportError:
        raise RequestError("A scheduler needs Dask. Install hinrec's `cluster` extra.") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RequestError(f"No Dask scheduler answers at {address}.") from error
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        yield Cluster(client)

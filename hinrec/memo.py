"""State that is built on first use, once, however many threads ask for it.

`functools.cached_property` takes no lock, so two threads could each build and keep their own copy.
"""

import functools
import threading
from collections.abc import Callable, Hashable
from dataclasses import fields
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

_locks: WeakValueDictionary[Hashable, threading.RLock] = WeakValueDictionary()
_locks_guard = threading.Lock()


def memoised[T](store: dict[Any, Any], key: Hashable, build: Callable[[], T]) -> T:
    """`store[key]`, built if it is missing. Other threads that want the same key wait for it."""
    if key not in store:
        with _locks_guard:  # the store outlives its lock, so its id cannot be reused meanwhile
            lock = _locks.setdefault((id(store), key), threading.RLock())
        with lock:
            if key not in store:
                store[key] = build()
    return store[key]


class PickledAsFields:
    """A dataclass that goes to a Dask worker without its memoised state, which is far larger."""

    def __reduce__(self) -> tuple[Callable[[], Any], tuple[()]]:
        own = {each.name: getattr(self, each.name) for each in fields(self) if each.init}  # type: ignore[arg-type]
        return functools.partial(type(self), **own), ()


if TYPE_CHECKING:
    cached_property = functools.cached_property
else:

    class cached_property(functools.cached_property):
        """`functools.cached_property`, with a lock for each instance and attribute."""

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            if instance is None:
                return self
            return memoised(vars(instance), self.attrname, lambda: self.func(instance))

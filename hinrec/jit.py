"""Numba's `njit`, with a note to the user when it has to compile. Kernels import it from here."""

from collections.abc import Callable
from typing import Any

from numba import njit
from numba.core import event

from hinrec import progress

__all__ = ["inlined", "njit"]


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a helper of inner loops. It may not allocate, as it counts no references to arrays.

    Those counts are atomic, and would cost more than the helper's own work.
    """
    options: dict[str, Any] = {"_nrt": False, "forceinline": True}
    return njit(**options)(function)


class _CompilationNote(event.Listener):
    """Numba sends this event only for code that is not in its cache."""

    told = False

    def on_start(self, started: event.Event) -> None:
        if not self.told and started.data["dispatcher"].py_func.__module__.startswith("hinrec."):
            self.told = True
            progress.note("Compiling numerical code for this machine. Later runs will reuse it.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompilationNote())

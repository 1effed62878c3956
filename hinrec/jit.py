"""Numba's `njit`, with a note to the user when it has to compile. Kernels import it from here."""

from numba import njit
from numba.core import event

from hinrec import progress

__all__ = ["njit"]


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

"""Large models, unpacked once into the user's cache and then mapped into memory.

A model file is compressed, and lacks what can be rebuilt. Its unpacked copy has every array that a
list needs, so processes open it at once and share its pages. The copy is a pickle, which is safe
only because it is made here, in a folder that is open to its owner alone.
"""

import mmap
import os
import pickle
import shutil
from collections.abc import Callable
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any

from filelock import FileLock

from hinrec import progress
from hinrec.evaluation import fingerprint
from hinrec.files import cache_root, file_version, replacing
from hinrec.memo import PickledAsFields
from hinrec.model.base import Model
from hinrec.model.scorer import Scorer

_ALIGNMENT = 64


def folder() -> Path:
    return cache_root() / "models"


def open_mapped(path: Path, read: Callable[[Path], Model]) -> Model:
    """The model that `read` gives, through its unpacked copy if one can be made."""
    with suppress(OSError, pickle.PicklingError):
        _make_private_folder()
        with FileLock(folder() / "lock"):
            _remove_stale_copies()
            if not (copy := _copy_of(path := path.resolve())).exists():
                with progress.task(f"Unpacking {path.name} into {folder()}"):
                    _write(read(path), path, copy)
            return _mapped(copy)
    return read(path)


def clear() -> None:
    shutil.rmtree(folder(), ignore_errors=True)


def _make_private_folder() -> None:
    """One that others could have written to, as in a shared `HINREC_CACHE`, is never read."""
    folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    status = folder().stat()
    if os.name == "posix" and (status.st_uid != os.getuid() or status.st_mode & 0o077):
        raise PermissionError(folder())


def _copy_of(path: Path) -> Path:
    """Its name changes with the file, with hinrec's code and with the libraries."""
    parts = os.fsencode(path), file_version(path), fingerprint.of_code(), fingerprint.versions()
    return folder() / f"{fingerprint.digest(parts)}.unpacked"


def _remove_stale_copies() -> None:
    """Such as those of a model that has since been replaced or deleted, or half written."""
    for draft in folder().glob(".*.part"):
        draft.unlink()
    for copy in folder().glob("*.unpacked"):
        with suppress(OSError):
            with copy.open("rb") as file:
                original = Path(os.fsdecode(pickle.load(file)))
            if _copy_of(original) != copy:
                copy.unlink()


class _WithMemoisedState(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Scorer) and not type(value).__module__.startswith("hinrec."):
            raise pickle.PicklingError("a copy would outlive changes to the user's own code")
        if isinstance(value, PickledAsFields):
            return object.__new__, (type(value),), vars(value)
        return NotImplemented


def _write(model: Model, original: Path, copy: Path) -> None:
    """The original's path, the objects with the sizes of their arrays, and then those arrays."""
    model.recommend(model.sources.ids[0])
    objects, arrays = BytesIO(), list[pickle.PickleBuffer]()
    _WithMemoisedState(objects, buffer_callback=arrays.append).dump(model)
    with replacing(copy, mode=0o600) as file:
        pickle.dump(os.fsencode(original), file)
        pickle.dump((objects.getvalue(), [each.raw().nbytes for each in arrays]), file)
        for each in arrays:
            file.write(bytes(-file.tell() % _ALIGNMENT))
            file.write(each.raw())


def _mapped(copy: Path) -> Model:
    """Copy-on-write, since Numba would compile every kernel again for read-only arrays."""
    with copy.open("rb") as file:
        _, (objects, sizes), end = pickle.load(file), pickle.load(file), file.tell()
        memory = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
    arrays = []
    for size in sizes:
        start = end + -end % _ALIGNMENT
        arrays.append(memory[start : (end := start + size)])
    return pickle.loads(objects, buffers=arrays)

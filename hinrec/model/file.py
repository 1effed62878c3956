"""The model file: a zip of one JSON tree and the arrays it points to. Nothing is pickled.

The tree holds plain values, arrays, frames, and dataclasses that are marked with `stored`. Their
stored names and field names are part of the format: changing one needs a new `VERSION`.
"""

import json
import zipfile
from collections.abc import Callable, Mapping
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import csr_array

from hinrec import compute
from hinrec.errors import HinrecError, ModelFileError
from hinrec.files import replacing
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Edges, Network, Nodes, Provenance, Repeats
from hinrec.graph.schema import Hop, Relation

FORMAT = "hinrec-model"
VERSION = 6
_TREE = "model.json"
_USERS_CLASS = "user:"
_NARROWER = {"f": (np.uint8, np.float16, np.float32), "i": (np.uint8, np.uint16, np.int32)}
"""The types in which a large array is stored, if one of them holds it exactly."""

_classes: dict[str, type] = {
    kind.__name__.lower(): kind
    for kind in (Relation, Hop, Metapath, Nodes, Provenance, Repeats, Edges, Network)
}
_names: dict[type, str] = {kind: name for name, kind in _classes.items()}
_migrations: dict[str, Callable[..., Any]] = {
    "credits": Provenance,
    "edges": lambda credits, **same: Edges(provenance=credits, **same),
}
_added_in_version_5: dict[str, Mapping[str, Any]] = {}


def stored[Class: type](name: str | None = None) -> Callable[[Class], Class]:
    """Let a dataclass stand in model files under `name`, by default its own."""

    def register(kind: Class) -> Class:
        prefix = "" if kind.__module__.startswith("hinrec.") else _USERS_CLASS
        _names[kind] = name or prefix + kind.__name__
        _classes[_names[kind]] = kind
        return kind

    return register


def migrates[Function: Callable[..., Any]](name: str) -> Callable[[Function], Function]:
    """Have a function read what versions 1 to 3 stored under `name`. It gets the old fields."""

    def register(function: Function) -> Function:
        _migrations[name] = function
        return function

    return register


def added_in_version_5(kind: type, **before: Any) -> None:
    """Give a stored class's new fields the values that older files were scored with."""
    _added_in_version_5[_names[kind]] = before


def save(model: object, path: Path) -> None:
    """Write a file that only its owner can read."""
    with replacing(path, mode=0o600) as file, zipfile.ZipFile(file, "w") as archive:
        tree = {"format": FORMAT, "version": VERSION, "model": _Writer(archive).encode(model)}
        archive.writestr(zipfile.ZipInfo(_TREE), json.dumps(tree))


def load(path: Path) -> Any:
    """Read what `save` wrote. The classes it holds must have been imported."""
    if not path.is_file():
        raise ModelFileError(f"There is no model file at {path}. Make one with `hinrec fit`.")
    with path.open("rb") as file:
        try:
            with (
                zipfile.ZipFile(file) as archive,
                ThreadPoolExecutor(compute.resources().threads) as pool,
            ):
                return _Reader(archive).model(path, pool)
        except HinrecError:
            raise
        except Exception as error:  # damage can surface in any of the decoders
            raise ModelFileError(
                f"{path} is cut off, damaged or not a hinrec model. Copy it again, or fit again."
            ) from error


class _Writer:
    """An object that occurs twice is written once, and then referred to by its number."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.written: dict[int, tuple[int, Any]] = {}
        """By `id`, with the object itself so that the id is not reused."""

    def encode(self, value: Any) -> Any:
        match value:
            case np.generic():
                return value.item()
            case None | bool() | int() | float() | str():
                return value
            case np.ndarray():
                narrow = _narrowed(value)
                name = self.member("npy", lambda file: np.save(file, narrow, allow_pickle=False))
                return {"array": name} if narrow is value else {"narrow": [name, value.dtype.name]}
            case pd.Index():
                return {"index": self.encode(pd.DataFrame({"index": value}))}
            case pd.DataFrame():
                name = self.member("arrow", lambda file: file.write(_arrow_bytes(value)))
                return {"frame": [name, len(value)]}
            case list():
                return [self.encode(each) for each in value]
            case tuple():
                return {"tuple": self.encode(list(value))}
            case Mapping():
                return {"mapping": self.encode([list(item) for item in value.items()])}
        if id(value) in self.written:
            return {"same": self.written[id(value)][0]}
        tree = self.shareable(value)
        self.written[id(value)] = len(self.written), value
        return tree

    def shareable(self, value: Any) -> Any:
        if isinstance(value, csr_array):
            return {"csr": self.encode([value.data, value.indices, value.indptr, value.shape])}
        if type(value) not in _names:
            raise ModelFileError(
                f"A model file cannot hold a {type(value).__name__}. A scorer's fields must be "
                "numbers, text, NumPy arrays, csr_arrays, frames, configs or other scorers."
            )
        own = {
            each.name: self.encode(getattr(value, each.name)) for each in fields(value) if each.init
        }
        return {"object": [_names[type(value)], own]}

    def member(self, extension: str, write: Callable[[Any], object]) -> str:
        name = f"{len(self.archive.filelist)}.{extension}"
        member = zipfile.ZipInfo(name)
        member.compress_type = zipfile.ZIP_ZSTANDARD
        with self.archive.open(member, "w", force_zip64=True) as file:
            write(file)
        return name


class _Reader:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.builders: Mapping[str, Callable[..., Any]] = _classes
        self.missing: Mapping[str, Mapping[str, Any]] = {}
        self.arrays: dict[str, Future[np.ndarray]] = {}
        self.read: list[Any] = []

    def model(self, path: Path, pool: Executor) -> Any:
        compute.require(
            sum(member.file_size for member in self.archive.filelist), f"Opening {path}"
        )
        tree = json.loads(self.archive.read(_TREE))
        if tree["format"] != FORMAT:
            raise ValueError(tree["format"])
        if tree["version"] > VERSION:
            raise ModelFileError(
                f"{path} has format version {tree['version']}, and this hinrec reads up to "
                f"{VERSION}. Upgrade hinrec to open it."
            )
        if tree["version"] < 4:
            self.builders = _classes | _migrations
        if tree["version"] < 5:
            self.missing = _added_in_version_5
        names = (name for name in self.archive.namelist() if name.endswith(".npy"))
        self.arrays = {name: pool.submit(self.array, name) for name in names}
        return self.decode(tree["model"])

    def array(self, name: str) -> np.ndarray:
        with self.archive.open(name) as file:
            return np.lib.format.read_array(file, allow_pickle=False)

    def decode(self, tree: Any) -> Any:
        match tree:
            case list():
                return [self.decode(each) for each in tree]
            case {"array": name}:
                return self.arrays.pop(name).result()
            case {"narrow": [name, dtype]}:
                return self.decode({"array": name}).astype(np.dtype(dtype).type)
            case {"index": frame}:
                return pd.Index(self.decode(frame)["index"].array)
            case {"frame": [name, rows]}:
                table = pa.ipc.open_stream(self.archive.read(name)).read_all()
                table.validate(full=True)
                frame = table.to_pandas(ignore_metadata=True)
                return frame if table.num_columns else pd.DataFrame(index=pd.RangeIndex(rows))
            case {"tuple": items}:
                return tuple(self.decode(items))
            case {"mapping": items}:
                return dict(self.decode(items))
            case {"same": number}:
                return self.read[number]
            case dict():
                shareable = self.shareable(tree)
                self.read.append(shareable)
                return shareable
        return tree

    def shareable(self, tree: dict[str, Any]) -> Any:
        if "csr" in tree:
            *arrays, shape = self.decode(tree["csr"])
            matrix = csr_array(tuple(arrays), shape=shape)
            matrix.check_format(full_check=True)  # compiled code trusts the indices
            return matrix
        name, own = tree["object"]
        if name.startswith(_USERS_CLASS) and name not in self.builders:
            raise ModelFileError(
                f"This model needs the class {name.removeprefix(_USERS_CLASS)}. Import it before "
                "opening the model, or give the file that defines it with --code."
            )
        values = {key: self.decode(each) for key, each in own.items()}
        return self.builders[name](**self.missing.get(name, {}), **values)


def _narrowed(array: np.ndarray) -> np.ndarray:
    for kind in _NARROWER.get(array.dtype.kind, ()) if array.size > 100 else ():
        if np.dtype(kind).itemsize < array.itemsize:
            with np.errstate(over="ignore", invalid="ignore"):
                parts = array.flat[:100], array
                if all(np.array_equal(part.astype(kind), part, equal_nan=True) for part in parts):
                    return array.astype(kind)
    return array


def _arrow_bytes(frame: pd.DataFrame) -> pa.Buffer:
    table = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as stream:
        stream.write_table(table.combine_chunks())
    return sink.getvalue()

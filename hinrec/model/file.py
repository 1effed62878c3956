"""The model file: a zip of one JSON tree and the arrays it points to. Nothing is pickled.

The tree holds plain values, arrays, frames, and dataclasses that are marked with `stored`. Their
stored names and field names are part of the format: changing one needs a new `VERSION`.
"""

import json
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import csr_array

from hinrec.errors import HinrecError, ModelFileError
from hinrec.files import replacing
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Edges, Network, Nodes, Provenance, Repeats
from hinrec.graph.schema import Hop, Relation

FORMAT = "hinrec-model"
VERSION = 3
"""Version 1 lacks the components' `tempering`, and 2 MFHLT's `circles`. Both read as none."""
_TREE = "model.json"

_classes: dict[str, type] = {
    kind.__name__.lower(): kind
    for kind in (Relation, Hop, Metapath, Nodes, Provenance, Repeats, Edges, Network)
}
_RENAMED = {"credits": "provenance"}
"""Names of classes and fields in versions 1 to 3."""


def stored[Class: type](name: str) -> Callable[[Class], Class]:
    """Let a dataclass stand in model files under `name`."""

    def register(kind: Class) -> Class:
        _classes[name] = kind
        return kind

    return register


def save(model: object, path: Path) -> None:
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        tree = {"format": FORMAT, "version": VERSION, "model": _Writer(archive).encode(model)}
        archive.writestr(zipfile.ZipInfo(_TREE), json.dumps(tree))


def load(path: Path) -> Any:
    """Read what `save` wrote. The classes it holds must have been imported."""
    if not path.is_file():
        raise ModelFileError(f"There is no model file at {path}. Make one with `hinrec fit`.")
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                return _Reader(archive).model(path)
        except HinrecError:
            raise
        except Exception as error:  # damage can surface in any of the decoders
            raise ModelFileError(
                f"{path} is cut off, damaged or not a hinrec model. Copy it again, or fit again."
            ) from error


class _Writer:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.names = {kind: name for name, kind in _classes.items()}

    def encode(self, value: Any) -> Any:
        match value:
            case np.generic():
                return value.item()
            case None | bool() | int() | float() | str():
                return value
            case np.ndarray():
                return {
                    "array": self.member("npy", lambda f: np.save(f, value, allow_pickle=False))
                }
            case csr_array():
                return {"csr": self.encode([value.data, value.indices, value.indptr, value.shape])}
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
        if type(value) not in self.names:
            raise ModelFileError(f"A model file cannot hold a {type(value).__name__}.")
        kept = [f.name for f in fields(value) if f.init and f.metadata.get("stored", True)]
        encoded = {name: self.encode(getattr(value, name)) for name in kept}
        return {"object": [self.names[type(value)], encoded]}

    def member(self, extension: str, write: Callable[[Any], object]) -> str:
        name = f"{len(self.archive.filelist)}.{extension}"
        with self.archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as file:
            write(file)
        return name


class _Reader:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive

    def model(self, path: Path) -> Any:
        if any(member.compress_type != zipfile.ZIP_STORED for member in self.archive.filelist):
            raise ValueError(
                "members are never compressed, so none can unpack past the file's size"
            )
        tree = json.loads(self.archive.read(_TREE))
        if tree["format"] != FORMAT:
            raise ValueError(tree["format"])
        if tree["version"] > VERSION:
            raise ModelFileError(
                f"{path} has format version {tree['version']}, and this hinrec reads up to "
                f"{VERSION}. Upgrade hinrec to open it."
            )
        return self.decode(tree["model"])

    def decode(self, tree: Any) -> Any:
        match tree:
            case list():
                return [self.decode(each) for each in tree]
            case {"array": name}:
                with self.archive.open(name) as file:
                    return np.lib.format.read_array(file, allow_pickle=False)
            case {"csr": parts}:
                *arrays, shape = self.decode(parts)
                matrix = csr_array(tuple(arrays), shape=shape)
                matrix.check_format(full_check=True)  # compiled code trusts the indices
                return matrix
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
            case {"object": [name, own]}:
                values = {_RENAMED.get(key, key): self.decode(each) for key, each in own.items()}
                return _classes[_RENAMED.get(name, name)](**values)
            case dict():
                raise ValueError("unknown kind of value")
        return tree


def _arrow_bytes(frame: pd.DataFrame) -> pa.Buffer:
    table = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as stream:
        stream.write_table(table.combine_chunks())
    return sink.getvalue()

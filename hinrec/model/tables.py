"""Ids in and tidy frames out, for the verbs of `Model`."""

from collections.abc import Iterable
from numbers import Integral

import numpy as np
import pandas as pd

from hinrec.errors import RequestError
from hinrec.graph.network import Nodes
from hinrec.model.filters import listed

MAX_LIST_LENGTH = 10_000

type Pairs = pd.DataFrame | Iterable[tuple[object, object]]


def list_columns(
    ids: np.ndarray, targets: Nodes, chosen: np.ndarray, scores: np.ndarray, **own: np.ndarray
) -> dict[str, np.ndarray]:
    """A row per entry of each list. `ids` and the columns in `own` have a value per list."""
    rows, places = np.nonzero(chosen >= 0)
    positions = chosen[rows, places]
    return {
        "source": ids[rows],
        "target": targets.id_array[positions],
        "score": scores[rows, places],
        "rank": places + 1,
        "source_name": own.pop("source_name")[rows],
        "target_name": targets.names[positions],
        **{name: column[rows] for name, column in own.items()},
    }


def to_frame(columns: dict[str, np.ndarray], sources: Nodes, targets: Nodes) -> pd.DataFrame:
    """A frame whose ids have the type in which they were given, if they all fit it."""
    texts = [name for name, column in columns.items() if column.dtype == object]
    frame = pd.DataFrame(columns).astype({name: "str" for name in texts if name != "evidence"})
    for name, nodes in ("source", sources), ("target", targets):
        if nodes.id_dtype != "str":
            numbers = pd.to_numeric(frame[name], errors="coerce")
            if numbers.notna().all() and listed(numbers.astype(nodes.id_dtype)) == list(
                frame[name]
            ):
                frame[name] = numbers.astype(nodes.id_dtype)
    return frame


def pair_ids(pairs: Pairs) -> list[np.ndarray]:
    """The source ids and the target ids, as text."""
    if not isinstance(pairs, pd.DataFrame):
        try:
            pairs = pd.DataFrame([(a, b) for a, b in pairs], None, ["source", "target"], object)
        except TypeError, ValueError:
            raise RequestError("pairs must be a frame, or a list of (source, target).") from None
    if not {"source", "target"} <= set(pairs.columns):
        raise RequestError(f"pairs need the columns source and target, not {list(pairs.columns)}.")
    return [np.array(listed(pairs[end].tolist()), dtype=object) for end in ("source", "target")]


def list_length(n: object) -> int:
    if not isinstance(n, Integral) or not 1 <= int(n) <= MAX_LIST_LENGTH:
        raise RequestError(f"n: a list holds 1 to {MAX_LIST_LENGTH:,} entries, not {n!r}.")
    return int(n)

"""Ids in and tidy frames out, for the verbs of `Model`."""

from collections.abc import Iterable, Mapping
from numbers import Integral

import numpy as np
import pandas as pd

from hinrec.arguments import refuse
from hinrec.errors import RequestError
from hinrec.graph.network import Nodes, id_text
from hinrec.model.filters import listed
lazy from hinrec.api import frames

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
    texts = {name for name, column in columns.items() if column.dtype == object} - {"evidence"}
    typed = {name: pd.array(c, dtype="str") if name in texts else c for name, c in columns.items()}
    frame = pd.DataFrame(typed, copy=False)
    for name, nodes in ("source", sources), ("target", targets):
        if nodes.id_dtype != "str":
            numbers = pd.to_numeric(frame[name], errors="coerce")
            if numbers.notna().all() and listed(numbers.astype(nodes.id_dtype)) == list(
                frame[name]
            ):
                frame[name] = numbers.astype(nodes.id_dtype)
    return frame


def one_id(argument: str, id: object) -> str:
    """An id as text."""
    if not isinstance(id, str) and (id is None or isinstance(id, Iterable)):
        refuse(argument, "one id", id)
    return id_text(id)


def id_list(argument: str, ids: object) -> list[str]:
    """One id or many, as text."""
    if isinstance(ids, np.ndarray):
        ids = ids.tolist()
    if isinstance(ids, str) or not isinstance(ids, Iterable):
        return [one_id(argument, ids)]
    given = list(ids)
    nested = any(not isinstance(id, str) and isinstance(id, Iterable) for id in given)
    if nested or isinstance(ids, Mapping | pd.DataFrame | bytes):
        refuse(argument, "an id or a list of ids", ids)
    return [id_text(id) for id in given]


def pair_ids(pairs: object, argument: str = "pairs") -> list[np.ndarray]:
    """The source ids and the target ids, as text."""
    if isinstance(pairs, list) or not frames.is_frame(pairs):
        try:
            rows = [(a, b) for a, b in (() if isinstance(r, str) else r for r in pairs)]  # type: ignore[attr-defined,misc]
        except TypeError, ValueError:
            refuse(argument, "a frame, or a list of (source, target)", pairs)
        ends = [[row[end] for row in rows] for end in (0, 1)]
    else:
        frame = frames.to_pandas(pairs, argument)
        if [list(frame).count(end) for end in ("source", "target")] != [1, 1]:
            raise RequestError(
                f"{argument} must have the columns source and target, not {list(frame)}."
            )
        ends = [frame[end].tolist() for end in ("source", "target")]
    return [np.array(id_list(argument, ids), dtype=object) for ids in ends]


def list_length(n: object) -> int:
    if not isinstance(n, Integral) or not 1 <= int(n) <= MAX_LIST_LENGTH:
        raise RequestError(f"n: a list holds 1 to {MAX_LIST_LENGTH:,} entries, not {n!r}.")
    return int(n)

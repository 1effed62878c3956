"""Data frames as input: pandas, Polars or Arrow, read through Narwhals.

Columns are recognised by name, with the same vocabulary as the columns of a crawl's files.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_datetime64_any_dtype, is_list_like, is_numeric_dtype

from hinrec import progress
from hinrec.errors import RequestError
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import VALUES, Network, id_text
from hinrec.graph.schema import Hop, Relation
lazy from hinrec.crawl import naming, open_crawl
lazy from hinrec.crawl.manifest import Keys
lazy from hinrec.crawl.table import match_columns
lazy from hinrec.graph.joining import joint_network
lazy from hinrec.graph.times import unix_seconds

ENDS = ("source", "target")
_GENERIC_LABELS = {"Source": "User", "Target": "Item"}
_SOCIAL_TYPES = {"friend": "FRIEND", "followee": "FOLLOWS"}


def is_frame(value: object) -> bool:
    """Whether this is a data frame of a library that Narwhals supports, eager or lazy."""
    return isinstance(nw.from_native(value, pass_through=True), nw.DataFrame | nw.LazyFrame)


def is_frames(value: object) -> bool:
    """Whether this is a data frame, or a list or tuple that starts with one."""
    return is_frame(value[0] if isinstance(value, list | tuple) and value else value)


def to_pandas(frame: Any, argument: str = "frame") -> pd.DataFrame:
    """Any supported data frame as a pandas one, with a named index among its columns."""
    if not isinstance(frame, pd.DataFrame):
        if not is_frame(frame):
            raise RequestError(
                f"`{argument}` must be a pandas, Polars or Arrow data frame, "
                f"not {type(frame).__name__}."
            )
        wrapped = nw.from_native(frame)
        table = (wrapped.collect() if isinstance(wrapped, nw.LazyFrame) else wrapped).to_arrow()
        frame = table.to_pandas(integer_object_nulls=True)  # floats would round long ids
    levels = [name for name in frame.index.names if name and name not in frame]
    frame = (frame.reset_index(levels) if levels else frame).rename(columns=str)
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()][0]
        raise RequestError(f"`{argument}` has two columns named {repeated!r}. Rename one.")
    return frame


def column_roles(names: Sequence[str], labels: Sequence[str] = ()) -> dict[str, str]:
    """Which column is the source, the target, and any of type, rating, weight and time.

    Columns go by name, as in `match_columns`. An end that no name gives is the first column left,
    ids first.
    """
    roles = {**match_columns(names, ENDS, labels), **_value_roles(names)}
    left = sorted(
        (n for n in names if n not in roles.values()), key=lambda n: not _is_foreign_key(n)
    )
    return roles | dict(zip((end for end in ENDS if end not in roles), left, strict=False))


def interactions(frame: Any, labels: Sequence[str] = (), argument: str = "frame") -> pd.DataFrame:
    """A frame's rows as text `source` and `target`, and any of `type`, `rating`, `weight`, `time`.

    Times become Unix seconds. `labels` are those of the two ends, if known. Errors name `argument`.
    """
    table = to_pandas(frame, argument)
    roles = _pair_roles(table, labels, argument)
    place = f"`{argument}`, row"
    columns = {end: ids(table[roles[end]], place) for end in ENDS}
    if "type" in roles:
        columns["type"] = table[roles["type"]].astype("str")
    for role in (role for role in VALUES if role in roles):
        column = table[roles[role]]
        if role == "time":
            columns[role] = _checked(column, _seconds(column), "a Unix or ISO 8601 time", place)
        else:
            columns[role] = numbers(column, place)
    return pd.DataFrame(columns)


def ids(column: pd.Series, place: str) -> pd.Series:
    """A column of ids as text. An error starts with `place` and the index of the row."""
    try:
        codes, distinct = pd.factorize(column)
    except TypeError:
        raise RequestError(f"{place}s: each {column.name} must be one id.") from None
    texts = pd.array([id_text(id) for id in distinct], dtype="str")
    if (blank := (codes < 0) | np.isin(codes, np.flatnonzero(texts == ""))).any():
        raise RequestError(f"{place} {column.index[blank.argmax()]}: {column.name} is missing.")
    return pd.Series(texts.take(codes), index=column.index)


def numbers(column: pd.Series, place: str) -> pd.Series:
    """A column as floats, with NaN where it is blank."""
    return _checked(column, _floats(column), "a number", place)


def network_of(frames: Any, argument: str = "graph") -> tuple[Network, Metapath]:
    """A network and its target, from a frame of interactions or a list that starts with one.

    Each further frame describes the nodes named in one of its columns. Its ids, categories and
    lists are relations. The rows are read as those of a crawl are.
    """
    first, *others = frames if isinstance(frames, list | tuple) else [frames]
    manifest = _Manifest(to_pandas(first, argument), argument)
    for place, other in enumerate(others, start=1):
        manifest.add(to_pandas(other, f"{argument}[{place}]"), f"{argument}[{place}]")
    with open_crawl({"name": "frames", "nodes": manifest.nodes, "edges": manifest.edges}) as crawl:
        network = joint_network([crawl.dataset])
    nodes = {
        label: replace(network.nodes[label], id_dtype=t)
        for label, t in sorted(manifest.id_dtypes.items())
    }
    return Network(nodes, network.edges), Metapath((Hop(manifest.target),))


class _Manifest:
    """The entries of a crawl manifest whose files are frames."""

    def __init__(self, table: pd.DataFrame, argument: str) -> None:
        self.nodes: list[Keys] = []
        self.edges: list[Keys] = []
        self.id_dtypes: dict[str, str] = {}
        roles = _pair_roles(table, (), argument)
        if table.empty:
            raise RequestError(f"`{argument}` has no rows, so there is nothing to learn from.")
        used = [column for role, column in roles.items() if role != "type"]
        if unused := [name for name in table.columns if name not in used]:
            progress.note(f"Not using these columns of the interactions: {', '.join(unused)}.")
        self.target = self._link(table, roles["source"], roles["target"], "INTERACTED", roles)

    def add(self, table: pd.DataFrame, argument: str) -> None:
        """A frame with both ends of the target describes the items, as said by the users."""
        known = {_label(name): name for name in table.columns if _label(name) in self.id_dtypes}
        if not known:
            raise RequestError(
                f"No column of `{argument}` is named after the nodes of an earlier frame "
                f"({', '.join(self.id_dtypes)}). Give the shared column the same name in both."
            )
        start, end = known.get(self.target.source), known.get(self.target.target)
        key, roles = end or start or next(iter(known.values())), _value_roles(table.columns)
        others = [name for name in table.columns if name not in (key, start, *roles.values())]
        if pairs := bool(start and end and start != end):
            kinds = {name: _kind(table[name]) for name in others}
            linked = [name for name, kind in kinds.items() if kind in ("relation", "text")]
        else:
            kinds = {name: _kind(table[name], personal=key == start) for name in others}
            linked = [name for name, kind in kinds.items() if kind == "relation"]
        for name in linked:
            alone = len(linked) == 1 and not pairs
            self._link(table, key, name, naming.having(name), roles if alone else {})
        if not pairs:
            entry: Keys = {"file": table, "label": _label(key), "id": key}
            for name, kind in kinds.items():
                if kind == "name":
                    entry.setdefault(kind, name)
                elif kind != "relation":
                    entry.setdefault(kind, []).append(name)
            self.nodes.append(entry)
        elif not linked:
            self._link(table, str(start), key, f"INTERACTED_{len(self.edges) + 1}", roles)

    def _link(
        self, table: pd.DataFrame, source: str, target: str, kind: str, roles: Mapping[str, str]
    ) -> Relation:
        social = _SOCIAL_TYPES.get(naming.role(target) or "")
        start, end = _label(source), _label(source if social else target)
        kind = social or ("RATED" if "rating" in roles and kind[-1].isalpha() else kind)
        cells = table[target].dropna().head(1)
        how: Keys = {"words": True} if naming.role(target) == "text" else {}
        if len(cells) and is_list_like(cells.iloc[0]):
            how = {"split": True}
        for label, column in (start, source), (end, target):
            dtype = _id_dtype(table[column])
            if self.id_dtypes.setdefault(label, dtype) != dtype and dtype == "str":
                self.id_dtypes[label] = dtype
        self.edges.append(
            {
                "file": table,
                "type": kind,
                "from": {"label": start, "column": source},
                "to": {"label": end, "column": target, **how},
                "undirected": kind == "FRIEND",
                **{role: roles[role] for role in VALUES if role in roles},
            }
        )
        return Relation(start, kind, end, undirected=kind == "FRIEND")


def _label(column: object) -> str:
    label = naming.label(str(column))
    return _GENERIC_LABELS.get(label, label)


def _is_foreign_key(name: str) -> bool:
    """A column such as `movie_id`. A bare `id` numbers the rows."""
    return naming.is_id(name) and name.casefold() != "id"


def _kind(column: pd.Series, personal: bool = False) -> str:
    """What a further frame's column becomes: a `relation`, or else its key in a manifest's nodes.

    A `personal` text whose values are mostly distinct, such as an email address, is no relation.
    As a property, it stays out of the model.
    """
    role, values = naming.role(str(column.name)), column.dropna()
    if role in ("name", "text"):
        return role
    if _is_foreign_key(str(column.name)) or role in (*_SOCIAL_TYPES, "user"):
        return "relation"
    if is_numeric_dtype(column):
        return "numbers"
    if len(values) and is_list_like(values.iloc[0]):
        return "vector" if infer_dtype(values.head(100).explode()) == "floating" else "relation"
    unshared = personal and values.nunique() > len(values) / 2
    return "properties" if unshared or is_datetime64_any_dtype(column) else "relation"


def _value_roles(names: Iterable[str]) -> Mapping[str, str]:
    return match_columns(names, ["type", *VALUES])


def _pair_roles(table: pd.DataFrame, labels: Sequence[str], argument: str) -> dict[str, str]:
    roles = column_roles(list(table.columns), labels)
    if not set(ENDS) <= set(roles):
        raise RequestError(
            f"`{argument}` needs a column of users and one of items, such as user_id and item_id. "
            f"It has {', '.join(table.columns) or 'no columns'}."
        )
    return roles


def _id_dtype(column: pd.Series) -> str:
    """The NumPy type of numeric ids, or `str`."""
    values = np.asarray(column.dropna().infer_objects())
    return values.dtype.name if values.dtype.kind in "iuf" else "str"


def _checked(column: pd.Series, parsed: pd.Series, wanted: str, place: str) -> pd.Series:
    if (bad := (column.notna() & ~np.isfinite(parsed)).to_numpy()).any():
        raise RequestError(
            f"{place} {column.index[bad.argmax()]}: the {column.name} "
            f"{str(column.iloc[bad.argmax()])[:40]!r} is not {wanted}."
        )
    return parsed


def _floats(column: pd.Series) -> pd.Series:
    if not is_numeric_dtype(column):
        column = pd.to_numeric(column.astype("str"), errors="coerce")
    return column.astype(float)


def _seconds(column: pd.Series) -> pd.Series:
    if not is_datetime64_any_dtype(column):
        if (counts := _floats(column)).count() == column.count():
            return pd.Series(unix_seconds(counts.to_numpy()), index=column.index)
        column = column.astype("str")
    moments = pd.to_datetime(column, utc=True, format="ISO8601", errors="coerce")
    return (moments - pd.Timestamp(0, tz="UTC")).dt.total_seconds()

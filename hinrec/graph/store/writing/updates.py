"""New values for stored nodes and edges, computed in the client from their properties.

A node or edge that several data sets have written also keeps, as JSON, what each of them gave. So
one data set can be taken out again, and the others' values come back.
"""

import json
from collections.abc import Callable
from typing import Any

import pyarrow as pa

from hinrec.cypher.names import OWNER, SHARED
from hinrec.graph.repeats import overlay_rows

type Properties = dict[str, Any]
type Overlay = Callable[[list[Properties], list[Properties]], list[Properties]]
"""Lays each of the later properties over the earlier ones at the same place."""

_NUMBERS = pa.list_(pa.float64())
EDGE_PROPERTIES = pa.schema(
    dict.fromkeys(["rating", "weight", "time"], pa.float64())
    | {"times": _NUMBERS, "by": pa.list_(pa.string()), "shares": _NUMBERS}
)


def overlay_nodes(earlier: list[Properties], later: list[Properties]) -> list[Properties]:
    return [old | new for old, new in zip(earlier, later, strict=True)]


def overlay_edges(earlier: list[Properties], later: list[Properties]) -> list[Properties]:
    tables = [pa.Table.from_pylist(rows, EDGE_PROPERTIES) for rows in (earlier, later)]
    if all(table["by"].null_count == len(table) for table in tables):
        tables = [table.drop_columns(["by", "shares"]) for table in tables]
    places, zeros = pa.arange(0, len(later)), pa.repeat(0, len(later))
    tables = [t.append_column("source", places).append_column("target", zeros) for t in tables]
    return rows_of(overlay_rows(*tables).drop_columns(["source", "target"]))


def rows_of(table: pa.Table | pa.RecordBatch) -> list[Properties]:
    return [{k: v for k, v in row.items() if v is not None} for row in table.to_pylist()]


def edge_values(stored: Properties) -> Properties:
    """Those properties that a load may have written. Other tools may use the names otherwise."""

    def fits(value: object, kind: pa.DataType) -> bool:
        if pa.types.is_list(kind):
            return isinstance(value, list) and all(fits(each, kind.value_type) for each in value)
        return isinstance(value, str if kind == pa.string() else int | float)

    return {f.name: stored[f.name] for f in EDGE_PROPERTIES if fits(stored.get(f.name), f.type)}


def changes(old: Properties, new: Properties) -> Properties:
    """What `SET +=` needs to turn `old` into `new`. JSON takes NaN to be equal to itself."""
    keys = old.keys() | new.keys()
    return {k: new.get(k) for k in keys if json.dumps(old.get(k)) != json.dumps(new.get(k))}


def with_contribution(
    stored: list[Properties], name: str, given: list[Properties], overlay: Overlay
) -> list[Properties]:
    """The change to each element's `SHARED` property when the data set `name` gives it values.

    Each of `stored` has the values that loads wrote, with `OWNER` and perhaps `SHARED`.
    """
    records = [
        json.loads(each[SHARED])
        if SHARED in each
        else {each[OWNER]: {key: value for key, value in each.items() if key != OWNER}}
        for each in stored
    ]
    own = overlay([record.get(name, {}) for record in records], given)
    return [
        changes({SHARED: each.get(SHARED)}, {SHARED: encoded(record | {name: values})})
        for each, record, values in zip(stored, records, own, strict=True)
    ]


def without_contribution(texts: list[str], name: str, overlay: Overlay) -> list[Properties]:
    """For each `SHARED` text, what to set so that the data set `name` has had no part in it."""
    records = [json.loads(text) for text in texts]
    rest = [{key: own for key, own in record.items() if key != name} for record in records]
    layers = [list(each.values()) for each in rest]
    values = [each[0] for each in layers]
    for depth in range(1, max(map(len, layers), default=0)):
        deep = [place for place, each in enumerate(layers) if len(each) > depth]
        joined = overlay([values[place] for place in deep], [layers[p][depth] for p in deep])
        for place, own in zip(deep, joined, strict=True):
            values[place] = own
    return [
        {key: None for given in record.values() for key in given}
        | own
        | {OWNER: next(iter(left)), SHARED: encoded(left) if len(left) > 1 else None}
        for record, left, own in zip(records, rest, values, strict=True)
    ]


def encoded(record: dict[str, Properties]) -> str:
    """The data sets stay in the order in which they were loaded."""
    return json.dumps({name: dict(sorted(own.items())) for name, own in record.items()})

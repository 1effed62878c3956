"""Which nodes may be recommended: conditions on neighbours and properties, allow and deny lists."""

import operator
import re
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from hinrec.errors import NotFoundError, RequestError, suggestion
from hinrec.graph.metapath import Metapath, parse
from hinrec.graph.network import Network, Nodes, id_text

type Where = str | Iterable[str] | Mapping[str, object]
"""Conditions that must all hold: `"Category=Sushi"`, `"price<=30"` or `{"Category": "Sushi"}`."""

_CONDITION = re.compile(r"((?:`[^`]*`|<-|->|[^`<>=!])+?)(!=|<=|>=|=|<(?!-\[)|(?<!\]-)>)(.*)", re.S)
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
MAX_CONDITION_LENGTH = 1000


def eligible(
    network: Network,
    label: str,
    where: Where = (),
    allow: Iterable[object] | None = None,
    deny: Iterable[object] = (),
) -> np.ndarray:
    """Mark the nodes of `label` that meet every condition, are allowed, and are not denied."""
    nodes = network.nodes[label]
    mask = np.full(len(nodes), allow is None)
    if allow is not None:
        mask[nodes.locate(listed(allow))] = True
    mask[nodes.locate(listed(deny))] = False
    for key, comparison, value in _conditions(where):
        mask &= _meeting(network, nodes, key, comparison, value)
    return mask


def listed(ids: object) -> list[str]:
    """One id or many, as a list of text."""
    many = isinstance(ids, Iterable) and not isinstance(ids, str)
    return [id_text(each) for each in ids] if many else [id_text(ids)]  # type: ignore[attr-defined]


def _conditions(where: Where) -> list[tuple[str, str, str]]:
    if isinstance(where, Mapping):
        return [(key, "=", str(value)) for key, value in where.items()]
    conditions = []
    for text in listed(where):
        match = _CONDITION.fullmatch(text) if len(text) <= MAX_CONDITION_LENGTH else None
        if match is None:
            raise RequestError(
                f"Cannot read the condition {text[:200]!r}. "
                "Write it like Category=Sushi or price<30."
            )
        conditions.append((match[1].strip(), match[2], match[3].strip()))
    return conditions


def _meeting(network: Network, nodes: Nodes, key: str, comparison: str, value: str) -> np.ndarray:
    if comparison == "!=":
        return ~_meeting(network, nodes, key, "=", value)
    if (column := _property(nodes, key, comparison)) is not None:
        return _compared([nodes.properties[column]], key, comparison, value)
    paths = _paths(network, nodes, key)
    ends = network.nodes[paths[0].end]
    names = ends.properties.get("name", ends.bare_ids).fillna(ends.bare_ids)
    matching = _compared([names, pd.Series(ends.ids), ends.bare_ids], key, comparison, value)
    mask = np.zeros(len(nodes), dtype=bool)
    for path in paths:
        reached = matching
        for hop in path.hops[::-1]:
            reached = network[hop].matrix @ reached.astype(np.float32) > 0
        mask |= reached
    return mask


def _property(nodes: Nodes, key: str, comparison: str) -> str | None:
    """`Year>=1990` means a numeric property `year` sooner than the bands that were made of it."""
    if key in nodes.properties:
        return key
    numeric = nodes.properties.select_dtypes("number") if comparison in _ORDERS else ()
    return next((name for name in map(str, numeric) if name.casefold() == key.casefold()), None)


def _paths(network: Network, nodes: Nodes, key: str) -> list[Metapath]:
    """A neighbouring label means any relation to it; anything longer is a metapath."""
    hops = network.schema.hops(nodes.label)
    direct = [Metapath((hop,)) for hop in hops if hop.end.casefold() == key.strip("`").casefold()]
    if direct:
        return [path for path in direct if path.end == direct[0].end]
    if "-" in key and (path := parse(key, network.schema)).start == nodes.label:
        return [path]
    known = [*sorted({hop.end for hop in hops}), *nodes.properties]
    raise NotFoundError(
        f"A {nodes.label} has no {key!r} to filter by.{suggestion(key, known)} "
        f"Choose from {', '.join(known)}, or give a metapath from {nodes.label}."
    )


def _compared(columns: list[pd.Series], key: str, comparison: str, value: str) -> np.ndarray:
    """Compare with the first of `columns` in which the value is found, in any letter case."""
    if comparison in _ORDERS or pd.api.types.is_numeric_dtype(columns[0]):
        numbers = pd.to_numeric(columns[0], errors="coerce")
        number = pd.to_numeric(value, errors="coerce")
        if pd.isna(number) or numbers.isna().all():
            like = "".join(
                f" {key} has values like {v!r}." for v in columns[0].dropna()[:1].tolist()
            )
            raise RequestError(f"Cannot compare {key} with {value!r}: both must be numbers.{like}")
        return _ORDERS.get(comparison, operator.eq)(numbers, float(number)).to_numpy(dtype=bool)
    for column in columns:
        if (mask := (column.str.casefold() == value.casefold()).to_numpy(dtype=bool)).any():
            return mask
    raise NotFoundError(f"No {key} is {value!r}.{suggestion(value, columns[0].dropna().unique())}")

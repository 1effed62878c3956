"""Conditions on nodes: on their properties, their neighbours, and where a metapath leads."""

import csv
import operator
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from hinrec.errors import NotFoundError, RequestError, suggestion
from hinrec.graph.metapath import Metapath, parse
from hinrec.graph.network import Nodes, id_text
from hinrec.graph.times import unix_seconds
from hinrec.model import privacy
from hinrec.model.training import Training

MAX_CONDITION_LENGTH = 1000
EARLIEST_UNIX_TIME = 1e8
"""A column of smaller numbers holds years or prices, and cannot be compared with a date."""

_COMPARISON = re.compile(
    r"((?:`[^`]*`|<-|->|[^`<>=!])+?)(!=|<=|>=|=|<(?!-\[)|(?<!\]-)>)(.*)", re.DOTALL
)
_MEMBERSHIP = re.compile(r"(\S.*?) (not in|in) (.*)", re.DOTALL | re.IGNORECASE)
_CONNECTIVE = re.compile(r'( (?:or|and) )(?=(?:[^"]*"[^"]*")*[^"]*$)', re.IGNORECASE)
_DATE = re.compile(r"\d{4}(-\d\d){0,2}|\d{4}-\d\d-\d\d[T ].+")
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def listed(ids: object) -> list[str]:
    """One id or many, as a list of text."""
    many = isinstance(ids, Iterable) and not isinstance(ids, str)
    return [id_text(each) for each in ids] if many else [id_text(ids)]  # type: ignore[attr-defined]


@dataclass(frozen=True)
class Filter:
    """Evaluates conditions on the nodes of one label."""

    training: Training
    label: str

    @property
    def nodes(self) -> Nodes:
        return self.training.network.nodes[self.label]

    def masks(self, conditions: Any) -> Iterator[tuple[str, np.ndarray]]:
        """Each condition as text, with a mask of the nodes that meet it."""
        if not isinstance(conditions, Mapping):
            yield from ((text, self.meeting(text)) for text in conditions)
            return
        for key, value in conditions.items():
            values = listed(value)
            yield f"{key}={','.join(values)}", self._comparing(key, "=", values)

    def meeting(self, condition: str) -> np.ndarray:
        """Mark the nodes that meet comparisons joined by `or` and `and`, which binds tighter."""
        if len(condition) > MAX_CONDITION_LENGTH:
            raise RequestError(f"A condition has at most {MAX_CONDITION_LENGTH:,} characters.")
        first, *rest = _CONNECTIVE.split(condition)
        alternatives = [[first]]
        for word, text in zip(rest[::2], rest[1::2], strict=True):
            if not self._is_comparison(text):  # the word is part of a name: Dead or Alive
                alternatives[-1][-1] += word + text
            elif word.lower() == " or ":
                alternatives.append([text])
            else:
                alternatives[-1].append(text)
        met = [[self._comparing(*_parsed(text)) for text in each] for each in alternatives]
        return np.any([np.all(each, axis=0) for each in met], axis=0)

    def attribute(self, key: str) -> csr_array:
        """Nodes × the values of a property, a neighbouring label or a metapath's end."""
        if (column := self._property(key, "=")) is not None:
            codes, values = pd.factorize(column)
            rows = np.flatnonzero(codes >= 0)
            return csr_array((np.ones(len(rows)), (rows, codes[rows])), (len(codes), len(values)))
        network = self.training.network
        products = (
            reduce(operator.matmul, (network[hop].matrix for hop in path.hops))
            for path in self._paths(key)
        )
        return reduce(operator.add, products)

    def _is_comparison(self, text: str) -> bool:
        membership = _MEMBERSHIP.fullmatch(text.strip())
        keys = map(str.casefold, self._keys())
        return bool(
            _COMPARISON.fullmatch(text)
            or (membership and ("-" in membership[1] or membership[1].casefold() in keys))
        )

    def _comparing(self, key: str, comparison: str, values: list[str]) -> np.ndarray:
        """Mark the nodes that compare so with any of the values."""
        if comparison == "!=":
            return ~self._comparing(key, "=", values)
        if (column := self._property(key, comparison)) is not None:
            return _compared([column], key, comparison, values)
        network, paths = self.training.network, self._paths(key)
        ends = network.nodes[paths[0].end]
        names = ends.properties.get("name", ends.bare_ids).fillna(ends.bare_ids)
        matching = _compared([names, pd.Series(ends.ids), ends.bare_ids], key, comparison, values)
        mask = np.zeros(len(self.nodes), dtype=bool)
        for path in paths:
            reached = matching
            for hop in path.hops[::-1]:
                reached = network[hop].matrix @ reached.astype(np.float32) > 0
            mask |= reached
        return mask

    def _property(self, key: str, comparison: str) -> pd.Series | None:
        """The property of this name, in any letter case unless a neighbouring label has it too.

        Even then, `Year>=1990` means a numeric `year` and not the bands that were made of it.
        """
        properties, key = self.nodes.properties, key.strip("`")
        if key in properties:
            return properties[key]
        if self._neighbours(key):
            if comparison not in _ORDERS:
                return None
            properties = properties.select_dtypes("number")
        elif key == "id":
            return pd.Series(self.nodes.ids)
        same = (name for name in properties if str(name).casefold() == key.casefold())
        return next((properties[name] for name in same), None)

    def _neighbours(self, label: str) -> list[Metapath]:
        hops = self.training.network.schema.hops(self.label)
        return [Metapath((hop,)) for hop in hops if hop.end.casefold() == label.casefold()]

    def _paths(self, key: str) -> list[Metapath]:
        """A neighbouring label means any relation to it; anything longer is a metapath."""
        network = self.training.network
        if direct := self._neighbours(key.strip("`")):
            return [path for path in direct if path.end == direct[0].end]
        if "-" in key and (path := parse(key, network.schema)).start == self.label:
            return [path]
        known = self._keys()
        message = (
            f"A {self.label} has no {key!r} to filter by.{suggestion(key, known)} "
            f"Choose from {', '.join(known)}, or give a metapath from {self.label}."
        )
        if self.label != privacy.item_label(network, self.training.target):
            message += (
                " A model keeps people's properties only when asked: "
                f"fit with --keep {self.label}.{key}."
            )
        raise NotFoundError(message)

    def _keys(self) -> list[str]:
        hops = self.training.network.schema.hops(self.label)
        return [*sorted({hop.end for hop in hops}), *self.nodes.properties, "id"]


def _parsed(text: str) -> tuple[str, str, list[str]]:
    """The key, the comparison and its values. `in` is `=` with several."""
    if match := _COMPARISON.fullmatch(text):
        value = match[3].strip()
        quoted = re.fullmatch(r'"([^"]+)"', value)
        return match[1].strip(), match[2], [quoted[1] if quoted else value]
    if match := _MEMBERSHIP.fullmatch(text.strip()):
        values = next(csv.reader([" ".join(match[3].splitlines())], skipinitialspace=True))
        comparison = "=" if match[2].lower() == "in" else "!="
        return match[1].strip(), comparison, [value.strip() for value in values]
    raise RequestError(
        f"Cannot read the condition {text[:200]!r}. "
        "Write it like Category=Sushi, price<30 or 'Genre in Drama,Crime'."
    )


def _compared(columns: list[pd.Series], key: str, comparison: str, values: list[str]) -> np.ndarray:
    numeric = pd.api.types.is_numeric_dtype(columns[0])
    if comparison in _ORDERS or numeric:
        return np.any([_ordered(columns[0], key, comparison, value) for value in values], axis=0)
    mask, missing = np.zeros(len(columns[0]), dtype=bool), {v.casefold(): v for v in values}
    for value in values:
        if "-" in value and (dated := _on_dates(columns[0], "=", value)) is not None:
            mask |= dated
            missing.pop(value.casefold(), None)
    for column in columns:  # a value is a name if it can be, and else an id, in any letter case
        if missing:
            folded = column.astype("str").str.casefold().str.replace('^"(.+)"$', r"\1", regex=True)
            mask |= (equal := folded.isin(list(missing)).to_numpy(dtype=bool))
            for value in folded[equal].unique():
                del missing[value]
    for value in missing.values():
        known = columns[0].dropna().astype("str").unique()
        raise NotFoundError(f"No {key} is {value!r}.{suggestion(value, known)}")
    return mask


def _ordered(column: pd.Series, key: str, comparison: str, value: str) -> np.ndarray:
    numbers, number = pd.to_numeric(column, errors="coerce"), pd.to_numeric(value, errors="coerce")
    if pd.notna(number) and numbers.notna().any():
        return _ORDERS.get(comparison, operator.eq)(numbers, float(number)).to_numpy(dtype=bool)
    if (dated := _on_dates(column, comparison, value)) is not None:
        return dated
    like = "".join(f" {key} has values like {each!r}." for each in column.dropna()[:1].tolist())
    raise RequestError(
        f"Cannot compare {key} with {value!r}: both must be numbers, or dates like 2024-05-31."
        + like
    )


def _on_dates(column: pd.Series, comparison: str, value: str) -> np.ndarray | None:
    """None unless both are ISO 8601 or Unix times. A year, month or day stands for all of it."""
    if not _DATE.fullmatch(value) or np.isnan(start := _seconds(pd.Series([value]))[0]):
        return None
    if np.isnan(times := _seconds(column)).all():
        return None
    end = np.nextafter(start, np.inf)
    if len(value) <= len("2024-05-31"):
        period = np.datetime64(value)
        unit: Any = np.datetime_data(period.dtype)[0]
        following = period + np.timedelta64(1, unit)
        end = float(following.astype("datetime64[s]").astype(np.int64))
    before, after = times < start, times >= end
    during = (times >= start) & (times < end)
    return (
        (before & ("<" in comparison))
        | (during & ("=" in comparison))
        | (after & (">" in comparison))
    )


def _seconds(column: pd.Series) -> np.ndarray:
    """Unix seconds, and NaN for what is no time. A time with no zone is in UTC."""
    if pd.api.types.is_numeric_dtype(column):
        counts = column.to_numpy(float)
        timed = column.abs().median() >= EARLIEST_UNIX_TIME
        return unix_seconds(counts) if timed else np.full(len(counts), np.nan)
    times = pd.to_datetime(column, format="ISO8601", errors="coerce", utc=True)
    return (times - pd.Timestamp("1970-01-01", tz="UTC")).dt.total_seconds().to_numpy()

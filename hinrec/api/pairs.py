"""Tables of pairs that a user gives as a file or a frame: test sets, tags, another tool's lists."""

from collections.abc import Sequence
from os import PathLike
from typing import Any

import pandas as pd

from hinrec.api import frames
from hinrec.crawl import naming, read_table
from hinrec.errors import RequestError
from hinrec.graph.network import Nodes

type Pairs = str | PathLike[str] | Any
"""A table file, or a pandas, Polars or Arrow frame."""

_TEXT_COLUMNS = ("source", "target", "tag", "time")


def read(
    given: Pairs,
    argument: str,
    nodes: Sequence[Nodes] = (),
    required: Sequence[str] = (),
    optional: Sequence[str] = (),
) -> pd.DataFrame:
    """Text `source` and `target`, then the `required` columns and any of the `optional` ones.

    Columns are found by name, and required ones otherwise by position. `nodes` are those of the
    two ends, if known. In a file without a header, columns stand in the order asked for.
    """
    is_file = isinstance(given, str | PathLike)
    table = read_table(given) if is_file else frames.to_pandas(given, argument)
    origin = str(given) if is_file else argument
    wanted = [*frames.ENDS, *required]
    if is_file and _starts_with_a_pair(table, nodes):
        first = pd.DataFrame([table.columns], index=[1])
        table = pd.concat([first, table.set_axis(first.columns, axis=1)]).rename(columns=str)
        columns, is_file = dict(zip([*wanted, *optional], table.columns, strict=False)), False
        origin_of_rows = "line"
    else:
        columns = _columns(list(table.columns), nodes, required, optional)
        origin_of_rows = "row"
    if not set(wanted) <= set(columns):
        raise RequestError(f"`{origin}` needs {len(wanted)} columns: {', '.join(wanted)}.")
    if table.empty:
        raise RequestError(f"`{origin}` has no rows.")
    numeric = [own for name, own in columns.items() if name not in _TEXT_COLUMNS]
    if is_file:  # read again, now that it is known which columns are ids and which are numbers
        own = list(columns.values())
        table = read_table(given, own[:2], own[2:], numeric).set_axis(own, axis=1)
    place = f"`{origin}`, {origin_of_rows}"
    found = {end: frames.ids(table[columns[end]].rename(end), place) for end in frames.ENDS}
    for name, own in list(columns.items())[2:]:
        column = table[own].rename(name)
        found[name] = frames.numbers(column, place) if own in numeric else column.astype("str")
    return pd.DataFrame(found).reset_index(drop=True)


def _columns(
    header: list[str], nodes: Sequence[Nodes], required: Sequence[str], optional: Sequence[str]
) -> dict[str, str]:
    """The table's own name for each column that it has, in the order asked for."""
    named = {own.casefold(): own for own in header if own.casefold() in (*required, *optional)}
    rest = [own for own in header if own not in named.values()]
    found = frames.column_roles(rest, [each.label for each in nodes]) | named
    left = (own for own in header if own not in found.values())
    for name in required:
        if name not in found and (own := next(left, None)) is not None:
            found[name] = own
    return {name: found[name] for name in (*frames.ENDS, *required, *optional) if name in found}


def _starts_with_a_pair(table: pd.DataFrame, nodes: Sequence[Nodes]) -> bool:
    """Whether the first line holds ids: a number, a node of the graph, or one of a later line."""
    cells = list(table.columns[:2])
    if any(naming.role(cell) or cell.casefold() in frames.ENDS for cell in cells):
        return False
    return any(
        cell.isdecimal() or (table.iloc[:, place] == cell).any() for place, cell in enumerate(cells)
    ) or any(own.find([cell])[0] >= 0 for own, cell in zip(nodes, cells, strict=False))

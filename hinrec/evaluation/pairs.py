"""The user's own pairs, from a file or a frame: a test set, or the tags given with ratings."""

from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from hinrec.crawl import read_table
from hinrec.errors import RequestError
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network

type Pairs = pd.DataFrame | str | PathLike[str]


def read(given: Pairs, network: Network, target: Metapath, *more: str) -> pd.DataFrame:
    """Text columns source, target and `more`: those of these names, or else the first ones.

    The first line of a file is a pair, not a header, if the graph has either of its ids.
    """
    names = ["source", "target", *more]
    table = given if isinstance(given, pd.DataFrame) else read_table(Path(given))
    origin = _origin(given)
    if {"source", "target"} <= set(table.columns):
        others = [name for name in table.columns if name not in names]
        table = table[[name for name in names if name in table.columns] + others]
    if table.shape[1] < len(names):
        raise RequestError(f"{origin} needs {len(names)} columns: {', '.join(names)}.")
    header = [str(name) for name in table.columns[: len(names)]]
    table = table.iloc[:, : len(names)].set_axis(names, axis=1).astype("str")
    ends = zip((target.start, target.end), header, strict=False)
    if origin != _FRAME and any(network.nodes[label].find([id])[0] >= 0 for label, id in ends):
        table = pd.concat([pd.DataFrame([header], columns=names, index=[1]), table])
    if (blank := table[["source", "target"]].isna().any(axis=1)).any():
        raise RequestError(f"{origin}, {_row(given)} {blank.idxmax()}: an id is missing.")
    return table


def test_set(given: Pairs, network: Network, target: Metapath, rated: bool) -> pd.DataFrame:
    """Columns source, target and rating, which is blank unless `rated`."""
    if not rated:
        return read(given, network, target).assign(rating=np.nan)
    table = read(given, network, target, "rating")
    ratings = pd.to_numeric(table["rating"], errors="coerce").astype(float)
    if (bad := table["rating"].notna() & ~np.isfinite(ratings)).any():
        raise RequestError(
            f"{_origin(given)}, {_row(given)} {bad.idxmax()}: "
            f"the rating {table['rating'][bad].iloc[0][:40]!r} is not a number."
        )
    return table.assign(rating=ratings)


_FRAME = "The frame of pairs"


def _origin(given: Pairs) -> str:
    return _FRAME if isinstance(given, pd.DataFrame) else str(given)


def _row(given: Pairs) -> str:
    return "row" if isinstance(given, pd.DataFrame) else "line"

"""Finding nodes by name or id, ignoring letter case and accents."""

from typing import Any

import numpy as np
import pandas as pd

from hinrec.graph.network import Network
from hinrec.memo import memoised


class SearchIndex:
    """A label's names are normalised the first time that it is searched."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._tables: dict[str, pd.DataFrame] = {}

    def search(self, label: str, text: str, n: int) -> list[dict[str, Any]]:
        """Exact matches first, then prefixes, then the rest. Ties go to the higher degree."""
        nodes = self._network.nodes[self._network.schema.label(label)]
        table = memoised(self._tables, nodes.label, lambda: self._table(nodes.label))
        wanted, keys = _normalised(pd.Series([text.strip()]))[0], table["key"].str
        relevance = (
            8 * (table.index == nodes.find([text])[0])
            + 4 * (table["key"] == wanted)
            + 2 * keys.startswith(wanted)
            + keys.contains(wanted, regex=False)
        )
        best = relevance[relevance > 0].sort_values(ascending=False, kind="stable").index[:n]
        return [
            {"id": nodes.ids[position], "name": nodes.names[position], "edges": int(degree)}
            for position, degree in table.loc[best, "degree"].items()
        ]

    def _table(self, label: str) -> pd.DataFrame:
        nodes = self._network.nodes[label]
        degrees = np.zeros(len(nodes), dtype=np.int64)
        for hop in self._network.schema.hops(label):
            degrees += np.diff(self._network[hop].matrix.indptr)
        table = pd.DataFrame({"key": _normalised(pd.Series(nodes.names)), "degree": degrees})
        return table.sort_values("degree", ascending=False, kind="stable")


def _normalised(texts: pd.Series) -> pd.Series:
    decomposed = texts.astype("str").str.casefold().str.normalize("NFKD")
    return decomposed.str.replace("[\u0300-\u036f]", "", regex=True)

"""Looking things up in a model's network: nodes by name, what they are, and what they have."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from hinrec.graph.network import Network
from hinrec.graph.schema import Hop
from hinrec.model.base import Model

NEIGHBOURS_SHOWN = 3


class Directory:
    """Finds nodes by name or id, whatever the letter case and accents."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._entries = cache(lambda label: _entries(network, label))

    def search(self, label: str, text: str, n: int) -> list[dict[str, Any]]:
        """Exact matches, then names that start with `text`, then the rest; best connected first."""
        nodes = self._network.nodes[self._network.schema.label(label)]
        entries, wanted = self._entries(nodes.label), _folded(pd.Series([text.strip()]))[0]
        keys = entries["key"].str
        fit = (
            8 * (entries.index == nodes.find([text])[0])
            + 4 * (entries["key"] == wanted)
            + 2 * keys.startswith(wanted)
            + keys.contains(wanted, regex=False)
        )
        best = fit[fit > 0].sort_values(ascending=False, kind="stable").index[:n]
        return [
            {"id": nodes.ids[position], "name": nodes.names[position], "edges": int(edges)}
            for position, edges in entries.loc[best, "edges"].items()
        ]


def history(model: Model, source: str) -> pd.DataFrame:
    """A source's targets with the values on their edges: best rated, heaviest, latest first."""
    row = model.sources.locate([source])[0]
    entries = slice(*model.history.indptr[row : row + 2])
    targets = model.history.indices[entries]
    values = model.network[model.target.hops[0]].values if len(model.target) == 1 else {}
    frame = pd.DataFrame(
        {"target": model.targets.ids[targets], "target_name": model.targets.names[targets]}
        | {name: column[entries] for name, column in values.items()}
    )
    return frame.sort_values(list(values), ascending=False, kind="stable")


def describe(model: Model, label: str, ids: list[str]) -> list[dict[str, Any]]:
    """Nodes' properties, and the heaviest few neighbours that class them, broad classes first."""
    network = model.network
    nodes = network.nodes[network.schema.label(label)]
    ends = model.target.start, model.target.end
    hops = sorted(network.schema.hops(nodes.label), key=lambda hop: len(network.nodes[hop.end]))
    hops = [hop for hop in hops if hop.end not in ends and network[hop].rating is None]
    positions = nodes.locate(ids)
    properties = nodes.properties.drop(columns="name", errors="ignore")
    return [
        {
            "id": nodes.ids[position],
            "name": nodes.names[position],
            "properties": properties.iloc[position].dropna().to_dict(),
            "neighbours": [each for hop in hops for each in _neighbours(network, hop, position)],
        }
        for position in positions
    ]


def _neighbours(network: Network, hop: Hop, position: int) -> list[dict[str, str]]:
    edges, ends = network[hop], network.nodes[hop.end]
    entries = np.arange(*edges.matrix.indptr[position : position + 2])
    if edges.weight is not None:
        entries = entries[np.argsort(-edges.weight[entries], kind="stable")]
    return [
        {"label": ends.label, "id": ends.ids[end], "name": ends.names[end]}
        for end in edges.targets[entries[:NEIGHBOURS_SHOWN]]
    ]


def _entries(network: Network, label: str) -> pd.DataFrame:
    nodes = network.nodes[label]
    edges = np.zeros(len(nodes), dtype=np.int64)
    for hop in network.schema.hops(label):
        edges += np.diff(network[hop].matrix.indptr)
    entries = pd.DataFrame({"key": _folded(pd.Series(nodes.names)), "edges": edges})
    return entries.sort_values("edges", ascending=False, kind="stable")


def _folded(texts: pd.Series) -> pd.Series:
    decomposed = texts.astype("str").str.casefold().str.normalize("NFKD")
    return decomposed.str.replace("[\u0300-\u036f]", "", regex=True)

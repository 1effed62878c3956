"""Reading one node from a model's network: its interactions, properties and neighbours."""

from typing import Any, Literal

import numpy as np
import pandas as pd

from hinrec.graph.network import Edges, Network
from hinrec.graph.schema import Hop
from hinrec.model.base import Model

NEIGHBOURS_SHOWN = 3
SIMILAR_TARGETS = 50
AUDIENCE_CANDIDATES = 300
"""Scoring a source costs as much as its list does, so only this many are scored for a target."""


def interactions(model: Model, id: str, of: Literal["source", "target"]) -> pd.DataFrame:
    """A source's targets or a target's sources, by descending rating, weight and time."""
    path = model.target if of == "source" else model.target.reversed
    if len(path) == 1:
        edges = model.network[path.hops[0]]
    else:
        edges = Edges(model.history if of == "source" else model.history.T.tocsr())
    row = model.network.nodes[path.start].locate([id])[0]
    entries = slice(*edges.matrix.indptr[row : row + 2])
    others, ends = model.network.nodes[path.end], edges.targets[entries]
    end = "target" if of == "source" else "source"
    values = {name: column[entries] for name, column in edges.values.items()}
    frame = pd.DataFrame({end: others.ids[ends], f"{end}_name": others.names[ends], **values})
    return frame.sort_values(list(values), ascending=False, kind="stable")


def audience(model: Model, target: str, n: int) -> pd.DataFrame:
    """The sources who lack `target` and for whom the model scores it highest.

    The candidates are those whose histories hold the largest share of similar targets.
    """
    similar = model.similar(target, SIMILAR_TARGETS)
    weights = np.zeros(len(model.targets))
    weights[model.targets.locate(similar["target"])] = similar["score"]
    affinity = model.history @ weights / np.sqrt(1 + np.diff(model.history.indptr))
    excluded = model.excluded[:, model.targets.locate([target])].nonzero()[0]
    order = np.argsort(-affinity, kind="stable")
    candidates = order[~np.isin(order, excluded)][: max(n, AUDIENCE_CANDIDATES)]
    ids = model.sources.ids[candidates]
    scores = model.predict(pd.DataFrame({"source": ids, "target": target}))["prediction"]
    found = {"source": ids, "source_name": model.sources.names[candidates], "score": scores}
    return pd.DataFrame(found).nlargest(n, "score")


def describe(model: Model, label: str, ids: list[str]) -> list[dict[str, Any]]:
    """Nodes' properties, and a few of their attribute neighbours, such as genres and tags."""
    network = model.network
    nodes = network.nodes[network.schema.label(label)]
    ends = model.target.start, model.target.end
    hops = sorted(network.schema.hops(nodes.label), key=lambda hop: len(network.nodes[hop.end]))
    hops = [hop for hop in hops if hop.end not in ends and network[hop].rating is None]
    properties = nodes.properties.drop(columns="name", errors="ignore")
    return [
        {
            "id": nodes.ids[position],
            "name": nodes.names[position],
            "properties": properties.iloc[position].dropna().to_dict(),
            "neighbours": [each for hop in hops for each in _neighbours(network, hop, position)],
        }
        for position in nodes.locate(ids)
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

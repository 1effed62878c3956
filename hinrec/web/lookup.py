"""Reading one node from a model's network: its interactions, properties and neighbours."""

from typing import Any

import numpy as np
import pandas as pd

from hinrec.graph.network import VALUES, Network, Nodes
from hinrec.graph.schema import Hop
from hinrec.model.base import Model

NEIGHBOURS_SHOWN = 3
SIMILAR_TARGETS = 50
AUDIENCE_CANDIDATES = 300
"""Scoring a source costs as much as its list does, so only this many are scored for a target."""


def source_history(model: Model, source: str) -> pd.DataFrame:
    """The targets that a source has, its latest events included."""
    query, path = model.queries([source]), model.target
    edges = query.all_edges(path.hops[0]) if len(path) == 1 else query.edges(path)
    values = {name: column for name, column in edges.values.items() if name in VALUES}
    return _best_first("target", model.training.network.nodes[path.end], edges.indices, values)


def target_history(model: Model, target: str) -> pd.DataFrame:
    """The sources who have a target."""
    entries = np.flatnonzero(model.history.indices == model.targets.locate([target])[0])
    sources = np.searchsorted(model.history.indptr, entries, side="right") - 1
    values = model.network[model.target.hops[0]].values if len(model.target) == 1 else {}
    own = {name: column[entries] for name, column in values.items()}
    return _best_first("source", model.sources, sources, own)


def _best_first(
    end: str, nodes: Nodes, positions: np.ndarray, values: dict[Any, np.ndarray]
) -> pd.DataFrame:
    names = {end: nodes.ids[positions], f"{end}_name": nodes.names[positions]}
    return pd.DataFrame(names | values).sort_values(list(values), ascending=False, kind="stable")


def audience(model: Model, target: str, n: int) -> pd.DataFrame:
    """The sources who lack `target` and for whom the model scores it highest.

    The candidates are those whose histories hold the largest share of similar targets.
    """
    similar = model.similar(target, SIMILAR_TARGETS)
    weights = np.zeros(len(model.targets))
    weights[model.targets.locate(similar["target"])] = similar["score"]
    affinity = model.training.history @ weights / np.sqrt(1 + model.training.activity)
    column = model.targets.locate([target])
    excluded = model.history[:, column].nonzero()[0]
    if model.target.start == model.target.end:
        excluded = np.append(excluded, column)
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

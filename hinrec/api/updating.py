"""The later state of a model's network: read from a graph, or made by a frame of events."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from hinrec.api import frames
from hinrec.api.graph import connect
from hinrec.errors import GraphError
from hinrec.graph.network import Edges, Network, Nodes
from hinrec.graph.rating_scale import check_ratings
from hinrec.graph.schema import Relation
from hinrec.model.events import Profile, with_edges, with_new_nodes
from hinrec.model.profiles import latest_time, typed_hop
from hinrec.model.sentences import reembedded
from hinrec.model.state import ModelState


def later_network(model: ModelState, graph: Any) -> Network:
    """A network with the model's own labels, relations and properties, and no others."""
    return _with_frame(model, graph) if frames.is_frame(graph) else _read(model, graph)


def _with_frame(model: ModelState, frame: Any) -> Network:
    network, own = model.network, model.target.hops[0]
    events = frames.interactions(frame, (own.start, own.end), "events")
    types = events["type"].fillna(own.relation.type) if "type" in events else own.relation.type
    for type, rows in events.assign(type=types).groupby("type"):
        hop, ends = typed_hop(model.training, own.start, str(type)), {}
        for end, label, ids in (
            ("start", hop.start, rows["source"]),
            ("end", hop.end, rows["target"]),
        ):
            codes, distinct = pd.factorize(ids)
            new = distinct[network.nodes[label].find(distinct) < 0]
            network = with_new_nodes(network, label, [Profile(id) for id in new])
            ends[end] = network.nodes[label].find(distinct)[codes]
        in_order = latest_time(model.training) + 1 + np.arange(len(rows))
        times = rows["time"].fillna(pd.Series(in_order, rows.index)) if "time" in rows else in_order
        network = with_edges(network, hop, rows.assign(time=times, **ends))
        if "rating" in rows and (ratings := network.edges[hop.relation].rating) is not None:
            check_ratings(ratings, "The events", "Correct it, or leave that event out.")
    return network


def _read(model: ModelState, graph: Any) -> Network:
    old = model.training.network
    with connect(graph) as opened:
        schema = opened.schema()
        stored = [relation for relation in old.edges if relation in schema.relations]
        if missing := [
            hop.relation
            for hop in model.target.hops
            if not schema.relations.get(hop.relation) and not old[hop].query
        ]:
            raise GraphError(
                f"The graph has no {missing[0]} edges, so it is not the one that this model was "
                "fitted on. Name that one."
            )
        labels = [label for label in old.nodes if label in schema.labels]
        with connect(opened, only=[*labels, *map(str, stored)]) as narrowed:
            new, _ = narrowed.resolve(edges.query for edges in old.edges.values() if edges.query)
    nodes = {label: _like(each, new.nodes.get(label)) for label, each in old.nodes.items()}
    edges = {
        relation: new.edges[relation] if relation in new.edges else _no_edges(relation, nodes)
        for relation in old.edges
    }
    return Network(nodes, edges)


def _like(old: Nodes, new: Nodes | None) -> Nodes:
    """The new nodes with just the properties of the old, so that no others enter the model."""
    if new is None:
        return old.take(np.zeros(0, np.int64))
    properties = new.properties.reindex(columns=old.properties.columns)
    vectors = {}
    for name, rows in old.vectors.items():
        vectors[name] = new.vectors.get(name, np.zeros((len(new), rows.shape[1]), np.float32))
        if vectors[name].shape[1] != rows.shape[1]:
            raise GraphError(f"The vectors {old.label}.{name} have changed length. Fit again.")
    new = replace(
        new,
        properties=properties.astype(old.properties.dtypes, errors="ignore"),
        vectors=vectors,
        texts=old.texts,
        id_dtype=old.id_dtype,
    )
    return reembedded(old, new)


def _no_edges(relation: Relation, nodes: dict[str, Nodes]) -> Edges:
    nobody = np.zeros(0, np.int64)
    return Edges.of(nobody, nobody, (len(nodes[relation.source]), len(nodes[relation.target])))

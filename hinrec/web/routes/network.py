"""What a model's network holds, and what its fit found."""

from typing import Annotated, Any

import numpy as np
import pandas as pd
from fastapi import Query

from hinrec.cypher.metapaths import count_table
from hinrec.graph.gain import information_gain
from hinrec.graph.metapath import Metapath, parse
from hinrec.graph.network import Network
from hinrec.graph.projection import Projection, project
from hinrec.graph.schema import Hop
from hinrec.model.explanation import Node
from hinrec.model.report import FitReport
from hinrec.web import layout, lookup, requests, responses
from hinrec.web.responses import rows
from hinrec.web.routing import Served, model_router

SAMPLED_SOURCES = 4
SAMPLED_TARGETS = 3

router = model_router("Network")


@router.get("/search", response_model=list[responses.SearchResult])
def search(served: Served, request: Annotated[requests.SearchQuery, Query()]) -> Any:
    """Find nodes by name, ignoring letter case and accents, or by id."""
    return served.index.search(request.label or served.model.target.start, request.q, request.n)


@router.get("/history", response_model=responses.History[responses.SourceInteraction])
def history(served: Served, request: Annotated[requests.HistoryQuery, Query()]) -> Any:
    """The targets that a source already has, by descending rating, weight and time."""
    return _page(lookup.source_history(served.model, request.source), request)


@router.get("/target-history", response_model=responses.History[responses.TargetInteraction])
def target_history(served: Served, request: Annotated[requests.TargetHistoryQuery, Query()]) -> Any:
    """The sources who already have a target, in the same order."""
    return _page(lookup.target_history(served.model, request.target), request)


@router.get("/nodes", response_model=list[responses.Description])
def nodes(served: Served, request: Annotated[requests.NodesQuery, Query()]) -> Any:
    """Nodes' names, properties and a few neighbours of each kind, such as their categories."""
    label = served.base.network.schema.label(request.label or served.model.target.end)
    in_base = (served.base.network.nodes[label].find(request.id) >= 0).all()
    return lookup.describe(served.base if in_base else served.model, label, request.id)


@router.get("/schema", response_model=responses.Schema)
def schema(served: Served, request: Annotated[requests.ModelRequest, Query()]) -> Any:
    """The labels and relations that the model was fitted on."""
    network, target = served.base.network, served.model.target
    shape = network.schema
    ratings = network[target.hops[0]].rating if len(target) == 1 else None
    labels = [
        {"label": label, "count": count, "properties": shape.properties[label]}
        for label, count in sorted(shape.labels.items())
    ]
    relations = [
        {name: getattr(relation, name) for name in ("source", "type", "target", "undirected")}
        | {"count": count, "properties": shape.properties[relation]}
        for relation, count in sorted(shape.relations.items())
    ]
    return {
        "labels": labels,
        "relations": relations,
        "hops": [_hop(hop) for label in sorted(shape.labels) for hop in shape.hops(label)],
        "target_hop": str(target) if len(target) == 1 else None,
        "rating_scale": None if ratings is None else (np.nanmin(ratings), np.nanmax(ratings)),
        "drawing": layout.draw_schema(shape),
    }


@router.get("/metapath", response_model=responses.MetapathInfo)
def metapath(served: Served, request: Annotated[requests.MetapathQuery, Query()]) -> Any:
    """A metapath's information gain and size, a sample of its walk counts, and its Cypher."""
    network = served.base.network
    path = parse(request.path, network.schema)
    projection = project(network, path)
    gain, sample = information_gain(projection), _sample(network, path, projection)
    keys = network.nodes[path.start].key, network.nodes[path.end].key
    sources = dict.fromkeys(row["source"].id for row in sample)
    return {
        "path": path.name(network.schema),
        "labels": [path.start, *(hop.end for hop in path.hops)],
        "hops": [_hop(hop) for hop in path.hops],
        "gain": gain.bits,
        "relative_gain": gain.share,
        "pairs": gain.pairs,
        "walks": gain.walks,
        "exact": gain.exact,
        "sample": sample,
        "cypher": count_table(path, None, keys, sources),
    }


@router.get("/report", response_model=FitReport | None)
def report(served: Served, request: Annotated[requests.ModelRequest, Query()]) -> Any:
    """The fit's held-out score beside a baseline's, and the weight of each relation."""
    return served.model.report


@router.get("/summary", response_model=list[dict[str, Any]])
def summary(served: Served, request: Annotated[requests.ModelRequest, Query()]) -> Any:
    """What the fit chose. For a hybrid: each component's gain and weight."""
    return rows(served.model.summary())


def _page(interactions: pd.DataFrame, request: requests.PageQuery) -> Any:
    page = interactions[request.offset :][: request.n]
    return {"total": len(interactions), "history": rows(page)}


def _hop(hop: Hop) -> dict[str, Any]:
    return {
        "start": hop.start,
        "end": hop.end,
        "type": hop.relation.type,
        "backward": hop.backward,
        "text": str(Metapath((hop,))),
    }


def _sample(network: Network, path: Metapath, projection: Projection) -> list[dict[str, Any]]:
    """The largest counts of a few evenly spaced start nodes that have a walk."""
    walks = np.ones(projection.shape[1])
    for factor in reversed(projection.factors):
        walks = factor @ walks
    starts = np.flatnonzero(walks)
    starts = starts[:: max(len(starts) // SAMPLED_SOURCES, 1)][:SAMPLED_SOURCES]
    return [
        {
            "source": Node.at(network, path.start, int(start)),
            "target": Node.at(network, path.end, int(end)),
            "count": float(counts[end]),
        }
        for start, counts in zip(starts, projection.rows(starts).toarray(), strict=True)
        for end in np.argsort(-counts, kind="stable")[:SAMPLED_TARGETS]
        if counts[end]
    ]

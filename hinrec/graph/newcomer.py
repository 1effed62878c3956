"""Adding a node that the graph has not seen, described by its neighbours and properties."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from math import isfinite

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, vstack

from hinrec.errors import NotFoundError, RequestError, suggestion
from hinrec.graph.metapath import parse
from hinrec.graph.network import Edges, Network, Nodes, Provenance, id_text
from hinrec.graph.schema import Hop

type Neighbours = Mapping[str, float | None] | Iterable[str]
"""Ids or names, alone or each with a rating (a weight, where the relation has no ratings)."""
type Profile = Mapping[str, Neighbours | str | float]
"""Neighbours by label (`"Business"`) or by hop (`"User-[FOLLOWS]->User"`), and properties."""


def add_node(network: Network, label: str, id: str, profile: Profile) -> tuple[Network, list[str]]:
    """The network with one more node, placed last, and the neighbours that it does not know."""
    nodes = network.nodes[label]
    if nodes.find([id])[0] >= 0:
        raise RequestError(f"There already is a {label} with the id {id!r}. Choose another.")
    own = {key: value for key, value in profile.items() if key in nodes.properties}
    grown = network.with_nodes(_appended(nodes, id, own), np.arange(len(nodes)))
    edges, unknown = dict(grown.edges), []
    links: dict[Hop, dict[int, float | None]] = {}
    for key in (key for key in profile if key not in own):
        hop = _hop(network, label, key)
        for neighbour, value in _valued(profile[key]).items():
            position = _by_id_or_name(network.nodes[hop.end], neighbour)
            if position < 0:
                unknown.append(neighbour)
            else:
                links.setdefault(hop, {})[position] = value
    for hop, neighbours in links.items():
        edges[hop.relation] = _joined(edges[hop.relation], hop, len(nodes), neighbours)
    return Network(grown.nodes, edges), unknown


def _appended(nodes: Nodes, id: str, own: Profile) -> Nodes:
    properties = nodes.properties.reindex(pd.RangeIndex(len(nodes) + 1))
    for key, value in own.items():
        numeric = pd.api.types.is_numeric_dtype(properties[key])
        properties.loc[len(nodes), key] = _number(value, key) if numeric else str(value)
    return replace(nodes, ids=nodes.ids.append(pd.Index([id], dtype="str")), properties=properties)


def _hop(network: Network, label: str, key: str) -> Hop:
    ends = sorted({hop.end for hop in network.schema.hops(label)})
    by_label = key.casefold() in map(str.casefold, ends)
    if not by_label and "-" not in key:
        known = [*ends, *network.nodes[label].properties]
        raise NotFoundError(
            f"A {label} has no {key!r}.{suggestion(key, known)} It has: {', '.join(known)}."
        )
    ticked = (name.replace("`", "``") for name in (label, key))
    path = parse("`{}`-`{}`".format(*ticked) if by_label else key, network.schema)
    if len(path) != 1 or path.start != label:
        raise RequestError(f"{key!r} must be one hop from {label}.")
    return path.hops[0]


def _valued(neighbours: Neighbours | str | float) -> dict[str, float | None]:
    if isinstance(neighbours, Mapping):
        return {id_text(k): None if v is None else _number(v, k) for k, v in neighbours.items()}
    single = isinstance(neighbours, str) or not isinstance(neighbours, Iterable)
    return dict.fromkeys(map(id_text, [neighbours] if single else neighbours))  # type: ignore[arg-type]


def _number(value: object, of: str) -> float:
    try:
        number = float(str(value))
    except ValueError:
        number = np.nan
    if not isfinite(number) or abs(number) > 1e15:
        raise RequestError(f"The value {value!r} given for {of!r} is not a usable number.")
    return number


def _by_id_or_name(nodes: Nodes, text: str) -> int:
    position = int(nodes.find([text])[0])
    if position < 0 and len(named := np.flatnonzero(nodes.names == text)) == 1:
        return int(named[0])
    return position


def _joined(edges: Edges, hop: Hop, node: int, neighbours: dict[int, float | None]) -> Edges:
    sources, targets = np.full(len(neighbours), node), np.array(list(neighbours))
    given = np.array(list(neighbours.values()), dtype=float)
    if hop.backward:
        sources, targets = targets, sources
    if hop.relation.undirected:
        sources, targets, given = (
            np.r_[sources, targets],
            np.r_[targets, sources],
            np.tile(given, 2),
        )
    meant = "rating" if edges.rating is not None else "weight"
    if meant == "weight" and (given <= 0).any():
        raise RequestError(f"Weights on {hop.relation} must be above 0.")
    values = {
        name: np.r_[column, given if name == meant else np.full(len(given), np.nan)]
        for name, column in edges.values.items()
    }
    provenance = edges.provenance
    if provenance:
        blank = csr_array((len(given), provenance.shares.shape[1]))
        provenance = Provenance(provenance.label, vstack([provenance.shares, blank], format="csr"))
    joined = Edges.of(
        np.r_[edges.sources, sources],
        np.r_[edges.targets, targets],
        edges.matrix.shape,
        provenance,
        **values,
    )
    return replace(joined, query=edges.query)

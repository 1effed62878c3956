"""Reading the profiles and events that users give, by id or name, against a model's network."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from math import isfinite, nan
from typing import Any

import numpy as np

from hinrec.errors import NotFoundError, RequestError, suggestion
from hinrec.graph.events import checked_events
from hinrec.graph.metapath import parse
from hinrec.graph.network import VALUES, Network, Nodes, id_text
from hinrec.graph.rating_scale import rating_scale, within_reach
from hinrec.graph.schema import Hop
from hinrec.graph.times import seconds_of
from hinrec.model.events import Link, Profile
from hinrec.model.training import Training

type Neighbours = Mapping[Any, float | Mapping[str, Any] | None] | Iterable[Any]
"""Ids or names: alone, each with a rating (a weight, where the relation has no ratings), or each
with a mapping of `rating`, `weight` and `time`."""
type Description = Mapping[str, Neighbours | str | float]
"""Neighbours by label (`"Business"`), type (`"CARTED"`) or hop (`"User-[FOLLOWS]->User"`), and
properties."""

LARGEST_VALUE = 1e15


def read_profile(
    training: Training, label: str, id: str, description: Description
) -> tuple[Profile, list[str]]:
    """A node's profile, and the neighbours in it that the network does not have."""
    if not isinstance(description, Mapping):
        raise RequestError('A profile is a mapping, like {"Business": ["b1", "b2"]}.')
    nodes, links, unknown = training.network.nodes[label], [], []
    properties: dict[str, str | float] = {}
    vectors = {}
    for key, value in description.items():
        if key in nodes.vectors:
            vectors[key] = _vector(value, key, nodes.vectors[key].shape[1])
        elif key in nodes.properties:
            numeric = nodes.properties[key].dtype.kind == "f"
            properties[key] = _number(value, key) if numeric else str(value)
        else:
            hop = training.shared(_hop, label, str(key))
            for neighbour, values in _neighbours(value).items():
                position = _by_id_or_name(training.network.nodes[hop.end], neighbour)
                if position < 0:
                    unknown.append(neighbour)
                else:
                    links.append(_link(training, hop, position, values, neighbour))
    return Profile(id, tuple(links), properties, vectors), unknown


def read_events(training: Training, events: object) -> tuple[list[Profile], list[str]]:
    """A profile for each source of the events, and the targets that the network does not have."""
    links: dict[str, list[Link]] = {}
    unknown = []
    for event in checked_events(training.network, training.target.hops[0], events):
        own = links.setdefault(event.source, [])
        if (position := int(training.network.nodes[event.hop.end].find([event.target])[0])) < 0:
            unknown.append(event.target)
        else:
            values = {"rating": event.rating, "time": event.time}
            own.append(_link(training, event.hop, position, values, event.target))
    return [Profile(id, tuple(own)) for id, own in links.items()], unknown


def extended(training: Training, before: Profile, new: Profile) -> Profile:
    """A profile with more events. Those with no time happen now, in the order given."""
    times = [link.time for link in before.links + new.links if isfinite(link.time)]
    now, links = max([training.shared(latest_time), *times]), []
    for link in new.links:
        if training.network.edges[link.hop.relation].time is not None and not isfinite(link.time):
            now += 1
            link = replace(link, time=now)
        links.append(link)
    properties, vectors = {**before.properties, **new.properties}, {**before.vectors, **new.vectors}
    return Profile(before.id, (*before.links, *links), properties, vectors)


def _link(training: Training, hop: Hop, position: int, given: Any, name: str) -> Link:
    edges = training.network.edges[hop.relation]
    if not isinstance(given, Mapping):
        given = {"rating" if edges.rating is not None else "weight": given}
    if wrong := [key for key in given if key not in VALUES]:
        raise RequestError(f"An event has a rating, a weight and a time, but no {wrong[0]!r}.")
    rating, weight = (
        nan if _blank(value := given.get(key)) else _number(value, name)
        for key in ("rating", "weight")
    )
    if weight <= 0:
        raise RequestError(f"Weights on {hop.relation} must be above 0.")
    low, high = training.shared(_plausible_ratings, hop)
    if rating < low or rating > high:
        raise RequestError(
            f"The rating {rating:g} of {name!r} is far off the scale of {hop.relation}."
        )
    return Link(
        hop,
        position,
        rating,
        weight,
        nan if _blank(time := given.get("time")) else seconds_of(time),
    )


def _plausible_ratings(training: Training, hop: Hop) -> tuple[float, float]:
    ratings = training.network.edges[hop.relation].rating
    if ratings is None or np.isnan(ratings).all():
        return -LARGEST_VALUE, LARGEST_VALUE
    return within_reach(*rating_scale(ratings))


def latest_time(training: Training) -> float:
    """The time of the network's latest event, which stands for now."""
    times = (edges.time for edges in training.network.edges.values() if edges.time is not None)
    return max((float(np.nanmax(each, initial=0)) for each in times), default=0.0)


def _hop(training: Training, label: str, key: str) -> Hop:
    network: Network = training.network
    hops = network.schema.hops(label)
    ends = sorted({hop.end for hop in hops})
    own = [step.hops[0] for step in (training.target, training.target.reversed)]
    for hop in own:
        if hop.start == label and hop.end.casefold() == key.casefold():
            return hop
    by_label = key.casefold() in map(str.casefold, ends)
    if not by_label and any(hop.relation.type.casefold() == key.casefold() for hop in hops):
        return typed_hop(training, label, key)
    if not by_label and "-" not in key:
        known = [*ends, *network.nodes[label].properties, *network.nodes[label].vectors]
        raise NotFoundError(
            f"A {label} has no {key!r}.{suggestion(key, known)} It has: {', '.join(known)}."
        )
    quoted = (name.replace("`", "``") for name in (label, key))
    path = parse("`{}`-`{}`".format(*quoted) if by_label else key, network.schema)
    if len(path) != 1 or path.start != label:
        raise RequestError(f"{key!r} must be one hop from {label}.")
    return path.hops[0]


def typed_hop(training: Training, label: str, type: str) -> Hop:
    """Of several hops of one type, the target's, or else one to the same label, forwards first."""
    hops, own = training.network.schema.hops(label), training.target.hops[0]
    found = [hop for hop in hops if hop.relation.type.casefold() == type.casefold()]
    if not found:
        types = sorted({hop.relation.type for hop in hops})
        raise NotFoundError(
            f"A {label} has no events of the type {type!r}.{suggestion(type, types)} "
            f"Choose from {', '.join(types)}."
        )
    return min(found, key=lambda hop: (hop != own, hop.end != own.end, hop.backward))


def _neighbours(neighbours: Any) -> dict[str, Any]:
    if isinstance(neighbours, Mapping):
        return {id_text(id): values for id, values in neighbours.items()}
    single = isinstance(neighbours, str) or not isinstance(neighbours, Iterable)
    return dict.fromkeys(map(id_text, [neighbours] if single else neighbours))


def _by_id_or_name(nodes: Nodes, text: str) -> int:
    position = int(nodes.find([text])[0])
    if position < 0 and len(named := np.flatnonzero(nodes.names == text)) == 1:
        return int(named[0])
    return position


def _blank(value: object) -> bool:
    return value is None or (isinstance(value, float | str) and (value != value or value == ""))


def _number(value: object, of: str) -> float:
    try:
        number = float(str(value))
    except ValueError:
        number = nan
    if not abs(number) <= LARGEST_VALUE:
        raise RequestError(f"The value {value!r:.100} given for {of!r} is not a usable number.")
    return number


def _vector(value: Any, key: str, size: int) -> np.ndarray:
    if (
        isinstance(value, str)
        or not isinstance(value, Iterable)
        or len(value := list(value)) != size
    ):
        raise RequestError(f"{key!r} must be a list of {size} numbers.")
    return np.array([_number(each, key) for each in value], dtype=np.float32)

"""Live events, checked against the network that they are to join."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import isfinite
from typing import Any

import numpy as np
import pandas as pd

from hinrec.errors import NotFoundError, RequestError, check_choice, suggestion
from hinrec.graph.network import MAX_ID_BYTES, SERIAL_MARK, Network, Nodes, id_text
from hinrec.graph.rating_scale import off_scale
from hinrec.graph.schema import Hop
from hinrec.graph.times import seconds_of

FIELDS = ("source", "target", "type", "rating", "time")


@dataclass(frozen=True)
class Event:
    """One action of a source on a target, such as a purchase or a rating."""

    source: str
    target: str
    hop: Hop
    rating: float | None = None
    time: float | None = None
    """Unix seconds."""
    changed: bool = True
    """False if the graph already held the event."""

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in (*FIELDS, "changed")}

    @property
    def type(self) -> str:
        return self.hop.relation.type


def checked_events(network: Network, target: Hop, events: object) -> list[Event]:
    """Events from a data frame or from mappings with `FIELDS`. The default type is the target's."""
    if isinstance(events, pd.DataFrame):
        events = events.to_dict("records")
    if isinstance(events, Mapping | str) or not isinstance(events, Iterable):
        raise RequestError(
            "events must be a data frame, or a list of dicts with source and target."
        )
    checked = []
    for number, event in enumerate(events, start=1):
        try:
            checked.append(_checked(network, target, event))
        except RequestError as error:
            raise type(error)(f"Event {number}: {error}") from None
    return checked


def _checked(network: Network, target: Hop, event: object) -> Event:
    if not isinstance(event, Mapping):
        raise RequestError(f"It must be a dict with source and target, not {event!r:.60}.")
    for name, value in event.items():
        check_choice("field", str(name), FIELDS)
        if not (value is None or pd.api.types.is_scalar(value)):
            raise RequestError(f"The {name} must be a single value, not {value!r:.60}.")
    given = {name: value for name, value in event.items() if not pd.isna(value)}
    hop = _hop(network, target, str(given.get("type", target.relation.type)))
    return Event(
        _id(network.nodes[hop.start], given.get("source", ""), "source"),
        _id(network.nodes[hop.end], given.get("target", ""), "target"),
        hop,
        _rating(network, hop, given["rating"]) if "rating" in given else None,
        seconds_of(given["time"]) if "time" in given else None,
    )


def _hop(network: Network, target: Hop, type: str) -> Hop:
    hops = [*network.schema.hops(target.start, target.end)[::-1], target]
    stored = {hop.relation.type: hop for hop in hops if not network.edges[hop.relation].query}
    if type not in stored:
        raise NotFoundError(
            f"No stored relation {type!r} joins {target.start} to {target.end}."
            f"{suggestion(type, stored)} Give one of these as the type: {', '.join(stored)}."
        )
    return stored[type]


def _id(nodes: Nodes, id: object, field: str) -> str:
    """The node's own id if it is known, under any alias, and else the id as given."""
    text = id_text(id)
    if not text.strip() or re.search("[\ud800-\udfff]", text) or len(text.encode()) > MAX_ID_BYTES:
        raise RequestError(f"The {field} must be an id of 1 to {MAX_ID_BYTES:,} bytes of text.")
    if re.search(rf"{SERIAL_MARK}\d+\Z", text):
        raise RequestError(f"The node {text!r} has no id of its own in the graph. Give it one.")
    if (position := nodes.find([text])[0]) >= 0:
        return nodes.id_array[position]
    if hint := nodes.site_hint(text):
        raise RequestError(f"Several sites have the {nodes.label} {text!r}.{hint}")
    return text


def _rating(network: Network, hop: Hop, value: Any) -> float:
    ratings = network.edges[hop.relation].rating
    if ratings is None:
        raise RequestError(f"{hop.relation} has no ratings. Leave the rating out.")
    try:
        rating = float(value)
    except TypeError, ValueError, OverflowError:
        rating = float("nan")
    if not isfinite(rating):
        raise RequestError(f"The rating {value!r:.60} is not a number.")
    # A sample of the ratings answers nearly always, at the same cost on a graph of any size.
    if off_scale(np.r_[rating, ratings[:: 1 + len(ratings) // 1000]])[0]:
        low, high = np.nanmin(ratings), np.nanmax(ratings)
        if not low <= rating <= high:
            raise RequestError(f"The rating {rating:g} is far off the scale, {low:g} to {high:g}.")
    return rating

"""Storing live events, each exactly once, with the ids and property names that the graph uses."""

import re
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any

import neo4j
import numpy as np

from hinrec.cypher import events as cypher
from hinrec.errors import GraphError, RequestError
from hinrec.graph.events import Event
from hinrec.graph.network import Network
from hinrec.graph.schema import Hop
from hinrec.graph.store import ledger
from hinrec.graph.store.connection import Connection
from hinrec.graph.store.reading.catalogue import Catalogue
from hinrec.graph.store.reading.naming import Naming
from hinrec.graph.times import counts_per_second, seconds_of
from hinrec.memo import memoised

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class _MissingNodeError(Exception):
    """Rolls the transaction back, so that the nodes can be created first."""


class Recorder:
    """Writes events from any number of threads. It asks once how each relation is stored."""

    def __init__(self, connection: Connection, naming: Naming) -> None:
        self._connection, self._naming = connection, naming
        self._layouts: dict[Any, _Layout] = {}

    def record(self, network: Network, events: Sequence[Event], now: float) -> list[Event]:
        """Commit all of the events in one transaction, and return them as they are stored."""
        groups: dict[_Layout, dict[int, Event]] = {}
        for index, event in enumerate(events):
            groups.setdefault(self._layout(network, event.hop), {})[index] = event

        def write(transaction: neo4j.ManagedTransaction) -> list[Event]:
            stored: dict[int, Event] = {}
            for layout, own in groups.items():
                stored |= layout.write(transaction, own, now)
            if len(stored) < len(events):
                raise _MissingNodeError
            return [stored[index] for index in range(len(events))]

        with suppress(_MissingNodeError):
            return self._connection.execute(write, write=True)
        for layout, own in groups.items():
            layout.start.create(self._connection, [event.source for event in own.values()])
            layout.end.create(self._connection, [event.target for event in own.values()])
        with suppress(_MissingNodeError):
            return self._connection.execute(write, write=True)
        raise GraphError("A node was deleted while its event was being stored. Send it again.")

    def _layout(self, network: Network, hop: Hop) -> _Layout:
        def look() -> _Layout:
            loaded = ledger.read(self._connection)
            with self._connection.transaction() as transaction:
                return _Layout.of(Catalogue(transaction, self._naming, loaded), network, hop)

        return memoised(self._layouts, hop, look)


@dataclass(frozen=True)
class _Ids:
    """How the nodes of one label are identified."""

    label: str
    key: str
    integers: bool
    unique: bool
    """Whether hinrec's constraint keeps two writers from creating the same node."""

    @classmethod
    def of(cls, catalogue: Catalogue, label: str, key: str) -> _Ids:
        if not key:
            raise RequestError(f"{label} nodes have no id. Name one with --id-property and refit.")
        integers = any(type(id) is int for (id,) in catalogue.rows(cypher.example_id(label, key)))
        return cls(label, key, integers, key == "id" and label in catalogue.loaded.labels)

    def values(self, id: str) -> list[str | int]:
        """What the id may be stored as, the label's usual type first."""
        if self.unique or not re.fullmatch(r"0|-?[1-9][0-9]{0,18}", id) or abs(int(id)) >= 2**63:
            return [id]
        return [int(id), id] if self.integers else [id, int(id)]

    def create(self, connection: Connection, ids: list[str]) -> None:
        with nullcontext() if self.unique else ledger.exclusive(connection):
            values = [self.values(id) for id in dict.fromkeys(ids)]
            connection.write(cypher.create_missing_nodes(self.label, self.key), ids=values)


@dataclass(frozen=True)
class _Times:
    """The type and unit in which a relation keeps its times."""

    example: Any = 0.0
    per_second: float = 1.0

    @classmethod
    def like(cls, examples: list[Any]) -> _Times:
        counts = [abs(each) for each in examples if isinstance(each, int | float)]
        return cls(next(iter(examples), 0.0), counts_per_second(np.median(counts or [0])))

    def value(self, seconds: float) -> Any:
        moment = _EPOCH + timedelta(seconds=seconds)
        match self.example:
            case int():
                return round(seconds * self.per_second)
            case neo4j.time.DateTime(tzinfo=zone):
                return moment if zone else moment.replace(tzinfo=None)
            case neo4j.time.Date():
                return moment.date()
            case str(text):
                return (moment.date() if len(text) == len("2020-01-31") else moment).isoformat()
        return seconds * self.per_second

    def seconds(self, value: Any) -> float:
        if isinstance(value, int | float):
            return value / self.per_second
        return seconds_of(value.to_native() if hasattr(value, "to_native") else value)


@dataclass(frozen=True, eq=False)
class _Layout:
    """How the events of one hop are stored."""

    hop: Hop
    start: _Ids
    end: _Ids
    query: str
    times: _Times | None
    dated: bool
    """Whether an event that comes without a time gets that of its arrival."""

    @classmethod
    def of(cls, catalogue: Catalogue, network: Network, hop: Hop) -> _Layout:
        relation = hop.relation
        if relation not in catalogue.outline.relations:
            raise GraphError(
                f"The graph has no {relation}. Point --graph at the one the model was fitted on."
            )
        ids = {
            label: _Ids.of(catalogue, label, network.nodes[label].key)
            for label in (relation.source, relation.target)
        }
        loaded = catalogue.is_as_loaded(relation)
        values = catalogue.values(relation, possible=True)
        times = None
        if time := values.get("time"):
            examples = [] if loaded else catalogue.rows(cypher.example_values(Hop(relation), time))
            times = _Times.like([value for (value,) in examples])
        keys = ids[relation.source].key, ids[relation.target].key
        query = cypher.record(Hop(relation), keys, values.get("rating"), time, loaded)
        dated = network.edges[relation].time is not None
        return cls(hop, ids[hop.start], ids[hop.end], query, times, dated)

    def write(
        self, transaction: neo4j.ManagedTransaction, events: dict[int, Event], now: float
    ) -> dict[int, Event]:
        rows = {index: self._row(index, event, now) for index, event in events.items()}
        stored = {}
        for index, changed, latest in transaction.run(self.query, events=list(rows.values())):
            times = [t for t in (rows[index]["time"], latest, rows[index]["now"]) if t is not None]
            time = self.times.seconds(times[0]) if self.times and times else None
            stored[index] = replace(events[index], time=time, changed=changed)
        return stored

    def _row(self, index: int, event: Event, now: float) -> dict[str, Any]:
        ends = [self.start.values(event.source), self.end.values(event.target)]
        # Both directions of an undirected pair must lock the same node.
        if self.hop.backward or (self.hop.relation.undirected and event.target < event.source):
            ends.reverse()
        times = self.times
        return {
            "index": index,
            "source": ends[0],
            "target": ends[1],
            "rating": event.rating,
            "time": times.value(event.time) if times and event.time is not None else None,
            "now": times.value(now) if times and self.dated else None,
        }

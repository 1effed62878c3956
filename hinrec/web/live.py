"""Models that follow a graph: events are committed to Neo4j, and its other changes are read back.

Neo4j is the only store. An event is laid over the served models after its commit, and the next
reading of the graph replaces that layer. Events that arrive during a reading are laid over its
result too, since the reading may have missed them.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from neo4j.exceptions import DriverError, TransientError

from hinrec import progress
from hinrec.api.graph import Graph, connect
from hinrec.errors import GraphError
from hinrec.graph.schema import Hop
from hinrec.model.base import Model
from hinrec.web.registry import ModelRegistry, ServedModel

POLL_SECONDS = 1.0
"""The shortest pause between two looks at the graph."""
PAUSE_PER_READING = 4
"""A pause lasts this many times the reading before it, so readings take a fifth of the time."""

type Event = dict[str, Any]
type Batch = tuple[Model, list[Event]]
"""Committed events, with the model whose target gives their ids a meaning."""


class LiveRegistry(ModelRegistry):
    """Starts caught up with the graph or, if Neo4j is down, with the models as their files are."""

    def __init__(self, paths: Iterable[Path], open_graph: Callable[[], Graph]) -> None:
        super().__init__(paths)
        self._open_graph = open_graph
        self._graph: Graph | None = None
        self._until_stopped = ExitStack()
        self._stamp: str | None = None
        self._next_poll = 0.0
        self._unreachable = False
        self._during_reading: list[Batch] | None = None
        try:
            self._catch_up()
        except GraphError as error:
            if not isinstance(error.__cause__, DriverError | TransientError):
                raise
            self._report(error)

    def record(self, served: ServedModel, events: list[Event]) -> tuple[list[Event], list[str]]:
        """Commit events and apply them. Returns them as stored, and the targets not yet known."""
        served.base.with_events(event | {"time": None} for event in events)  # refuse before writing
        if self._unreachable or self._graph is None:
            raise GraphError(self.problem)
        stored = self._graph.record(served.base, events)
        batch = served.base, [{k: v for k, v in each.items() if k != "changed"} for each in stored]
        with self._lock:
            self._stamp = None
            if self._during_reading is not None:
                self._during_reading.append(batch)
            for each in list(self):
                self._served[each.name] = _with_events(each, [batch])
        targets = list(dict.fromkeys(event["target"] for event in stored))
        positions = served.base.targets.find(targets)
        return stored, [id for id, position in zip(targets, positions, strict=True) if position < 0]

    def reload(self) -> None:
        """A new file waits for Neo4j, because on its own it lacks the events since its fit."""
        if (started := time.monotonic()) < self._next_poll:
            return
        try:
            with progress.muted():
                self._catch_up()
        except Exception as error:  # the thread must outlive any failure of one reading
            self._report(error)
        pause = 0.0 if self._unreachable else PAUSE_PER_READING * (time.monotonic() - started)
        self._next_poll = time.monotonic() + max(pause, POLL_SECONDS)
        if not self._unreachable:
            super().reload()

    @contextmanager
    def running(self) -> Iterator[None]:
        with self._until_stopped, super().running():
            yield

    def _catch_up(self) -> None:
        started = datetime.now(UTC)
        try:
            if self._graph is None:
                opened = self._until_stopped.enter_context(self._open_graph())
                self._graph = connect(opened, cache=False)
            stamp = self._graph.stamp()
        except GraphError:
            self._unreachable = True
            raise
        self._unreachable = False
        if stamp is None or stamp != self._stamp:
            self._stamp = stamp
            for served in list(self):
                self._update(served)
        self.caught_up, self.problem = started, None

    def _publish(self, served: ServedModel) -> None:
        try:
            with progress.muted():
                self._update(served)
        except GraphError:
            self._retry(served.name)
            raise

    def _update(self, served: ServedModel) -> None:
        batches: list[Batch] = []
        with self._lock:
            self._during_reading = batches
        try:
            updated = served.with_base(served.base.update(self._graph))
            with self._lock:
                self._served[served.name] = _with_events(updated, batches)
        finally:
            with self._lock:
                self._during_reading = None
        if updated.base.refit_due and not served.base.refit_due:
            progress.log.warning(
                "The graph has changed much since %s was fitted. Fit it again.", served.name
            )

    def _report(self, error: Exception) -> None:
        if self.problem is None:
            progress.log.warning("Serving lists, but cannot read the graph: %s", error)
        self._stamp, self.problem = None, str(error) or type(error).__name__


def _with_events(served: ServedModel, batches: list[Batch]) -> ServedModel:
    """The served model with those of the events whose relation leaves its sources."""
    hops = served.base.network.schema.hops(served.base.target.start)
    known = {_kind(hop, hop.relation.type) for hop in hops}
    events = [
        event
        for sender, own in batches
        for event in own
        if _kind(sender.target.hops[0], event["type"]) in known
    ]
    return replace(served, model=served.model.with_events(events)[0]) if events else served


def _kind(hop: Hop, type: str) -> tuple[str, str, str]:
    return hop.start, type, hop.end

"""The ledger: a node per data set, saying what hinrec loaded and whether it finished."""

import json
import secrets
import shlex
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import astuple, dataclass, field, replace
from typing import Any

import neo4j
from neo4j.exceptions import DriverError, Neo4jError

from hinrec import progress
from hinrec.cypher import ledger as cypher
from hinrec.errors import GraphError, NotFoundError, suggestion
from hinrec.graph.schema import Relation
from hinrec.graph.store.connection import Connection

FORMAT = 2
REMOVAL = "removal"
REPLACEMENT = "replacement "
SECONDS_BEFORE_A_NOTE = 5


@dataclass(frozen=True)
class Stored:
    """What loads have written under one label or relation."""

    properties: tuple[str, ...] = ()
    authors: str | None = None
    texts: tuple[str, ...] = ()
    """The properties that are free text."""


@dataclass(frozen=True)
class Entry:
    """One data set: a first crawl and the later ones that continued it."""

    name: str
    site: str | None = None
    origin: str | None = None
    """The folder of the last crawl."""
    folders: tuple[str, ...] = ()
    """The folders of all its crawls."""
    revision: int = 0
    """Goes up with each load that changes the graph."""
    labels: Mapping[str, Stored] = field(default_factory=dict)
    relations: Mapping[Relation, Stored] = field(default_factory=dict)
    unfinished: str | None = None
    """While a load or removal is under way, or after it was cut short: which one."""
    writer: str | None = None
    from_format_1: bool = False
    """Such loads did not record which of another data set's edges they gave too."""

    @property
    def is_half_replaced(self) -> bool:
        return (self.unfinished or "").startswith(REPLACEMENT)


@dataclass(frozen=True)
class Ledger:
    entries: tuple[Entry, ...]

    @property
    def labels(self) -> set[str]:
        return {label for entry in self.entries for label in entry.labels}

    @property
    def relations(self) -> dict[Relation, str | None]:
        """Every loaded relation, empty ones too, with the label of its authors."""
        return {r: stored.authors for e in self.entries for r, stored in e.relations.items()}

    @property
    def sites(self) -> list[str]:
        return [entry.site for entry in self.entries if entry.site]

    def texts(self, label: str) -> tuple[str, ...]:
        return tuple(n for e in self.entries for n in e.labels.get(label, Stored()).texts)

    def edge_properties(self, relation: Relation) -> set[str]:
        return {n for e in self.entries for n in e.relations.get(relation, Stored()).properties}

    def without(self, name: str) -> Ledger:
        return Ledger(tuple(entry for entry in self.entries if entry.name != name))

    def entry(self, name: str) -> Entry:
        entries = {entry.name: entry for entry in self.entries}
        if name not in entries:
            raise NotFoundError(
                f"The graph has no data set {name!r}.{suggestion(name, entries)} "
                f"Its data sets: {', '.join(entries) or 'none'}."
            )
        return entries[name]


def read(connection: Connection) -> Ledger:
    return Ledger(tuple(_decoded(record[0]) for record in connection.read(cypher.ENTRIES)))


def require_finished(connection: Connection) -> Ledger:
    """The ledger, unless a load or removal is unfinished."""
    ledger = read(connection)
    for entry in ledger.entries:
        if entry.unfinished:
            raise unfinished_error(entry)
    return ledger


@contextmanager
def undisturbed(connection: Connection) -> Iterator[Ledger]:
    """For a reader: raises if a load is unfinished at the start, or changes the graph meanwhile."""
    ledger = require_finished(connection)
    yield ledger
    if require_finished(connection) != ledger:
        raise GraphError("A load changed the graph while it was being read. Try again.")


def unfinished_error(entry: Entry) -> GraphError:
    removal = f"`hinrec remove {shlex.quote(entry.name)}`"
    if entry.unfinished == REMOVAL:
        return GraphError(f"The removal of {entry.name!r} is unfinished. Finish it with {removal}.")
    again = "load it again"
    if entry.origin:
        site = f" --site {entry.site}" if entry.site else ""
        again = f"finish it with `hinrec load {shlex.quote(entry.origin)}{site}`"
    return GraphError(
        f"The load of {entry.name!r} is unfinished, so the graph is incomplete. "
        f"If it is no longer running, {again}, or drop the data set with {removal}."
    )


@contextmanager
def exclusive(connection: Connection) -> Iterator[None]:
    """Make hinrec's writers take turns, on whichever machines they run.

    The lock is an open transaction, so it ends with a killed client or server.
    """
    waiting = threading.Timer(
        SECONDS_BEFORE_A_NOTE, progress.note, ["Waiting for this graph's write lock."]
    )
    waiting.start()
    try:
        while True:
            connection.write(cypher.OFFER_LOCK)
            with connection.transaction(write=True, timeout=0) as lock:
                if lock.run(cypher.TAKE_LOCK).consume().counters.nodes_deleted:
                    waiting.cancel()
                    try:
                        yield
                    finally:  # a lock node that is left behind serves the next writer
                        with suppress(Neo4jError, DriverError):
                            lock.commit()
                    return
    finally:
        waiting.cancel()


class Change:
    """A load or removal under way. Its entry reads unfinished until `finish`."""

    def __init__(self, connection: Connection, entry: Entry, unfinished: str) -> None:
        self.connection = connection
        self.entry = replace(entry, unfinished=unfinished, writer=secrets.token_hex(8))
        connection.write(cypher.SAVE, entry=encoded(self.entry))

    def execute[T](self, work: Callable[[neo4j.ManagedTransaction], T]) -> T:
        """Run and commit one transaction, as `Connection.execute` does."""

        def checked(transaction: neo4j.ManagedTransaction) -> T:
            result = work(transaction)
            self._check_ownership(transaction)
            return result

        return self.connection.execute(checked, write=True)

    def write(self, query: str, /, **parameters: Any) -> list[neo4j.Record]:
        return self.execute(lambda transaction: list(transaction.run(query, parameters)))

    def finish(self, entry: Entry | None) -> None:
        """Record the data set as finished, or as gone."""

        def work(transaction: neo4j.ManagedTransaction) -> None:
            self._check_ownership(transaction)
            if entry is None:
                transaction.run(cypher.FORGET, name=self.entry.name)
            else:
                done = replace(entry, unfinished=None, writer=None)
                transaction.run(cypher.SAVE, entry=encoded(done))

        self.connection.execute(work, write=True)

    def _check_ownership(self, transaction: neo4j.ManagedTransaction) -> None:
        """A writer that lost the lock, with its connection, must commit nothing more."""
        mine = transaction.run(cypher.IS_WRITER, name=self.entry.name, writer=self.entry.writer)
        if mine.value() != [True]:
            raise GraphError(f"Another command took over the data set {self.entry.name!r}.")


def encoded(entry: Entry) -> dict[str, Any]:
    labels = [(label, astuple(stored)) for label, stored in sorted(entry.labels.items())]
    relations = [
        ((r.source, r.type, r.target, r.undirected), astuple(entry.relations[r]))
        for r in sorted(entry.relations)
    ]
    shape = {"labels": json.dumps(labels), "relations": json.dumps(relations)}
    return {"format": FORMAT, **vars(entry), **shape}


def _decoded(node: dict[str, Any]) -> Entry:
    format = node.pop("format", None)
    if format not in (1, FORMAT):
        raise GraphError("This graph was loaded by a newer hinrec. Upgrade hinrec to use it.")

    def stored(properties: list[str], authors: str | None, texts: Iterable[str] = ()) -> Stored:
        return Stored(tuple(properties), authors, tuple(texts))

    labels = {label: stored(*rest) for label, rest in json.loads(node.pop("labels"))}
    relations = {Relation(*r): stored(*rest) for r, rest in json.loads(node.pop("relations"))}
    node["folders"] = tuple(node.get("folders") or filter(None, [node.get("origin")]))
    node.setdefault("from_format_1", format == 1)
    return Entry(**node, labels=labels, relations=relations)

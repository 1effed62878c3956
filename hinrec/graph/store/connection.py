"""A connection to Neo4j, whose every failure is one clear line."""

import os
import re
from asyncio import CancelledError
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

import neo4j
from neo4j import exceptions

from hinrec.errors import GraphError
from hinrec.graph.server import DEFAULT_HOME, LocalServer

SECONDS_TO_CONNECT = 10


class DeadlockError(GraphError):
    """The transaction was undone to let another go on. It can be run again."""


class _HangUp(CancelledError):
    """The one kind of error at which a session closes its socket and says no more."""


class Connection:
    """Use `Connection.open`, as a context manager."""

    def __init__(
        self,
        driver: neo4j.Driver,
        database: str | None = None,
        address: str = "the driver's address",
        owns_driver: bool = False,
    ) -> None:
        self.driver, self.database, self.address = driver, database, address
        self._owns_driver = owns_driver
        self._bookmarks = neo4j.GraphDatabase.bookmark_manager()  # reads see our own writes

    @classmethod
    def open(
        cls,
        where: str | neo4j.Driver | LocalServer | None = None,
        *,
        username: str | None = None,
        password: str | None = None,
        database: str | None = None,
        home: Path | str = DEFAULT_HOME,
    ) -> Self:
        """Connect to an address, through the caller's driver, or to a local server.

        With no `where`: `NEO4J_URI`, or else the local server in `home`, started if need be.
        """
        if isinstance(where, neo4j.Driver):
            return cls(where, database)
        where = where or os.environ.get("NEO4J_URI") or LocalServer(home)
        if isinstance(where, LocalServer):
            where.start()
            address, username, password = where.address, where.username, where.password
        else:
            address = where
            username = username or os.environ.get("NEO4J_USERNAME") or "neo4j"
            password = password or os.environ.get("NEO4J_PASSWORD")
            database = database or os.environ.get("NEO4J_DATABASE") or None
        connection = cls(_driver(address, username, password), database, address, owns_driver=True)
        try:
            connection.read("RETURN 1")
        except GraphError:
            connection.close()
            raise
        except ValueError:  # a host name that cannot be looked up
            connection.close()
            raise _not_an_address(address) from None
        return connection

    def read(self, query: str, /, **parameters: Any) -> list[neo4j.Record]:
        """Run one query in a transaction that may not write."""
        with self.transaction() as transaction:
            return list(transaction.run(query, parameters))

    def write(self, query: str, /, **parameters: Any) -> neo4j.EagerResult:
        """Run and commit one query. The result has `records` and `summary.counters`."""
        with self.transaction(write=True) as transaction:
            return transaction.run(query, parameters).to_eager_result()

    @contextmanager
    def transaction(
        self, write: bool = False, timeout: float | None = None
    ) -> Iterator[neo4j.Transaction]:
        """Committed if the block ends well, unless the block has called `rollback()`."""
        with self.session(write) as session:  # its end rolls back, or after Ctrl-C hangs up
            opened = session.begin_transaction(timeout=timeout)
            yield opened
            if not opened.closed():
                opened.commit()

    @contextmanager
    def session(self, write: bool = False, warnings: bool = False) -> Iterator[neo4j.Session]:
        """For queries that commit by themselves, such as `CALL … IN TRANSACTIONS`."""
        try:
            session = self.driver.session(
                database=self.database,
                default_access_mode=neo4j.WRITE_ACCESS if write else neo4j.READ_ACCESS,
                bookmark_manager=self._bookmarks,
                notifications_min_severity="WARNING" if warnings else "OFF",
            )
            with session, _hanging_up():
                yield session
        except _HangUp:
            raise KeyboardInterrupt from None
        except (exceptions.Neo4jError, exceptions.DriverError) as error:
            kind = DeadlockError if "Deadlock" in str(getattr(error, "code", "")) else GraphError
            raise kind(_explained(error, self.address)) from error

    def close(self) -> None:
        """A driver that the caller gave stays open."""
        if self._owns_driver:
            self.driver.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


@contextmanager
def _hanging_up() -> Iterator[None]:
    """After Ctrl-C the driver would wait for the query's end, and talk on from half a message."""
    try:
        yield
    except (Exception, KeyboardInterrupt) as error:
        if _interrupted(error):
            raise _HangUp from None
        raise


def _interrupted(error: BaseException | None) -> bool:
    """Whether this is Ctrl-C, or came of it."""
    return isinstance(error, KeyboardInterrupt) or bool(error and _interrupted(error.__context__))


def _driver(address: str, username: str, password: str | None) -> neo4j.Driver:
    if "@" in address:
        raise GraphError(
            "Leave the user name and password out of the address, where others could see them. "
            "Set NEO4J_USERNAME and NEO4J_PASSWORD instead."
        )
    try:
        if urlsplit(address).port == 0:  # reading the port checks it, which the driver does not
            raise ValueError(address)
        return neo4j.GraphDatabase.driver(
            address,
            auth=(username, password) if password else None,
            connection_timeout=SECONDS_TO_CONNECT,
            connection_acquisition_timeout=2 * SECONDS_TO_CONNECT,
            telemetry_disabled=True,
        )
    except exceptions.ConfigurationError, ValueError:
        raise _not_an_address(address) from None


def _not_an_address(text: str) -> GraphError:
    return GraphError(f"{text!r} is not a Neo4j address. Write it like bolt://localhost:7687.")


def _explained(error: exceptions.Neo4jError | exceptions.DriverError, address: str) -> str:
    if isinstance(error, exceptions.DriverError):
        return (
            f"Cannot reach Neo4j at {address}: {_first_line(str(error))}. "
            "Check that it is running, and run the command again."
        )
    code, message = error.code or "", _first_line(error.message or "")
    if isinstance(error, exceptions.AuthError) or code.endswith("AuthenticationRateLimit"):
        return (
            f"Neo4j at {address} refused the user name or password. "
            "Set NEO4J_USERNAME and NEO4J_PASSWORD."
        )
    if re.search(
        "No space left|not enough space|quota exceeded|File too large", error.message or ""
    ):
        return f"The disk of Neo4j at {address} is full. Free space, restart it, and try again."
    if isinstance(error, exceptions.DatabaseError) and "Transaction" in code:
        return (
            f"Neo4j at {address} could not write: {message}. Its disk may be full: "
            "free some space, restart it, and run the command again."
        )
    if "Memory" in code:
        return f"That needs more memory than Neo4j at {address} has. Ask for less at once."
    return f"Neo4j refused: {message}."


def _first_line(text: str) -> str:
    return text.strip().partition("\n")[0].rstrip(".:")

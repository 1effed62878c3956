"""A connection to Neo4j that retries transient failures and reports the rest as `GraphError`."""

import logging
import os
import re
from asyncio import CancelledError
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

import neo4j
from neo4j import exceptions

from hinrec.errors import GraphError
from hinrec.graph.server import DEFAULT_HOME, LocalServer

SECONDS_TO_CONNECT = 10
SECONDS_TO_RETRY = {"neo4j": 30, "bolt": 5}
"""A cluster, reached by neo4j://, may be electing a leader. A single server has only deadlocks."""

# The driver logs each retry. What fails in the end is raised, so the log need not be printed.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


class _Cancelled(CancelledError):
    """Makes the driver close its socket at once, where any other error makes it roll back."""


class Connection:
    """A driver and a database. Make one with `Connection.open`, as a context manager."""

    def __init__(
        self,
        driver: neo4j.Driver,
        database: str | None = None,
        address: str = "the driver's address",
        owns_driver: bool = False,
    ) -> None:
        self.driver, self.database, self.address = driver, database, address
        self._owns_driver = owns_driver
        self.local_server: LocalServer | None = None
        self.forget_bookmarks()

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
        connection.local_server = where if isinstance(where, LocalServer) else None
        try:
            with connection.transaction() as transaction:  # no retries: a wrong address fails now
                transaction.run("RETURN 1").consume()
        except GraphError:
            connection.close()
            raise
        except ValueError:  # a host name that cannot be looked up
            connection.close()
            raise _not_an_address(address) from None
        return connection

    def read(self, query: str, /, **parameters: Any) -> list[neo4j.Record]:
        """Run one query in a transaction that may not write."""
        return self.execute(lambda transaction: list(transaction.run(query, parameters)))

    def write(self, query: str, /, **parameters: Any) -> neo4j.EagerResult:
        """Run and commit one query. The result has `records` and `summary.counters`."""
        return self.execute(lambda tx: tx.run(query, parameters).to_eager_result(), write=True)

    def execute[T](self, work: Callable[[neo4j.ManagedTransaction], T], write: bool = False) -> T:
        """Run `work` in a transaction and commit it.

        It runs again after any error that the driver marks as retryable, such as a deadlock or a
        cluster's leader switch, so it must have no effects outside the transaction.
        """

        def attempt(transaction: neo4j.ManagedTransaction) -> T:
            with _cancelling_on_interrupt():
                return work(transaction)

        with self.session(write) as session:
            return session.execute_write(attempt) if write else session.execute_read(attempt)

    @contextmanager
    def transaction(
        self, write: bool = False, timeout: float | None = None
    ) -> Iterator[neo4j.Transaction]:
        """A transaction that is not retried. It commits unless the block raises or rolls back."""
        with self.session(write) as session:  # its end rolls back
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
            with session, _cancelling_on_interrupt():
                yield session
        except _Cancelled:
            raise KeyboardInterrupt from None
        except (exceptions.Neo4jError, exceptions.DriverError) as error:
            raise GraphError(_explained(error, self.address)) from error

    def forget_bookmarks(self) -> None:
        """Bookmarks let reads see this connection's own writes. They hold for one database only."""
        self._bookmarks = neo4j.GraphDatabase.bookmark_manager()

    def close(self) -> None:
        """A driver that the caller gave stays open."""
        if self._owns_driver:
            self.driver.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


@contextmanager
def _cancelling_on_interrupt() -> Iterator[None]:
    """After Ctrl-C the driver would wait for the query to end, and reuse a half-read socket."""
    try:
        yield
    except (Exception, KeyboardInterrupt) as error:
        if _interrupted(error):
            raise _Cancelled from None
        raise


def _interrupted(error: BaseException | None) -> bool:
    """Whether this error is Ctrl-C, or was raised while handling it."""
    return isinstance(error, KeyboardInterrupt) or bool(error and _interrupted(error.__context__))


def _driver(address: str, username: str, password: str | None) -> neo4j.Driver:
    if "@" in address:
        raise GraphError(
            "Leave the user name and password out of the address, where others could see them. "
            "Set NEO4J_USERNAME and NEO4J_PASSWORD instead."
        )
    try:
        parts = urlsplit(address)
        if parts.port == 0:  # reading the port checks it, which the driver does not
            raise ValueError(address)
        if parts.scheme in ("http", "https") and parts.hostname:
            host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
            scheme = "neo4j+s" if parts.scheme == "https" else "bolt"
            raise GraphError(
                f"{address} is an HTTP address, such as that of Neo4j Browser. "
                f"Give the server's Bolt address, which is usually {scheme}://{host}:7687."
            )
        return neo4j.GraphDatabase.driver(
            address,
            auth=(username, password) if password else None,
            connection_timeout=SECONDS_TO_CONNECT,
            connection_acquisition_timeout=2 * SECONDS_TO_CONNECT,
            max_transaction_retry_time=SECONDS_TO_RETRY.get(parts.scheme.partition("+")[0], 0),
            initial_retry_delay=0.1,
            telemetry_disabled=True,
        )
    except exceptions.ConfigurationError, ValueError:
        raise _not_an_address(address) from None


def _not_an_address(text: str) -> GraphError:
    return GraphError(f"{text!r} is not a Neo4j address. Write it like bolt://localhost:7687.")


def _explained(error: exceptions.Neo4jError | exceptions.DriverError, address: str) -> str:
    if isinstance(error, exceptions.DriverError):
        return _driver_failure(error, address)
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


def _driver_failure(error: exceptions.DriverError, address: str) -> str:
    cause = _first_line(str(error))
    match error:
        case exceptions.ServiceUnavailable() if "looks like HTTP" in str(error):
            return f"{address} answers HTTP, not Bolt. Give Neo4j's Bolt port, usually 7687."
        case exceptions.IncompleteCommit():
            return (
                f"The connection to Neo4j at {address} broke during a commit, which may or may "
                "not have been stored. Check that it is running, and run the command again."
            )
        case exceptions.WriteServiceUnavailable():
            return f"The cluster at {address} has no member that accepts writes. Try again later."
        case exceptions.ServiceUnavailable() | exceptions.SessionExpired():
            return (
                f"Cannot reach Neo4j at {address}: {cause}. "
                "Check that it is running, and run the command again."
            )
        case exceptions.ConnectionAcquisitionTimeoutError():
            return f"Neo4j at {address} gave no connection in time: {cause}. It may be overloaded."
    return f"The Neo4j driver failed with {type(error).__name__}: {cause}."


def _first_line(text: str) -> str:
    return text.strip().partition("\n")[0].rstrip(".:")

"""A cheap test of whether anything was committed to a graph, by any client."""

from dataclasses import dataclass

from neo4j.exceptions import ClientError

from hinrec.cypher import catalogue as cypher
from hinrec.graph.store.connection import Connection


@dataclass(frozen=True)
class Stamp:
    database: str
    state: str
    """Differs after any commit, after a restart (files may be swapped), and between users."""


def stamp_of(connection: Connection) -> Stamp | None:
    """None if the server does not reveal its last commit.

    Only a bookmark tells the last commit on every edition: Community shows no `lastCommittedTxn`.
    Later transactions of the connection wait for that bookmark, so they see all of that commit.
    """
    with connection.session() as session:
        try:
            starts = dict(session.run(cypher.STARTS).values())
            user = session.run(cypher.USER).values()
            database, nodes = session.run(cypher.DATABASE).single(strict=True)
        except ClientError:
            return None
        bookmarks = sorted(session.last_bookmarks().raw_values)
    if not (bookmarks and starts.get(database)):
        return None
    return Stamp(database, repr((bookmarks, starts[database], user, nodes)))

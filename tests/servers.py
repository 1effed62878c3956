"""The kinds of Neo4j that users bring. HINREC_TEST_NEO4J runs the database tests on one."""

from pathlib import Path

from hinrec.graph.server import LocalServer
from hinrec.graph.server.jars import Release


class Neo4j5(LocalServer):
    """The oldest supported server, and the local server of hinrec 0.3.0."""

    release = Release(
        "5.26.30", "org.neo4j.server.CommunityEntryPoint", Path(__file__).with_name("neo4j5.lock")
    )

    def _settings(self):
        return {name: value for name, value in super()._settings().items() if "fleet" not in name}


class Cypher25(LocalServer):
    def _settings(self):
        return super()._settings() | {"db.query.default_language": "CYPHER_25"}


SERVERS = {"for-tests": LocalServer, "5.26": Neo4j5, "cypher-25": Cypher25}

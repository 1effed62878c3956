"""A Neo4j Community server of the user's own, with nothing to install beforehand."""

from hinrec.graph.server.jars import DownloadError
from hinrec.graph.server.local import DEFAULT_HOME, LocalServer

__all__ = ["DEFAULT_HOME", "DownloadError", "LocalServer"]

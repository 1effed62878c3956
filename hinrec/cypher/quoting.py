"""Names and values as Cypher text. Whatever they hold, they stay names and values."""

import re

from hinrec.errors import RequestError


def quote(name: str) -> str:
    """A label, relationship type or property key, in backticks."""
    if not name or "\0" in name:
        raise RequestError(f"Neo4j cannot use {name!r} as a name.")
    # Cypher expands \uXXXX even between backticks, so a backslash is itself written that way.
    return "`" + name.replace("\\", "\\u005C").replace("`", "``") + "`"


def literal(text: str) -> str:
    """A string, for Cypher that people paste elsewhere. Cypher that hinrec runs has parameters."""
    escaped = text.replace("\\", "\\\\").replace("'", "\\'")
    return "'" + re.sub(r"[\x00-\x1f\x7f]", lambda m: f"\\u{ord(m[0]):04X}", escaped) + "'"

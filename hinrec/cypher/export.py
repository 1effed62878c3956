"""Cypher that reads nodes and edges as column lists, a bounded chunk at a time.

Nodes are named by `id()`, their *serial*, which holds within one transaction. `collect()` drops
nulls, which would misalign the lists, so a blank travels as NaN.
"""

from collections.abc import Iterable
from typing import Literal

from hinrec.cypher.patterns import EDGE, REVIEW, Property, link, node, pattern
from hinrec.cypher.quoting import quote
lazy from hinrec.graph.schema import Hop

type Kind = Literal["text", "number", "vector"]

EARLIER_TIMES = f"coalesce({EDGE}.times, [])"
STORED_PROVENANCE = (f"coalesce({EDGE}.by, [])", f"coalesce({EDGE}.shares, [])")


def pages(label: str) -> str:
    """Ranges of at most `$size` serials that together hold the label's nodes."""
    return (
        f"MATCH {node('n', label)} WITH id(n) / $size AS page, min(id(n)) AS first, "
        "max(id(n)) AS last RETURN first, last ORDER BY page"
    )


def nodes(label: str, columns: Iterable[tuple[str, Kind]], paged: bool) -> str:
    """Serials, then a list for each property key, read as its kind."""
    values = [_cell(f"n.{quote(key)}", kind) for key, kind in columns]
    page = " WHERE id(n) IN range($first, $last)" if paged else ""
    return f"MATCH {node('n', label)}{page} RETURN {_lists(['id(n)', *values])}"


def without_key(key: str) -> str:
    """Those of `$serials` that still exist, and still have no value (or NaN) for the key."""
    id = f"a.{quote(key)}"
    return _from_each(f"AND NOT coalesce({id} = {id}, false) RETURN collect(id(a))")


def most_edges(hop: Hop) -> str:
    """At least as many edges as the hop has. For a stored relation it is read off a counter."""
    return f"MATCH {node('', hop.start)}{link(hop)}() RETURN count(*)"


def degrees(hop: Hop) -> str:
    return _from_each(f"RETURN collect(id(a)), collect(COUNT {{ (a){link(hop)}() }})")


def edges(hop: Hop, values: Iterable[str]) -> str:
    """The serials at both ends of the edges that leave `$serials`, then a list for each value."""
    named = {f"v{place}": value for place, value in enumerate(["id(b)", *values])}
    row = ", ".join(f"{value} AS {name}" for name, value in named.items())
    lists = _lists(["id(a)", *named])
    return _from_each(f"CALL (a) {{ MATCH {pattern(hop)} RETURN {row} }} RETURN {lists}")


def number_or_text(value: Property) -> str:
    return f"coalesce(toFloatOrNull({value}), toStringOrNull({value}), NaN)"


def author(written_by: Hop) -> str:
    """The serial of the review's author, or -1."""
    found = f"({REVIEW}){link(written_by, '')}{node('author', written_by.end)}"
    return f"coalesce(head([{found} | id(author)]), -1)"


def _cell(value: str, kind: Kind) -> str:
    if kind == "vector":
        return f"coalesce({value}, NaN)"
    if kind == "number":
        return f"coalesce(toFloatOrNull({value}), NaN)"
    # Tools built on pandas store NaN for a blank, and NaN alone differs from itself.
    return f"coalesce(CASE WHEN {value} = {value} THEN toStringOrNull({value}) END, NaN)"


def _from_each(rest: str) -> str:
    return f"UNWIND $serials AS serial MATCH (a) WHERE id(a) = serial {rest}"


def _lists(values: Iterable[str]) -> str:
    return ", ".join(f"collect({value}) AS c{place}" for place, value in enumerate(values))

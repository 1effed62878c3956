"""Inspecting a user's own Cypher, and wrapping it in hinrec's queries."""

import re
from collections.abc import Iterable

from hinrec.cypher.patterns import pattern
lazy from hinrec.graph.schema import Hop

_NAME = r"(?:\w+|`[^`]+`)"
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|`[^`]*+`"""
_COMMENT = r"//(?:(?!\\u)[^\r\n])*+(?![^\r\n])|/\*(?:(?!\\u|\*/).)*+\*/"
"""A comment with no Unicode escape in it. Neo4j expands those first, so one could end it early."""
_PREAMBLE = re.compile(
    rf"(?:\s|{_COMMENT}|(?:EXPLAIN|PROFILE)\b|CYPHER\b(?:\s+[\d.]+)?(?:\s+\w+\s*=\s*\w+)*)*+",
    re.IGNORECASE | re.DOTALL,
)
_EACH_ROW = "UNWIND $rows AS row MATCH (a) WHERE id(a) = row.serial"


def _split(query: str) -> tuple[str, str]:
    """A query's leading comments and options, such as `CYPHER 25`, and its clauses.

    EXPLAIN and PROFILE are dropped from the options.
    """
    clauses = _PREAMBLE.sub("", query, count=1)
    return re.sub(r"(?i)\b(?:EXPLAIN|PROFILE)\b", " ", query.removesuffix(clauses)), clauses


def is_query(text: object) -> bool:
    """Whether text given for a metapath is Cypher instead."""
    if not isinstance(text, str):
        return False
    words = re.sub(r"`[^`]*`", "_", text)
    opens_with_clause = re.match(r"(?i)(?:MATCH|CREATE|MERGE)\s*\(", _split(words)[1])
    return bool(opens_with_clause or re.search(r"(?i)\sRETURN\s+[^-<\s]", words))


def explained(query: str) -> str:
    """A query for this query's plan and columns, which does not run it."""
    return "EXPLAIN " + "".join(_split(query))


def only_shows(query: str) -> bool:
    """Whether an administration command only reads."""
    return bool(re.match(r"(?i)SHOW\b|CALL\s+dbms\.components\b", _split(query)[1]))


def label_behind(query: str, column: str) -> str | None:
    """The label that the text gives a column: `User` in `(u:User) … RETURN u.id AS source`."""
    renamed = re.findall(rf"(\w+)(?:\.{_NAME})?\)?\s+(?i:AS)\s+{column}\b", query)
    variable = renamed[-1] if renamed else column
    labels = set(re.findall(rf"\(\s*{variable}\s*:\s*({_NAME})\s*[){{]", query))
    return labels.pop().strip("`") if len(labels) == 1 else None


def may_use(query: str, types: Iterable[str]) -> bool:
    """False only if every relationship in the query is plainly of some other type."""
    typed = r"-\s*\[\s*\w*\s*:\s*\w+(?:\s*\|\s*\w+)*\s*(?:\*[\d.]*\s*)?\]\s*-"
    rest = re.sub(typed, " ", re.sub(r"`(\w+)`", r"\1", query))
    other_ways = r"(?:[-\u2010-\u2015]\s*[-\u2010-\u2015\[/])|\.\s*\w+\s*\(|(?i:CALL)\s+\w|[\\`]"
    return any(type in query for type in types) or bool(re.search(other_ways, rest))


def as_lists(query: str, weight: str | None) -> str:
    """Group the query's rows by source, with lists of targets and weights.

    A node is returned as its internal id, which is an integer, and any other value as text.
    """
    options, clauses = _split(query)
    clauses = re.sub(rf"(?s)({_QUOTED}|{_COMMENT})|;(?:\s|{_COMMENT})*+\Z", r"\1", clauses)
    # A computed key hides a column's type, or Cypher would refuse the branch that does not apply.
    source, target = (
        f"CASE WHEN {end} IS :: NODE THEN id({end}) ELSE toString({end}) END"
        for end in ("row[trim('source')]", "row[trim('target')]")
    )
    return (
        f"{options}\nCALL () {{\n{clauses}\n}}\n"
        f"WITH {{source: source, target: target, weight: {weight or 1}}} AS row\n"
        "WHERE row.source IS NOT NULL AND row.target IS NOT NULL\n"
        f"RETURN {source}, collect({target}), collect(coalesce(toFloatOrNull(row.weight), NaN))"
    )


def delete_pairs(hop: Hop, part: str) -> str:
    """Delete the hop from each row's node to its `others`.

    `part` is the variable of its pattern that goes: an edge, or a whole review.
    """
    return (
        f"{_EACH_ROW} CALL (a, row) {{ MATCH {pattern(hop)} WHERE id(b) IN row.others "
        f"RETURN {part} AS gone }} WITH collect(DISTINCT gone) AS everything "
        "UNWIND everything AS gone DETACH DELETE gone"
    )


def remove_shares(hop: Hop) -> str:
    """Subtract the shares of each row's `other_ids` from its node's edges, as masking does."""
    return f"""
        {_EACH_ROW} CALL (a) {{ MATCH {pattern(hop)} RETURN r }}
        WITH r, [i IN range(0, size(coalesce(r.by, [])) - 1) WHERE r.by[i] IN row.other_ids] AS lost
        WHERE lost <> []
        SET r.weight = reduce(left = coalesce(r.weight, 1.0), i IN lost | left - r.shares[i])
        SET r.by = [i IN range(0, size(r.by) - 1) | CASE WHEN i IN lost THEN '' ELSE r.by[i] END]
        WITH r WHERE r.weight <= 1e-9 DELETE r"""

"""Finding the table of interactions, and the columns that give each row's relationship type."""

from dataclasses import replace

import numpy as np

from hinrec.crawl import naming
from hinrec.crawl.drafting.columns import FEW_VALUES, Column
from hinrec.crawl.drafting.evidence import (
    LIKELY,
    Evidence,
    containment,
    is_social,
    range_overlap,
    reciprocity,
)
from hinrec.crawl.drafting.shapes import Shape
from hinrec.crawl.formats import MAX_TYPES

MAX_SPLIT_TYPES = 40
"""Up to this many types of triples get an entry each, and so labels of their own."""


def interactions_first(shapes: list[Shape], evidence: Evidence) -> tuple[Shape | None, list[Shape]]:
    """The table of interactions, and all tables with it first and with triples split by type."""
    main = max((s for s in shapes if s.is_pairs), key=lambda s: _rank(s, evidence), default=None)
    parts: list[Shape] = []
    for shape in sorted(shapes, key=lambda shape: shape is not main):
        if main and shape.is_pairs:
            to_items = evidence.score(shape.ends[1], main.ends[1]) >= LIKELY or shape.has_times
            by_user = "user" in evidence.nouns_of(shape.ends[0]) and to_items
            _find_type_column(
                shape, (shape is main or by_user) and not _is_triples(shape, evidence)
            )
        parts += [shape] if shape is main else _split_by_type(shape, evidence)
    return main, parts


def _rank(shape: Shape, evidence: Evidence) -> tuple:
    """The table of interactions has users and something else, ratings or times, and many rows."""
    source, target = (evidence.nouns_of(end) for end in shape.ends)
    social = bool(source & target) or is_social(shape.table.name)
    social |= not (source or target) and _one_pool(*shape.ends)
    by_user = "user" in source or bool(shape.table.saved.get("adjacency"))
    rows = shape.table.rows / shape.ends[0].share
    plain = not _is_triples(shape, evidence)
    return not social, by_user, plain, shape.has_ratings, shape.has_times, rows


def _one_pool(source: Column, target: Column) -> bool:
    """Whether both ends of a table seem to draw on the same ids."""
    if source.integers is None or target.integers is None:
        return containment(source, target) > 0.3
    return range_overlap(source.integers, target.integers) > 0.8 and reciprocity(source, target)[1]


def _is_triples(shape: Shape, evidence: Evidence) -> bool:
    positions = [end.position for end in shape.ends]
    by_user = "user" in evidence.nouns_of(shape.ends[0]) and shape.others[:1] != []
    three = len(shape.table.columns) == 3 and positions == [0, 2] and not shape.has_times
    return three and not (by_user and shape.others[0].role != "type")


def _find_type_column(shape: Shape, by_user: bool) -> None:
    """Find the column that tells views from purchases, or one relation of triples from another."""
    source, target = shape.ends
    triple = len(shape.table.columns) == 3 and not by_user
    found: list[tuple[Column, bool]] = []
    for column in shape.others:
        named = column.role == "type"
        most = MAX_TYPES if named or triple else FEW_VALUES
        usable = column.may_be_id and 1 < column.distinct <= most and not column.is_unique
        if not usable or column.role not in (None, "type") or column.is_binary:
            continue
        between = source.position < column.position < target.position
        if source.determines(column) and not (named and triple):
            continue
        if target.determines(column):
            if not by_user and (named or between):
                found.append((column, True))
            elif triple and column.numbers is None and 2 * column.distinct <= target.distinct:
                found.append((column, False))
            continue
        recurs = source.distinct_with(target, column) > 1.05 * source.distinct_with(target)
        if column.numbers is not None and not (named or (triple and between)):
            if recurs and column.is_scale and column.frequencies.max() > column.count / 2:
                found.append((column, False))
        elif named or (triple and between):
            found.append((column, True))
        elif column.distinct <= FEW_VALUES and (recurs or not shape.has_ratings):
            found.append((column, recurs and not shape.has_ratings))
    if found:
        column, sure = max(found, key=lambda each: (each[0].role == "type", each[1]))
        shape.type_column = column
        if not sure or (len(found) > 1 and column.role != "type"):
            doubt = f"{column.name} is read as the type of each edge, but may only describe it."
            shape.doubts.append((doubt, "type"))


def _split_by_type(shape: Shape, evidence: Evidence) -> list[Shape]:
    """A shape for each type of triples, if they are few and their ids are text."""
    column = shape.type_column
    if not column or column.share < 1 or column.distinct > MAX_SPLIT_TYPES or shape.has_times:
        return [shape]
    if shape.ends[1].integers is not None or len(shape.table.columns) > 3:
        return [shape]
    parts: list[Shape] = []
    for code, value in sorted(enumerate(column.values.to_pylist()), key=lambda each: each[1]):
        table = shape.table.subset(np.flatnonzero(column.codes == code))
        own = dict(zip(shape.table.columns, table.columns, strict=True))
        ends, doubts = [own[end] for end in shape.ends], [] if parts else shape.doubts
        parts.append(replace(shape, table=table, ends=ends, type_value=value, doubts=doubts))
        parts[-1].type_column = own[column]
        name = "_".join(word for word in naming.words(value) if word not in ("has", "is"))
        evidence.nouns[ends[0]] = evidence.nouns_of(shape.ends[0])
        evidence.nouns[ends[1]], evidence.file_nouns[ends[1]] = set(), name or value
    return parts

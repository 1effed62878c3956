"""The entries for a table of pairs: its relation, with ratings, weights and times."""

import numpy as np

from hinrec.crawl import formats, naming
from hinrec.crawl.drafting.attributes import Entries, social_type
from hinrec.crawl.drafting.columns import FEW_VALUES, Column
from hinrec.crawl.drafting.evidence import is_social
from hinrec.crawl.manifest import Keys
from hinrec.graph.rating_scale import rating_scale


def add_relation(entries: Entries) -> None:
    """Columns that depend on one end describe it. Text and tags describe the target."""
    shape, matching = entries.shape, entries.matching
    source, target = shape.ends
    if matching.is_user(target) and not matching.is_user(source):
        source, target = target, source
    described: dict[Column, list[Column]] = {source: [], target: []}
    own: list[Column] = []
    for column in shape.others:
        owners = [end for end in (target, source) if end.determines(column)]
        only_rating = column.role == "rating" and len(_named(shape.others, "rating")) == 1
        is_own = not owners or (only_rating and matching.is_user(source))
        (own if is_own else described[owners[0]]).append(column)
    interaction = matching.is_user(source) and not matching.same(source, target)
    columns, keys = _values(entries, source, own, interaction)
    for role, column in columns.items():
        own.remove(column)
        if not column.header:
            column.name = role
    ends = {"from": entries.end(source), "to": entries.end(target)}
    values = {role: column.name for role, column in columns.items() if role != "where"}
    if "where" in columns:
        keys["where"] = {columns["where"].name: keys["where"]}
    relation = _type(entries, source, target, "rating" in values)
    keys = {"type": relation.pop("type"), **ends, **values, **relation, **keys}
    entries.edges.append(entries.entry(keys, source, target))
    for column in own:
        tags = FEW_VALUES < column.distinct < column.count / 2 and not column.determines(source)
        if column.is_prose:
            entries.link(target, column, {"words": True})
        elif column.separator:
            entries.link(target, column, {"split": column.separator})
        elif column.role == "tag" or (tags and column.numbers is None and column.may_be_id):
            entries.link(target, column)
        else:
            entries.leave_out(column, "constant" * (column.distinct == 1))
    for end, columns_of_end in described.items():
        entries.describe(end, columns_of_end)


def type_from_file(file: str) -> str:
    """`purchases_2024.csv` gives `PURCHASES`."""
    return naming.relationship_type(formats.without_part_number(naming.stem(file).replace("*", "")))


def _type(entries: Entries, source: Column, target: Column, rated: bool) -> Keys:
    shape, matching = entries.shape, entries.matching
    if shape.type_value:
        return {"type": naming.relationship_type(shape.type_value)}
    if column := shape.type_column:
        prefix = naming.relationship_type(column.header or "type")[:40]
        numbered = {"prefix": f"{prefix}_"} if column.numbers is not None else {}
        return {"type": {"column": column.name} | numbered}
    name = f"{target.header} {naming.stem(shape.table.name)}"
    if matching.same(source, target):
        social = matching.is_user(source) and is_social(name)
        return social_type(name) if social else {"type": type_from_file(shape.table.name)}
    if rated or (matching.is_user(source) and matching.is_item(target)):
        return {"type": "RATED" if rated else "INTERACTED"}
    return {"type": naming.having(matching.label(target))}


def _named(columns: list[Column], role: str) -> list[Column]:
    """The columns whose headers suggest a role, those that are just its name first."""
    found = [column for column in columns if column.role == role and column.count]
    return sorted(found, key=lambda column: naming.role(column.header) != role)


def _values(
    entries: Entries, source: Column, columns: list[Column], interaction: bool
) -> tuple[dict[str, Column], Keys]:
    """The columns of the rating, weight and time, and of the `where` that drops negatives."""
    found: dict[str, Column] = {}
    keys: Keys = {}
    doubts = entries.shape.doubts
    for role in "rating", "weight":
        for column in _named(columns, role)[:1]:
            if entries.readable(column):
                found[role] = column
            elif column.numbers is None:
                doubts.append((f"{column.name} is left out, as its cells are no numbers.", "type"))
    times = [*_named(columns, "time"), *(column for column in columns if column.is_time)]
    times = [column for column in times if column not in found.values()]
    numeric = [c for c in columns if c.numbers is not None and c.distinct > 1 and not c.is_time]
    if times and entries.readable(times[0], as_time=True):
        found["time"] = times[0]
    elif order := next(
        (c for c in numeric if c not in found.values() and _counts_events(source, c)), None
    ):
        found["time"], keys["date_format"] = order, "unix"
    unnamed = [c for c in numeric if c.role in (None, "label") and not c.named_id]
    unnamed = [c for c in unnamed if c.count > len(c.cells) / 2 or c.is_scale]
    unnamed = [c for c in unnamed if c not in found.values() and not _numbers_rows(c)]
    if "rating" not in found and unnamed:
        _unnamed_value(entries, unnamed, interaction, found, keys)
    if "rating" in found and (ratings := _all_numbers(found["rating"])) is not None:
        low, high = rating_scale(ratings, found["rating"].frequencies)
        if low < high <= 100 and (ratings.min() < low or ratings.max() > high):
            keys["scale"] = [low, high]
    return {
        role: found[role] for role in ("rating", "weight", "time", "where") if role in found
    }, keys


def _unnamed_value(
    entries: Entries, columns: list[Column], interaction: bool, found: dict[str, Column], keys: Keys
) -> None:
    """Tell a rating, a count and a flag for negatives apart by their values."""
    doubts = entries.shape.doubts
    scales = [column for column in columns if column.is_scale and not column.is_binary]
    flags = [column for column in columns if column.is_binary]
    counts = [column for column in columns if column.is_count]
    if interaction and (ratings := [c for c in scales if c not in counts]):
        found["rating"] = ratings[0]
        if others := ratings[1:]:
            doubts.append((f"The rating may be {others[0].name} instead.", "rating"))
    elif flags and (interaction or "-1" in flags[0].values.to_pylist()):
        if flags[0].role == "label" or not interaction:
            found["where"], keys["where"] = flags[0], max(flags[0].values.to_pylist())
        else:
            name, positive = flags[0].name, max(flags[0].values.to_pylist())
            advice = f'add where = {{ "{name}" = "{positive}" }}'
            doubts.append((f"If {name} tells positives from negatives, {advice}.", "type"))
    elif interaction and "weight" not in found:
        if len(counts) == 1:
            found["weight"] = counts[0]
            if counts[0].is_scale:
                doubts.append((f"{counts[0].name} may be a rating, and no count.", "weight"))
        else:
            doubts.append(
                (f"{columns[0].name} is left out, but may be a rating or weight.", "type")
            )


def _all_numbers(column: Column) -> np.ndarray | None:
    """The distinct values as numbers, if all are written plainly."""
    try:
        return np.array(column.values.to_pylist(), dtype=float)
    except ValueError:
        return None


def _numbers_rows(column: Column) -> bool:
    """Whether this is the id of a review, say, which nothing else refers to."""
    whole = column.integers is not None
    return column.is_unique and column.count > 10 and whole and not column.is_count


def _counts_events(source: Column, column: Column) -> bool:
    """Does the column number each source's rows 1, 2, 3 and so on?"""
    if column.integers is None or column.cells.null_count or column.role == "rating":
        return False
    if source.distinct_with(column) < source.count or source.count < 3 * source.distinct:
        return False
    last = np.zeros(source.distinct)
    np.maximum.at(last, source.codes, column.integers[column.codes])
    complete = last - column.integers.min() + 1 == source.frequencies
    return column.role == "order" or complete.mean() > 0.9

"""Whether a table lists nodes or pairs, and which of its columns identify them."""

from collections.abc import Container
from dataclasses import dataclass, field

from hinrec.crawl.drafting.columns import FEW_VALUES, Column
from hinrec.crawl.drafting.evidence import LIKELY, Evidence, range_overlap
from hinrec.crawl.drafting.sampling import Table


@dataclass(eq=False)
class Shape:
    table: Table
    ends: list[Column]
    """The key of a table of nodes, or the source and target of a table of pairs."""
    type_column: Column | None = None
    type_value: str | None = None
    """Set if `table` holds just the rows with this value of `type_column`."""
    doubts: list[tuple[str, str]] = field(default_factory=list)
    """Each with the key of the entry that settles it."""

    @property
    def is_pairs(self) -> bool:
        return len(self.ends) == 2

    @property
    def others(self) -> list[Column]:
        return [c for c in self.table.columns if c not in (*self.ends, self.type_column)]

    @property
    def has_ratings(self) -> bool:
        return self.is_pairs and _has_ratings(self.others)

    @property
    def has_times(self) -> bool:
        return self.is_pairs and any(column.is_time for column in self.others)


def shape_of(table: Table, tables: list[Table], evidence: Evidence) -> Shape | None:
    """A unique column is the key of nodes, unless it only numbers rows that join two others."""
    ids = [column for column in table.columns if column.may_be_id]
    foreign = [c for each in tables if each is not table for c in each.columns if c.may_be_id]
    foreign = [c for c in foreign if c.position < 3 or not c.is_scale]
    scores = {c: [(evidence.score(c, other), other) for other in foreign] for c in ids}
    referenced = {c for c in ids if any(score >= LIKELY for score, _ in scores[c])}

    def strongest_reference(column: Column) -> tuple[bool, float]:
        """Of the two ids of an id map, the key is the one that tables of pairs use."""
        found = [(not other.is_unique, score) for score, other in scores[column] if score >= LIKELY]
        return max(found, default=(False, 0))

    keys = [c for c in ids if c.is_unique and (c in (ids[0], *referenced) or c.named_id)]
    key = max(keys, key=lambda c: (strongest_reference(c), c.named_id), default=None)
    if table.saved.get("adjacency"):
        return Shape(table, table.columns)
    repeating = [column for column in ids if not column.is_unique]
    users = [c for c in ids if "user" in evidence.nouns_of(c) and c not in evidence.file_nouns]
    users = [c for c in users if c.position < 2 or c.role == "user" or not c.is_scale]
    rated = any(column.role == "rating" for column in table.columns)
    if key is None:
        joins = True
    elif len(candidates := [c for c in repeating if not c.is_scale or c.position < 3]) >= 2:
        rest = [column for column in table.columns if column not in candidates[:2]]
        by_user = any(column in users for column in repeating)
        named = any(column.role == "name" for column in table.columns)
        acts = _has_ratings(rest) or any(column.is_time for column in rest)
        acts = (acts and not named) or len(referenced & set(repeating)) >= 2
        joins = (by_user and rated) or (key not in referenced and (by_user or acts))
        ids = repeating if joins else ids
    else:  # in a short table, one column of a pair may happen not to repeat
        by_user = bool(users) and "user" not in table.name.lower()
        joins = (by_user and rated) or (key is not ids[0] and not ids[0].is_unique)
    if joins and len(ids) >= 2:
        return _pairs(table, ids, users, referenced, evidence.file_nouns)
    if key or not ids:
        return Shape(table, [key]) if key else None
    doubt = f"The ids of {ids[0].name} repeat, but no other column has ids for them to join."
    return Shape(table, ids[:1], doubts=[(doubt, "id")] * (len(table.columns) > 1))


def _has_ratings(columns: list[Column]) -> bool:
    return any(c.role == "rating" or (c.is_scale and c.distinct > 2) for c in columns)


def _pairs(
    table: Table,
    ids: list[Column],
    users: list[Column],
    referenced: set[Column],
    named_by_file: Container[Column],
) -> Shape:
    """The two columns that are most like ids, and that no other column determines."""

    def is_dependent(column: Column) -> bool:
        return any(
            other.determines(column)
            and not (column.determines(other) and _precedes(column, other))
            and (other.position < column.position or not other.is_unique)
            for other in ids[:20]
            if other is not column
        )

    free = [column for column in ids if len(ids) == 2 or not is_dependent(column)]
    second_most = sorted(column.distinct for column in free or ids)[-2:][0]

    def rank(column: Column) -> tuple[bool, ...]:
        late = column in free[2:] and not column.named_id
        quantity = column.is_scale or (column.is_count and column.density < 0.5)
        quantity |= column.numbers is not None and column.density < 0.1
        row_number = column.is_unique and len(ids) > 2 and (table.rows > 20 or column is ids[0])
        many = column.distinct >= min(second_most, 6 if column.is_opaque else FEW_VALUES + 1)
        return (
            column in users[:1],
            column in free and column.role != "type" and not _is_middle_of_triple(column, table),
            not (late and quantity) and (column.distinct > 1 or table.rows < 5),
            not row_number,
            column.named_id or column.role in ("item", "user", "friend", "followee"),
            many or column in referenced,
        )

    first, second, *rest = sorted(ids, key=rank, reverse=True)
    shape = Shape(table, sorted([first, second], key=lambda c: (c not in users[:1], c.position)))
    for third in rest[:1]:
        alike = rank(third) == rank(second) and third.is_opaque >= second.is_opaque
        if alike and third.role is None and second not in named_by_file:
            shape.doubts.append((f"The rows may join {third.name}, and not {second.name}.", "to"))
    return shape


def _precedes(column: Column, other: Column) -> bool:
    """Of an id and its name, which determine each other, the id is kept."""
    return (not column.named_id, column.position) < (not other.named_id, other.position)


def _is_middle_of_triple(column: Column, table: Table) -> bool:
    """Whether this is the numbered relation between a head and a tail from one range of ids."""
    if len(table.columns) != 3 or column is not table.columns[1]:
        return False
    head, _, tail = table.columns
    if head.integers is None or tail.integers is None or tail.density < 0.3:
        return False
    few = 3 * column.distinct < min(head.distinct, tail.distinct)
    return few and range_overlap(head.integers, tail.integers) > 0.1

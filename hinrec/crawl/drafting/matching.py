"""Grouping the columns that hold the same nodes, and giving each group a label."""

from itertools import combinations, count, pairwise

from scipy.cluster.hierarchy import DisjointSet

from hinrec.crawl import naming
from hinrec.crawl.drafting.columns import Column
from hinrec.crawl.drafting.evidence import (
    CERTAIN,
    LIKELY,
    Evidence,
    containment,
    noun,
    reciprocity,
)
from hinrec.crawl.drafting.shapes import Shape

POSSIBLE = 0.4
"""Ranges that overlap this much may be the same nodes, so keeping them apart is in doubt."""
CLEAR_LEAD = 0.15
"""A match of ranges is in doubt unless it leads the next best by this much."""
MANY_IDS = 30
"""Ranges of fewer ids than this are often equal by chance."""


class Matching:
    """Columns that share text, rare numbers or a name are grouped first.

    Ids that count from 0 or 1 share values whatever they mean, so these are then matched by their
    ranges, best match first. `main` is the table of interactions, whose two ends stay apart.
    """

    def __init__(self, shapes: list[Shape], main: Shape | None, evidence: Evidence) -> None:
        self._main, self._evidence = main, evidence
        self._shapes = {column: shape for shape in shapes for column in _id_columns(shape)}
        self._tables = {c: shape for shape in shapes for c in shape.table.columns} | self._shapes
        self._tables |= {c.listed_values: s for s in shapes for c in s.others if c.separator}
        self._ends = [end for shape in shapes for end in shape.ends]
        self._groups, self._joined = DisjointSet(self._shapes), DisjointSet(shapes)
        self._labels: dict[Column, str] = {}
        self.aliases: dict[Column, tuple[Shape, Column]] = {}
        """For a column of a node table's other ids: that table, and its column of those ids."""
        scored = [
            (evidence.score(one, other), one, other)
            for one, other in combinations(self._shapes, 2)
            if self._comparable(one, other)
        ]
        scored.sort(key=lambda each: -each[0])
        for shape in shapes:
            if shape.is_pairs and reciprocity(*shape.ends)[0]:
                self._merge(*shape.ends)
        for part, following in pairwise(shapes):  # the numbered heads of one file of triples
            if part.table.name == following.table.name and part.ends[0].integers is not None:
                self._merge(part.ends[0], following.ends[0])
        for score, one, other in scored:
            if score >= CERTAIN:
                self._match_certain(one, other)
        self._match_aliases(shapes)
        ranges = [each for each in scored if 0 < each[0] < CERTAIN]
        for score, one, other in ranges:
            if score >= POSSIBLE and not self._groups.connected(one, other):
                self._match_ranges(score, one, other, ranges)
        self.unused: list[Shape] = []
        """Tables that only name the numbered types of another."""
        types = [shape.type_column for shape in shapes if shape.type_column]
        for shape in shapes:
            if main and not self._joined.connected(shape, main):
                lists_types = any(evidence.score(shape.ends[0], each) >= LIKELY for each in types)
                if lists_types and len(_id_columns(shape)) == 1:
                    self.unused.append(shape)
                else:
                    self._join_stray(shape, main)

    def same(self, one: Column, other: Column) -> bool:
        return self._groups.connected(one, other)

    def is_reference(self, column: Column) -> bool:
        """Whether the column holds nodes that some table is keyed by."""
        return column in self._shapes and any(self.same(column, end) for end in self._ends)

    def is_user(self, column: Column) -> bool:
        if column not in self._shapes:
            return False
        if self._main and self.same(column, self._main.ends[0]):
            return "user" in self._nouns(column) or "user" not in self._nouns(self._main.ends[1])
        return "user" in self._nouns(column)

    def is_item(self, column: Column) -> bool:
        """Whether these nodes are not just values: interactions have them, or a table of nodes."""
        shapes = {self._shapes[member] for member in self._groups.subset(column)}
        return len(shapes) > 1 or self._main in shapes or self._shapes[column].has_times

    def label(self, column: Column) -> str:
        """Different groups get different labels, except attributes of one name."""
        group = self._groups[column] if column in self._shapes else column
        if group not in self._labels:
            name = self._name(column)
            keyed = self.is_reference(column)
            taken = {v for k, v in self._labels.items() if keyed or self.is_reference(k)}
            names = (f"{name}{n}" if n > 1 else name for n in count(1))
            self._labels[group] = next(each for each in names if each not in taken)
        return self._labels[group]

    def _name(self, column: Column) -> str:
        members = [c for c in self._shapes if column in self._shapes and self.same(c, column)]
        members = sorted(members or [column], key=lambda c: self._shapes.get(c) is not self._main)
        by_file = self._evidence.file_nouns
        names = [c.header for c in members if c not in by_file and noun(c.header)]
        names += [by_file[c] for c in members if c in by_file]
        if self.is_user(column):
            usual = not names or (names[0].isascii() and "user" in self._nouns(column))
            return "User" if usual else naming.label(names[0])
        if names:
            return naming.label(min(names, key=lambda name: noun(name) == "item" != noun(names[0])))
        if self._main and self._main.ends[1] in members:
            return "Item"
        first, shape = members[0], self._tables[members[0]]
        table = naming.label(naming.stem(shape.table.name))
        if shape.type_column and first in shape.ends:
            return "Entity"
        if first.header:
            return naming.label(first.header)
        return table if first is shape.ends[0] else table + naming.label(first.name)

    def _nouns(self, column: Column) -> set[str]:
        return {
            n for member in self._groups.subset(column) for n in self._evidence.nouns_of(member)
        }

    def _comparable(self, one: Column, other: Column) -> bool:
        """Two attributes are compared only if they have one name: `yes` means many things."""
        if one in self._ends or other in self._ends:
            return True
        return bool(self._evidence.nouns_of(one) & self._evidence.nouns_of(other))

    def _merge(self, one: Column, other: Column) -> None:
        self._groups.merge(one, other)
        self._joined.merge(self._shapes[one], self._shapes[other])

    def _made_reflexive(self, one: Column, other: Column) -> list[Shape]:
        """The tables that would have two columns of the same nodes, if these were merged."""
        mine, theirs = ({self._shapes[c] for c in self._groups.subset(x)} for x in (one, other))
        return list(mine & theirs)

    def _match_certain(self, one: Column, other: Column) -> None:
        main = self._main
        groups = {self._groups[one], self._groups[other]}
        if main and groups == {self._groups[end] for end in main.ends} and len(groups) == 2:
            by_name = self._evidence.nouns_of(main.ends[0]) & self._evidence.nouns_of(main.ends[1])
            by_value = main.ends[0].integers is None and {one, other} == set(main.ends)
            if not (by_name or (by_value and not self._evidence.names_differ(one, other))):
                return
        self._merge(one, other)

    def _match_aliases(self, shapes: list[Shape]) -> None:
        """Find the columns that name nodes by a second id, which an id map lists beside the key."""
        for shape in shapes:
            for alias in () if shape.is_pairs else shape.others:
                if not (alias.may_be_id and alias.distinct == alias.count):
                    continue
                key = shape.ends[0]
                for end in self._ends:
                    own, direct = (self._evidence.score(c, end) for c in (alias, key))
                    shared = self._shapes[end] is not shape and containment(alias, end) > 0.5
                    if shared and own >= CERTAIN and own > direct and end not in self.aliases:
                        self.aliases[end] = shape, alias
                        self._merge(key, end)

    def _match_ranges(
        self, score: float, one: Column, other: Column, ranges: list[tuple[float, Column, Column]]
    ) -> None:
        if not self._may_merge(one, other):
            shape = self._shapes[one]
            if score > 0.95 and shape is not self._main and shape.ends == [one, other]:
                self._doubt(other, f"are kept apart from those of {one.name}, of the same range")
            return
        if self._shapes[one] is self._main or other in self._groups.subset(self._ends[0]):
            one, other = other, one
        shape, reflexive = self._shapes[one], self._made_reflexive(one, other)
        nouns = self._nouns(one), self._nouns(other)
        differ = all(nouns) and not nouns[0] & nouns[1]
        needed = not self._joined.connected(shape, self._shapes[other])
        social = bool(reflexive) and (self.is_user(one) or self.is_user(other))
        events = shape.has_ratings or shape.has_times
        if differ and not (needed or social or events):
            return
        if score < LIKELY:
            if not differ:
                self._doubt(
                    one, f"are kept apart from {self._describe(other)}, but may be the same"
                )
            return
        rivals = [
            rival_score
            for rival_score, *pair in ranges
            for mine, rival in (pair, pair[::-1])
            if mine is one and rival in self._ends and self._shapes[rival] is not shape
            if not self.same(rival, other) and not self.same(rival, one)
            if self._made_reflexive(rival, other)
        ]
        by_chance = not needed and (differ or min(one.distinct, other.distinct) < MANY_IDS)
        if by_chance or score - max(rivals, default=0) < CLEAR_LEAD:
            self._doubt(one, f"are matched with {self._describe(other)} by their range alone")
        self._merge(one, other)

    def _may_merge(self, one: Column, other: Column) -> bool:
        """An attribute's numbers may refer to a table of nodes that nothing else refers to."""
        groups = [self._groups.subset(column) for column in (one, other)]
        for group, opposite in (groups, groups[::-1]):
            if not any(self._is_key(c) for c in group):
                return all(c in self._ends and not self._shapes[c].is_pairs for c in opposite) and (
                    not self._made_reflexive(one, other)
                )
        return (
            all(
                shape is not self._main and shape.is_pairs and reciprocity(*shape.ends)[1]
                for shape in self._made_reflexive(one, other)
            )
            and self._shapes[one] is not self._shapes[other]
        )

    def _is_key(self, column: Column) -> bool:
        """The values of one type of triples count as an attribute."""
        shape = self._shapes[column]
        return column in shape.ends[: 1 if shape.type_value else 2]

    def _join_stray(self, shape: Shape, main: Shape) -> None:
        """Join a table that matches no other to the nodes whose numbers include its own."""
        column = shape.ends[0]
        ends = [
            end
            for end in main.ends
            if end.integers is not None and column.integers is not None
            if containment(column, end) > 0.9 and not self._evidence.names_differ(column, end)
        ]
        if ends:
            end = max(ends, key=lambda end: self._evidence.score(column, end))
            self._doubt(column, f"are matched with {self._describe(end)}, of quite another range")
            self._merge(column, end)
        else:
            self._doubt(column, f"are not joined in any way to those of {main.table.name}")
            self._joined.merge(shape, main)

    def _describe(self, column: Column) -> str:
        return f"those of {column.name} in {self._shapes[column].table.name}"

    def _doubt(self, column: Column, cause: str) -> None:
        shape = self._shapes[column]
        key = ("from", "to")[column is shape.ends[1]] if shape.is_pairs else "label"
        shape.doubts.append((f"The ids of {column.name} {cause}. Check their label.", key))


def _id_columns(shape: Shape) -> list[Column]:
    """The ends, and the other columns that may refer to nodes."""
    others = [c.listed_values if c.separator else c for c in shape.others if c.count]
    others = [c for c in others if (c.count and c not in shape.others) or c.may_be_id]
    small = [c for c in others if c.is_scale and (shape.is_pairs or c.distinct < 3)]
    unique = [c for c in shape.others if c.is_unique and shape.table.rows > 2]
    return [*shape.ends, *(column for column in others if column not in (*small, *unique))]

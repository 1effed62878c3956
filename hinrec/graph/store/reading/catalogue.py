"""What a graph in Neo4j holds, whoever loaded it. Each fact is queried on first use."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import neo4j

from hinrec.cypher import catalogue as cypher
from hinrec.cypher.export import Kind
from hinrec.cypher.names import is_bookkeeping
from hinrec.cypher.patterns import EDGE, REVIEW, Property
from hinrec.errors import GraphError
from hinrec.graph.network import VALUES, Value
from hinrec.graph.schema import LINK, Hop, Relation, Schema
from hinrec.graph.store import ledger
from hinrec.graph.store.connection import Connection
from hinrec.graph.store.reading.naming import Naming, folded, keys_spelling
from hinrec.graph.store.reading.reviews import Collapsed, collapse, looks_like_review
from hinrec.memo import cached_property

MAX_LABELS = 2000
"""One query counts them all, and planning it gets slow beyond this."""


class EmptyGraphError(GraphError):
    """A graph with no labelled node."""


@dataclass(frozen=True)
class Column:
    """A node property that hinrec can read, and how many nodes have it."""

    filled: int
    kind: Kind


@contextmanager
def open_catalogue(connection: Connection, naming: Naming) -> Iterator[Catalogue]:
    """Read in one transaction, from a graph that no load is changing."""
    with ledger.undisturbed(connection) as loaded, connection.transaction() as transaction:
        yield Catalogue(transaction, naming, loaded)


class Catalogue:
    """The labels, relations and properties that `naming` chooses, as one transaction sees them."""

    def __init__(
        self, transaction: neo4j.Transaction, naming: Naming, loaded: ledger.Ledger
    ) -> None:
        self.transaction, self.naming, self.loaded = transaction, naming, loaded
        self._columns: dict[str, dict[str, Column]] = {}
        nodes, joins, self._keys = self.one(cypher.OUTLINE)
        counts = self._counted({node["name"] for node in nodes} | loaded.labels)
        naming.check(counts, {join.type for join in joins}, self._keys)
        possible = sorted({*loaded.relations, *_possible_relations(joins, counts)})
        stored = [self._oriented(each) for each in self._existing(counts, possible)]
        self.collapsed: dict[Relation, Collapsed] = collapse(
            Schema(counts, dict.fromkeys(stored, 0)),
            naming.reviews,
            loaded.labels,
            lambda hop: self.one(cypher.fan_out(hop)),
        )
        naming.subset.check(counts, [*stored, *possible, *self.collapsed])
        labels, relations = naming.subset.select(counts, [*stored, *self.collapsed])
        self.labels = {label: counts[label] for label in labels}
        self.outline = self._outline(relations)
        """Enough of the schema to read metapaths: its edges are not counted."""

    def one(self, query: str, /, **parameters: Any) -> neo4j.Record:
        return self.transaction.run(query, parameters).single(strict=True)

    def rows(self, query: str, /, **parameters: Any) -> list[neo4j.Record]:
        return list(self.transaction.run(query, parameters))

    def schema(self) -> Schema:
        """The outline with its edges counted and its properties listed, all in the server."""
        counts: dict[Relation, int] = {}
        properties: dict[str | Relation, tuple[str, ...]] = {}
        for label in self.labels:
            key = self.id_key(label)
            plain = {name for name, own in self.columns(label).items() if own.kind != "vector"}
            properties[label] = (*filter(None, [key]), *sorted(plain - {key}))
        for relation in self.outline.relations:
            values = self.values(relation)
            pairs, *filled = self.one(cypher.count_pairs(Hop(relation), values.values()))
            if pairs or relation in self.loaded.relations:
                counts[relation] = pairs
                keys = (value.key for value in values.values())
                properties[relation] = tuple(k for k, n in zip(keys, filled, strict=True) if n)
        return Schema(self.labels, counts, properties)

    @cached_property
    def overlapping(self) -> set[str]:
        """The labels that share a node with another."""
        found = self.rows(cypher.label_sets(self.labels))
        groups = (self.labels.keys() & set(own) for (own,) in found)
        return {label for group in groups if len(group) > 1 for label in group}

    def columns(self, label: str) -> dict[str, Column]:
        if label not in self._columns:
            columns = {}
            for key, plain, numbers, vectors in sorted(self.rows(cypher.node_properties(label))):
                if is_bookkeeping(key):
                    continue
                if vectors > plain:
                    columns[key] = Column(vectors, "vector")
                elif plain:
                    columns[key] = Column(plain, "number" if numbers == plain else "text")
            self._columns[label] = columns
        return self._columns[label]

    def id_key(self, label: str) -> str:
        """The property that identifies the label's nodes, or an empty string if there is none."""
        if label in self.loaded.labels and not self.naming.properties.get("id"):
            return "id"
        columns, count = self.columns(label), self.labels[label]
        if (named := self.naming.named("id", label, columns)) is not None:
            return named
        usual = [key for key, column in columns.items() if 2 * column.filled >= count]
        usual = [key for key in usual if columns[key].kind != "vector"]
        if plain := keys_spelling(["id", f"{label}id"], usual):
            return plain[0]
        coded = [key for key in usual if folded(key).endswith(("id", "key", "code", "sku", "asin"))]
        names = [*filter(None, [self.naming.key("name", label, usual)])]
        for key in [*coded, *names, *(key for key in usual if columns[key].kind == "text")]:
            if self.one(cypher.is_unique(label, key))[0]:
                return key
        return next(iter(names or (usual if len(usual) == 1 else [])), "")

    def is_as_loaded(self, relation: Relation) -> bool:
        """Whether the relation's values are the properties that hinrec's loads write."""
        return relation in self.loaded.relations and not self.naming.properties.keys() & set(VALUES)

    def values(self, relation: Relation, possible: bool = False) -> dict[Value, Property]:
        """Where the relation keeps its rating, weight and time.

        With `possible`, a loaded relation also names those that none of its edges has yet.
        """
        collapsed = self.collapsed.get(relation)
        holder, stored = (collapsed.holder, collapsed.stored) if collapsed else (EDGE, relation)
        if holder == REVIEW:
            owner = relation.via[0].end
            keys = list(self.columns(owner))
        elif self.is_as_loaded(stored):
            owner, keys = stored.type, [key for key in VALUES if possible or key in self._keys]
        else:
            owner = stored.type
            keys = [key for (key,) in self.rows(cypher.edge_properties(Hop(stored)))]
        roles: tuple[Value, ...] = ("weight",) if collapsed and holder != REVIEW else VALUES
        chosen = {role: self.naming.key(role, owner, keys) for role in roles}
        return {role: Property(holder, key) for role, key in chosen.items() if key}

    def _counted(self, labels: set[str]) -> dict[str, int]:
        own = sorted(label for label in labels if not is_bookkeeping(label))
        if len(own) > MAX_LABELS:
            raise GraphError(f"The graph has {len(own):,} labels; hinrec reads {MAX_LABELS:,}.")
        (counts,) = self.one(cypher.label_counts(own))
        if not any(counts):
            raise EmptyGraphError(
                "The graph is empty. Fill it with `hinrec load FOLDER`, "
                "or point --graph at another server or at a crawl folder."
            )
        found = zip(own, counts, strict=True)
        return {label: count for label, count in found if count or label in self.loaded.labels}

    def _existing(self, labels: Collection[str], possible: list[Relation]) -> list[Relation]:
        """Those of the possible relations that are wanted and have edges. Others are not read."""
        subset = self.naming.subset
        _, wanted = subset.select(labels, possible)
        _, allowed = replace(subset, only=()).select(labels, possible)
        may_be_review = {
            label for label in labels if self.naming.reviews or looks_like_review(label)
        }
        wanted += [each for each in allowed if {each.source, each.target} & may_be_review]
        absent = set()
        for type in {each.type for each in wanted if each not in self.loaded.relations}:
            pairs = {(each.source, each.target) for each in possible if each.type == type}
            if all(len(set(ends)) > 1 for ends in zip(*pairs, strict=True)):
                for starts, ends in self.rows(cypher.end_labels(type)):
                    pairs -= set(product(starts, ends))
                absent |= {Relation(start, type, end) for start, end in pairs}
        return sorted(set(wanted) - (absent - self.loaded.relations.keys()))

    def _oriented(self, relation: Relation) -> Relation:
        """A relation that another tool stored in both directions is undirected too."""
        if relation.source != relation.target or relation.undirected:
            return relation
        if relation.type in (*self.naming.undirected, LINK):
            return replace(relation, undirected=True)
        if relation in self.loaded.relations:
            return relation
        return replace(relation, undirected=self.one(cypher.is_mirrored(Hop(relation)))[0])

    def _outline(self, relations: list[Relation]) -> Schema:
        """Of several relations between two labels, marks the rated: User-Movie means those."""
        joining = Counter(frozenset((each.source, each.target)) for each in relations)
        properties: dict[str | Relation, tuple[str, ...]] = {}
        for relation in relations:
            if joining[frozenset((relation.source, relation.target))] > 1:
                rating = self.values(relation).get("rating")
                if rating and self.one(cypher.has_value(Hop(relation), rating))[0]:
                    properties[relation] = ("rating",)
        return Schema(self.labels, dict.fromkeys(relations, 0), properties)


def _possible_relations(
    joins: list[neo4j.graph.Relationship], labels: Collection[str]
) -> Iterator[Relation]:
    for join in joins:
        start, end = (node["name"] for node in join.nodes if node is not None)
        if start in labels and end in labels and not is_bookkeeping(join.type):
            yield Relation(start, join.type, end)

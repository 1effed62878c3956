"""What a graph in Neo4j holds, whoever loaded it. Each question is asked when it is needed."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import neo4j

from hinrec.cypher import catalogue as cypher
from hinrec.cypher.names import is_bookkeeping
from hinrec.cypher.patterns import EDGE, REVIEW, Property
from hinrec.errors import GraphError
from hinrec.graph.network import VALUES, Value
from hinrec.graph.schema import LINK, Hop, Relation, Schema
from hinrec.graph.store import ledger
from hinrec.graph.store.connection import Connection
from hinrec.graph.store.reading.naming import Naming, called, folded
from hinrec.graph.store.reading.reviews import Collapsed, collapse
from hinrec.memo import cached_property

MOST_LABELS = 2000


class EmptyGraphError(GraphError):
    """A graph with no labelled node."""


@dataclass(frozen=True)
class Column:
    """A node property that holds plain values."""

    filled: int
    numeric: bool


@contextmanager
def surveying(connection: Connection, naming: Naming) -> Iterator[Catalogue]:
    """Read in one transaction, from a graph that no load is changing."""
    with ledger.whole(connection) as loaded, connection.transaction() as transaction:
        yield Catalogue(transaction, naming, loaded)


class Catalogue:
    def __init__(
        self, transaction: neo4j.Transaction, naming: Naming, loaded: ledger.Ledger
    ) -> None:
        self.transaction, self.naming, self.loaded = transaction, naming, loaded
        self._columns: dict[str, dict[str, Column]] = {}
        nodes, joins, self._keys = self.one(cypher.OUTLINE)
        self.labels = self._counted({node["name"] for node in nodes} | loaded.labels)
        naming.check(self.labels, {join.type for join in joins}, self._keys)
        found = [relation for relation in self._joined(joins) if relation not in loaded.relations]
        stored = [self._oriented(relation) for relation in sorted([*loaded.relations, *found])]
        self.collapsed: dict[Relation, Collapsed] = collapse(
            Schema(self.labels, dict.fromkeys(stored, 0)),
            naming.reviews,
            loaded.labels,
            lambda hop: self.one(cypher.fan_out(hop)),
        )
        self.outline = self._outline([*stored, *self.collapsed])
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
            properties[label] = (*filter(None, [key]), *sorted(self.columns(label).keys() - {key}))
        for relation in self.outline.relations:
            values = self.values(relation)
            pairs, *filled = self.one(cypher.census(Hop(relation), values.values()))
            if pairs or relation in self.loaded.relations:
                counts[relation] = pairs
                keys = (value.key for value in values.values())
                properties[relation] = tuple(k for k, n in zip(keys, filled, strict=True) if n)
        return Schema(self.labels, counts, properties)

    @cached_property
    def overlapping(self) -> set[str]:
        """The labels that share a node with another."""
        groups = (self.labels.keys() & set(own) for (own,) in self.rows(cypher.SHARED_LABELS))
        return {label for group in groups if len(group) > 1 for label in group}

    def columns(self, label: str) -> dict[str, Column]:
        if label not in self._columns:
            self._columns[label] = {
                key: Column(filled, numeric=numbers == filled)
                for key, filled, numbers in sorted(self.rows(cypher.node_properties(label)))
                if filled and not is_bookkeeping(key)
            }
        return self._columns[label]

    def id_key(self, label: str) -> str:
        """The property that identifies the label's nodes, or nothing if none will do."""
        if label in self.loaded.labels and not self.naming.properties.get("id"):
            return "id"
        columns, count = self.columns(label), self.labels[label]
        if (named := self.naming.named("id", label, columns)) is not None:
            return named
        usual = [key for key, column in columns.items() if 2 * column.filled >= count]
        if plain := called(["id", f"{label}id"], usual):
            return plain[0]
        coded = [key for key in usual if folded(key).endswith(("id", "key", "code", "sku", "asin"))]
        names = [*filter(None, [self.naming.key("name", label, usual)])]
        for key in [*coded, *names, *(key for key in usual if not columns[key].numeric)]:
            if self.one(cypher.distinct_values(label, key))[0] == count:
                return key
        return next(iter(names or (usual if len(usual) == 1 else [])), "")

    def values(self, relation: Relation) -> dict[Value, Property]:
        """Where the relation keeps those of rating, weight and time that it may have."""
        collapsed = self.collapsed.get(relation)
        holder, stored = (collapsed.holder, collapsed.stored) if collapsed else (EDGE, relation)
        if holder == REVIEW:
            owner = relation.via[0].end
            keys = list(self.columns(owner))
        elif stored in self.loaded.relations and not self.naming.properties.keys() & set(VALUES):
            owner, keys = stored.type, [key for key in VALUES if key in self._keys]
        else:
            owner, keys = (
                stored.type,
                [k for (k,) in self.rows(cypher.edge_properties(Hop(stored)))],
            )
        roles: tuple[Value, ...] = ("weight",) if collapsed and holder != REVIEW else VALUES
        chosen = {role: self.naming.key(role, owner, keys) for role in roles}
        return {role: Property(holder, key) for role, key in chosen.items() if key}

    def _counted(self, labels: set[str]) -> dict[str, int]:
        own = sorted(label for label in labels if not is_bookkeeping(label))
        if len(own) > MOST_LABELS:
            raise GraphError(f"The graph has {len(own):,} labels; hinrec reads {MOST_LABELS:,}.")
        (counts,) = self.one(cypher.label_counts(own))
        if not any(counts):
            raise EmptyGraphError(
                "The graph is empty. Fill it with `hinrec load FOLDER`, "
                "or point --graph at another server or at a crawl folder."
            )
        found = zip(own, counts, strict=True)
        return {label: count for label, count in found if count or label in self.loaded.labels}

    def _joined(self, joins: list[neo4j.graph.Relationship]) -> Iterator[Relation]:
        ends: dict[str, set[tuple[str, str]]] = defaultdict(set)
        for join in joins:
            start, end = (node["name"] for node in join.nodes if node is not None)
            if {start, end} <= self.labels.keys():
                ends[join.type].add((start, end))
        for type, pairs in ends.items():
            if is_bookkeeping(type) and type != LINK:
                continue
            if all(len(set(labels)) > 1 for labels in zip(*pairs, strict=True)):
                found = self.rows(cypher.end_labels(type))
                pairs &= {pair for starts, stops in found for pair in product(starts, stops)}
            yield from (Relation(start, type, end) for start, end in pairs)

    def _oriented(self, relation: Relation) -> Relation:
        """A friendship that another tool stored both ways round is undirected too."""
        if relation.source != relation.target or relation.undirected:
            return relation
        if relation.type in (*self.naming.undirected, LINK):
            return replace(relation, undirected=True)
        if relation in self.loaded.relations:
            return relation
        return replace(relation, undirected=self.one(cypher.is_mirrored(Hop(relation)))[0])

    def _outline(self, relations: list[Relation]) -> Schema:
        """Where several relations join two labels, it says which are rated: a dash means those."""
        joining = Counter(frozenset((each.source, each.target)) for each in relations)
        properties: dict[str | Relation, tuple[str, ...]] = {}
        for relation in relations:
            if joining[frozenset((relation.source, relation.target))] > 1:
                rating = self.values(relation).get("rating")
                if rating and self.one(cypher.has_value(Hop(relation), rating))[0]:
                    properties[relation] = ("rating",)
        return Schema(self.labels, dict.fromkeys(relations, 0), properties)

"""The shape of a network: its labels, its relations, and the hops along them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from hinrec.errors import NotFoundError, suggestion

LINK = "SAME_AS"
"""The relationship type that joins two accounts of one person."""


@dataclass(frozen=True, order=True)
class Relation:
    """One relationship type between two labels. Only a self-relation can be undirected."""

    source: str
    type: str
    target: str
    undirected: bool = field(default=False, compare=False)
    via: tuple[Hop, ...] = field(default=(), compare=False)
    """The stored hops behind a relation that Neo4j keeps as nodes, such as reviews."""

    def __str__(self) -> str:
        return f"{self.source}-[{self.type}]{'-' if self.undirected else '->'}{self.target}"


@dataclass(frozen=True, order=True)
class Hop:
    """A relation walked with its direction, or against it."""

    relation: Relation
    backward: bool = False

    @property
    def start(self) -> str:
        return self.relation.target if self.backward else self.relation.source

    @property
    def end(self) -> str:
        return self.relation.source if self.backward else self.relation.target

    @property
    def reversed(self) -> Hop:
        return self if self.relation.undirected else Hop(self.relation, not self.backward)


@dataclass(frozen=True)
class Schema:
    labels: Mapping[str, int]
    """The number of nodes of each label."""
    relations: Mapping[Relation, int]
    """The number of edges of each relation. An undirected pair is one edge."""
    properties: Mapping[str | Relation, tuple[str, ...]] = field(default_factory=dict)

    def label(self, name: str) -> str:
        """The label called `name`, in any letter case."""
        if name in self.labels:
            return name
        matches = [label for label in self.labels if label.casefold() == name.casefold()]
        if len(matches) != 1:
            raise NotFoundError(
                f"The graph has no label {name!r}.{suggestion(name, self.labels)} "
                f"Its labels: {', '.join(sorted(self.labels)) or 'none'}."
            )
        return matches[0]

    def hops(self, start: str, end: str | None = None) -> list[Hop]:
        """Every hop that leaves `start`, or only those that arrive at `end`."""
        hops = {hop for each in self.relations for hop in (Hop(each), Hop(each).reversed)}
        return sorted(hop for hop in hops if hop.start == start and end in (None, hop.end))

    def to_frame(self) -> pd.DataFrame:
        """One row per label and per relation."""
        groups: dict[str, Mapping] = {"label": self.labels, "relation": self.relations}
        rows = [
            (kind, str(key), counts[key], ", ".join(self.properties.get(key, ())))
            for kind, counts in groups.items()
            for key in sorted(counts)
        ]
        return pd.DataFrame(rows, columns=["kind", "name", "count", "properties"])

    def __repr__(self) -> str:
        return self.to_frame().to_string(index=False)

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(index=False, border=0)

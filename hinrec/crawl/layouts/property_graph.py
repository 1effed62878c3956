"""A manifest for a property graph that was exported as tables of nodes and of relationships."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from hinrec.crawl import cells, formats, naming
from hinrec.crawl.formats.batch import Batch
from hinrec.crawl.formats.opening import File
from hinrec.crawl.manifest import Format, Keys
from hinrec.errors import CrawlError


@dataclass(frozen=True)
class Id:
    """The columns that together identify a node, within an ID space."""

    columns: list[str]
    space: str = ""


@dataclass(frozen=True)
class Property:
    name: str
    columns: list[str]
    """Several only if the header repeats a name; a row then fills one of them."""
    kind: str
    """`properties`, `numbers` or `vector`, as in a manifest, or `list` for values to link to."""


@dataclass(frozen=True)
class ExportTable:
    """Rows of nodes, which have one id, or of relationships, which have two."""

    file: File
    format: Format
    saved: Keys
    """The same format, as the keys of a manifest entry."""
    ids: list[Id]
    properties: list[Property]
    kind_column: str | None
    """The column of labels or types."""
    kind: Callable[[str], str | None]
    """The label or type, given that column's cell. None if the row belongs to another table."""
    where: dict[str, str] = field(default_factory=dict)
    array_separator: str = ";"

    def rows(self, joiner: str) -> Iterator[tuple[str, Batch, np.ndarray, list[pd.Series]]]:
        """For each batch and each cell of `kind_column`: a mask of its rows, and their ids."""
        for batch in formats.read(self.file, self.format):
            ids = [cells.derive(batch.several(id.columns), joiner, None) for id in self.ids]
            found = batch[self.kind_column].fill_null("") if self.kind_column else None
            values = [""] if found is None else found.unique().to_pylist()
            formats.check_types(self.file.name, self.kind_column or "", len(values))
            for value in values:
                mask = batch.matching(self.selecting(value))
                if mask.any() and self.kind(value):
                    yield value, batch, mask, [each.filter(mask).to_pandas() for each in ids]

    def selecting(self, value: str) -> dict[str, str]:
        return self.where | ({self.kind_column: value} if self.kind_column else {})


def manifest_of(tables: list[ExportTable]) -> Keys:
    """An entry for each label of each node table, and for each type and pair of labels."""
    return _Export(tables).keys


class _Export:
    def __init__(self, tables: list[ExportTable]) -> None:
        self.keys: Keys = {"nodes": [], "edges": []}
        nodes, edges = ([t for t in tables if len(t.ids) == count] for count in (1, 2))
        widths = [{len(id.columns) for t in each for id in t.ids} for each in (nodes, edges)]
        # Before Neo4j 2025.07, a relationship named a composite id by its parts run together.
        self._joiner = "" if widths[0] - widths[1] else "|"
        parts: dict[str, list[pd.Series]] = defaultdict(list)
        for table in nodes:
            parts[table.ids[0].space] += self._add_nodes(table)
        self._entries = {space: pd.concat(each) for space, each in parts.items() if each}
        """By ID space and id, the number of the node's entry."""
        self._entries = {s: e[~e.index.duplicated()] for s, e in self._entries.items()}
        for table in edges:
            self._add_edges(table)

    def _add_nodes(self, table: ExportTable) -> Iterator[pd.Series]:
        numbers: dict[str, int] = {}
        filled: dict[str, set[str]] = defaultdict(set)
        for value, batch, mask, (ids,) in table.rows(self._joiner):
            number = numbers.setdefault(value, len(self.keys["nodes"]) + len(numbers))
            filled[value] |= _filled(table, batch, mask, filled[value])
            yield pd.Series(number, index=ids)
        for value in numbers:
            base, label = _entry(table, value), table.kind(value) or ""
            entry: Keys = base | {"label": label}
            entry["id"] = self._column(entry, "id", table.ids[0].columns, self._joiner)
            for each in (p for p in table.properties if p.name in filled[value]):
                name = f"{each.name}_" if each.name in ("id", "name") else each.name
                column = self._column(entry, f"{name}_", each.columns)
                if each.kind == "list":
                    owner = naming.end(label, entry["id"])
                    target = naming.end(naming.label(name), column)
                    link = {"type": naming.having(name), "from": owner, "to": target}
                    target["split"] = table.array_separator
                    derived = {"derived": entry["derived"]} if "derived" in entry else {}
                    self.keys["edges"].append(base | derived | link)
                elif each.name.lower() in ("name", "title") and "name" not in entry:
                    entry["name"] = column
                else:
                    kind = "text" if naming.role(name) == "text" else each.kind
                    entry.setdefault(kind, {})[name] = column
            self.keys["nodes"].append(entry)

    def _add_edges(self, table: ExportTable) -> None:
        joined: dict[str, set[tuple[int, int]]] = defaultdict(set)
        filled: dict[str, set[str]] = defaultdict(set)
        for value, batch, mask, ends in table.rows(self._joiner):
            filled[value] |= _filled(table, batch, mask, filled[value])
            numbers = [self._locate(id, ids) for id, ids in zip(table.ids, ends, strict=True)]
            pairs = pd.DataFrame(dict(enumerate(numbers))).dropna().drop_duplicates().astype(int)
            joined[value] |= set(pairs.itertuples(index=False, name=None))
        for value, found in joined.items():
            if not found:
                raise CrawlError(
                    f"{table.file.name}: no {table.kind(value)} relationship joins two nodes of "
                    "the node files. Check the ids and their ID spaces."
                )
            labels = {p: tuple(self.keys["nodes"][n]["label"] for n in p) for p in sorted(found)}
            mixed = [len({each[side] for each in labels.values()}) > 1 for side in (0, 1)]
            for pair in {
                tuple(n * m for n, m in zip(p, mixed, strict=True)): p for p in labels
            }.values():
                entry: Keys = _entry(table, value) | {"type": table.kind(value)}
                for side, key in enumerate(("from", "to")):
                    node, columns = self.keys["nodes"][pair[side]], table.ids[side].columns
                    column = self._column(entry, key, columns, self._joiner)
                    entry[key] = naming.end(node["label"], column)
                    if mixed[side]:
                        entry[key]["map"] = _members(node)
                for each in (p for p in table.properties if p.name in filled[value]):
                    if (role := naming.role(each.name)) in ("rating", "weight", "time"):
                        entry.setdefault(role, self._column(entry, f"{role}_", each.columns))
                self.keys["edges"].append(entry)

    def _locate(self, id: Id, ids: pd.Series) -> np.ndarray:
        """Each node's entry, or NaN. In a space of one label, a node need not have been listed."""
        known = self._entries.get(id.space, pd.Series(dtype=float))
        if len({self.keys["nodes"][number]["label"] for number in known.unique()}) == 1:
            return np.full(len(ids), known.iloc[0])
        return known.reindex(ids).to_numpy(float)

    @staticmethod
    def _column(entry: Keys, name: str, columns: list[str], joiner: str = "") -> str:
        """The column to name in the entry: the only one, or else one derived from them all."""
        if len(columns) == 1:
            return columns[0]
        entry["derived"] = entry.get("derived", {}) | {name: {"columns": columns, "join": joiner}}
        return name


def _entry(table: ExportTable, value: str) -> Keys:
    where = table.selecting(value)
    return {"file": table.file.name, **table.saved} | ({"where": where} if where else {})


def _members(nodes: Keys) -> Keys:
    """An id map that passes the ids of a node entry unchanged, and so leaves out all others."""
    if nodes["id"] in nodes.get("derived", ()):
        raise CrawlError(
            f"{nodes['file']} has composite ids, and a relationship type joins its nodes and those "
            "of another label. Give each label its own relationship file."
        )
    table = {key: nodes[key] for key in ("file", *Format.model_fields, "where") if key in nodes}
    return table | {"from": nodes["id"], "to": nodes["id"]}


def _filled(table: ExportTable, batch: Batch, mask: np.ndarray, known: set[str]) -> set[str]:
    """The properties, besides the `known` ones, that have a value in some of the masked rows."""
    return {
        each.name
        for each in table.properties
        if each.name not in known
        and pc.coalesce(*batch.several(each.columns)).filter(mask).null_count < mask.sum()
    }

"""RecBole's atomic files, whose headers give each field's type: `user_id:token`."""

from dataclasses import dataclass

import pyarrow.compute as pc

from hinrec.crawl import formats, naming
from hinrec.crawl.formats.batch import Batch
from hinrec.crawl.formats.opening import File
from hinrec.crawl.manifest import Format, Keys
from hinrec.errors import CrawlError

_RELATIONS = {
    ".inter": ("INTERACTED", {"user_id": "User", "item_id": "Item"}),
    ".net": ("FOLLOWS", {"source_id": "User", "target_id": "User"}),
    ".link": ("IS_ENTITY", {"item_id": "Item", "entity_id": "Entity"}),
    ".kg": ("", {"head_id": "Entity", "relation_id": "", "tail_id": "Entity"}),
}
"""By suffix: the type, and the default name and the label of each id field."""
_NODES = {".user": "User", ".item": "Item"}


@dataclass(frozen=True)
class _AtomicFile:
    file: File
    head: Batch

    def fields(self, *types: str) -> dict[str, str]:
        """The column of each field of these types."""
        parts = [(*column.partition(":"), column) for column in self.head.names]
        return {name: column for name, _, type, column in parts if type in types}

    def id_columns(self, defaults: list[str]) -> list[str]:
        """RecBole lets id fields be renamed. Without the default name, the next token is taken."""
        tokens = self.fields("token")
        others = [name for name in tokens if name not in defaults]
        others.sort(key=lambda name: (naming.role(name) != "user", not naming.is_id(name)))
        if len(tokens) < len(defaults):
            raise CrawlError(
                f"{self.file.name} needs {len(defaults)} fields of type token, such as "
                f"{defaults[0]}:token. It has {', '.join(self.head.names)}."
            )
        return [tokens[name if name in tokens else others.pop(0)] for name in defaults]


def describe(files: list[File]) -> Keys | None:
    """The manifest for these files, if they are in this layout."""
    interactions = [file for file in files if file.plain_name.suffix == ".inter"]
    if not interactions:
        return None
    held_out = [file for file in interactions if naming.is_held_out(_split_name(file))]
    tables = [
        _AtomicFile(file, formats.peek(file, Format(separator="\t")))
        for file in files
        if file.plain_name.suffix in _RELATIONS | _NODES
        and (file not in held_out or held_out == interactions)
    ]
    keys: Keys = {"nodes": [], "edges": []}
    id_fields = {"User": "user_id", "Item": "item_id"}
    for table in tables:
        if table.file.plain_name.suffix in _RELATIONS:
            keys["edges"].append(entry := _edges(table))
            if table.file in interactions:
                ends = entry["from"], entry["to"]
                id_fields = {end["label"]: end["column"].partition(":")[0] for end in ends}
    for table in tables:
        if label := _NODES.get(table.file.plain_name.suffix):
            _add_features(keys, table, naming.end(label, *table.id_columns([id_fields[label]])))
    return keys


def _split_name(file: File) -> str:
    """The `valid` of `shop.valid.inter`. The data set's own name says nothing of the split."""
    return file.plain_name.stem.rpartition(".")[2]


def _edges(table: _AtomicFile) -> Keys:
    type, ends = _RELATIONS[table.file.plain_name.suffix]
    columns, labels = table.id_columns(list(ends)), list(ends.values())
    entry: Keys = {
        "file": table.file.name,
        "type": type or {"column": columns[1]},
        "from": naming.end(labels[0], columns[0]),
        "to": naming.end(labels[-1], columns[-1]),
    }
    floats = table.fields("float")
    for name, column in floats.items():
        if (role := naming.role(name)) in ("rating", "weight", "time"):
            entry.setdefault(role, column)
    if "rating" in entry and type == "INTERACTED":
        entry["type"] = "RATED"
    elif label := table.fields("float", "token").get("label"):
        values = table.head[label].drop_null().unique().to_pylist()
        positive = "1.0" if any(value.endswith(".0") for value in values) else "1"
        entry["where"] = {label: positive}  # 0 marks an item that was shown and not taken
    return entry


def _add_features(keys: Keys, table: _AtomicFile, owner: Keys) -> None:
    """A title is the name, a float a number, a float_seq a vector, and any other token a node."""
    nodes: Keys = {"file": table.file.name, "label": owner["label"], "id": owner["column"]}
    for name, column in table.fields("token", "token_seq", "float", "float_seq").items():
        type = column.partition(":")[2]
        if column == owner["column"]:
            continue
        if name.endswith(("title", "name")) and "name" not in nodes:
            nodes["name"] = column
        elif type.startswith("float"):
            nodes.setdefault("numbers" if type == "float" else "vector", {})[name] = column
        else:
            feature = naming.end(naming.label(name), column)
            if type == "token_seq":
                commas = pc.match_substring(table.head[column], ",").true_count
                spaced = pc.match_substring(table.head[column], " ").true_count
                feature["split"] = "," if commas > spaced / 4 else " "
            keys["edges"].append(
                {"file": table.file.name, "type": naming.having(name), "from": owner, "to": feature}
            )
    keys["nodes"].append(nodes)

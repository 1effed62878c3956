"""RecBole's atomic files, whose headers give each column's type: `user_id:token`."""

from hinrec.crawl import formats, naming
from hinrec.crawl.formats.opening import File
from hinrec.crawl.manifest import Format, Keys

_LINKS = {
    ".inter": ("INTERACTED", ("User", "user_id"), ("Item", "item_id")),
    ".net": ("FOLLOWS", ("User", "source_id"), ("User", "target_id")),
    ".link": ("IS_ENTITY", ("Item", "item_id"), ("Entity", "entity_id")),
    ".kg": ("", ("Entity", "head_id"), ("Entity", "tail_id")),
}
_OWNERS = {".user": ("User", "user_id"), ".item": ("Item", "item_id")}
_FORMAT = Format(separator="\t")


def describe(files: list[File]) -> Keys | None:
    if not any(file.plain_name.suffix == ".inter" for file in files):
        return None
    keys: Keys = {"nodes": [], "edges": []}
    for file in files:
        suffix = file.plain_name.suffix
        if suffix in _LINKS or suffix in _OWNERS:
            fields = {name.partition(":")[0]: name for name in formats.peek(file, _FORMAT).names}
            if suffix in _LINKS:
                keys["edges"] += _links(file, fields)
            else:
                _add_features(keys, file, fields)
    return keys


def _links(file: File, fields: dict[str, str]) -> list[Keys]:
    kind, *ends = _LINKS[file.plain_name.suffix]
    source, target = (naming.end(label, fields.get(key, f"{key}:token")) for label, key in ends)
    entry = naming.edges(file.name, kind, source, target)
    if "rating" in fields:
        entry |= {"type": "RATED", "rating": fields["rating"]}
    if "timestamp" in fields:
        entry["time"] = fields["timestamp"]
    if kind:
        return [entry]
    column = fields.get("relation_id", "relation_id:token")
    relations = formats.distinct(file, _FORMAT, column)
    return [entry | {"type": name, "where": {column: name}} for name in relations if name]


def _add_features(keys: Keys, file: File, fields: dict[str, str]) -> None:
    """A title is the name, a float a number, and any other token a node of its own."""
    label, key = _OWNERS[file.plain_name.suffix]
    owner = naming.end(label, fields.pop(key, f"{key}:token"))
    nodes: Keys = {"file": file.name, "label": label, "id": owner["column"]}
    for name, column in fields.items():
        kind = column.partition(":")[2]
        if name.endswith(("title", "name")) and "name" not in nodes:
            nodes["name"] = column
        elif kind == "float":
            nodes.setdefault("numbers", {})[name] = column
        elif kind.startswith("token"):
            feature = naming.end(naming.label(name), column)
            feature |= {"split": " "} if kind == "token_seq" else {}
            keys["edges"].append(naming.edges(file.name, naming.having(name), owner, feature))
    keys["nodes"].append(nodes)

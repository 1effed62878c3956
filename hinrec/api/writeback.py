"""A model's lists on their way into Neo4j: checked, and under the ids that the graph has."""

from collections.abc import Iterable

import pandas as pd

from hinrec.api import frames
from hinrec.arguments import require
from hinrec.errors import RequestError
from hinrec.graph.network import Nodes, id_text
from hinrec.graph.store.connection import Connection
from hinrec.graph.store.writing.writeback import End, write_back
from hinrec.model.base import Model
from hinrec.model.filters import listed


def write_lists(
    connection: Connection, model: Model, name: str, lists: pd.DataFrame | None, sources: object
) -> int:
    require("model", model, Model, "a fitted model")
    require("name", name, str)
    start, end = model.sources, model.targets
    if lists is None:
        sources = start.ids if sources is None else sources
        lists = model.recommend(sources)
    ends = End(start.label, start.key), End(end.label, end.key)
    emptied = _own_ids(start, [] if sources is None else listed(sources))
    return write_back(connection, name, *ends, _checked_lists(lists, start, end), emptied)


def _own_ids(nodes: Nodes, ids: Iterable[object]) -> list[str]:
    return [nodes.aliases.get(text, text) for text in map(id_text, ids)]


def _checked_lists(lists: object, start: Nodes, end: Nodes) -> pd.DataFrame:
    table = frames.to_pandas(lists, "lists")
    try:
        table = table[["source", "target", "score", "rank"]].astype({"score": float, "rank": int})
    except KeyError, TypeError, ValueError:
        raise RequestError(
            "lists needs the columns source and target, and the numbers score and rank."
        ) from None
    return table.assign(
        source=_own_ids(start, table["source"]), target=_own_ids(end, table["target"])
    )

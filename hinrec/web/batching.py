"""Dynamic batching: plain lists that are asked for at the same moment are made in one call.

Most of the cost of a single list is the same for a batch. No request waits for a batch to fill.
"""

import asyncio
from contextvars import copy_context
from typing import Any

from hinrec.model.base import Model
from hinrec.web.responses import rows

type _Entries = list[dict[str, Any]]


class ListBatcher:
    """It keeps the `hinrec.using` settings of its making. Only the event loop calls it."""

    def __init__(self) -> None:
        self._context = copy_context()
        self._waiting: dict[tuple[Model, int], list[str]] = {}
        self._batches: dict[tuple[Model, int], asyncio.Task[dict[str, _Entries]]] = {}

    async def entries(self, model: Model, source: str, n: int) -> _Entries:
        """The list of a source that the model knows."""
        key = model, n
        if key not in self._batches:
            self._waiting[key] = []
            self._batches[key] = asyncio.create_task(
                self._lists(model, n), context=self._context.copy()
            )
        self._waiting[key].append(source)
        return (await asyncio.shield(self._batches[key]))[source]

    async def _lists(self, model: Model, n: int) -> dict[str, _Entries]:
        """It starts once the requests that were ready have all had their turn."""
        del self._batches[model, n]
        lists: dict[str, _Entries] = {source: [] for source in self._waiting.pop((model, n))}
        for entry in rows(model.lists(list(lists), n)):
            lists[entry["source"]].append(entry)
        return lists

"""Dynamic batching: plain lists that are asked for at the same moment are made in one call.

Most of the cost of a single list is the same for a batch. No request waits for a batch to fill.
"""

import asyncio
from contextvars import copy_context
from typing import Any

from hinrec.model.base import Model
from hinrec.web.responses import rows

type _Entries = list[dict[str, Any]]
type _Lists = dict[str, _Entries]


class ListBatcher:
    """It keeps the `hinrec.using` settings of its making. Only the event loop calls it."""

    def __init__(self) -> None:
        self._context = copy_context()
        self._batches: dict[tuple[Model, int], tuple[list[str], asyncio.Task[_Lists]]] = {}
        """By model and length: the sources that are waiting, and the task that will serve them."""

    async def entries(self, model: Model, source: str, n: int) -> _Entries:
        """The list of a source that the model knows."""
        if (model, n) not in self._batches:
            task = asyncio.create_task(self._lists(model, n), context=self._context.copy())
            self._batches[model, n] = [], task
        sources, task = self._batches[model, n]
        sources.append(source)
        return (await asyncio.shield(task))[source]

    async def _lists(self, model: Model, n: int) -> _Lists:
        """It starts once the requests that were ready have all had their turn."""
        sources, _ = self._batches.pop((model, n))
        lists: _Lists = {source: [] for source in sources}
        for entry in rows(model.lists(list(lists), n)):
            lists[entry["source"]].append(entry)
        return lists

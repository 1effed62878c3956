"""`Model`: external ids in, tidy frames out. A subclass only scores positions."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, eye_array

from hinrec import compute, progress
from hinrec.cypher.walks import show_walks
from hinrec.errors import RequestError
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network, Nodes
from hinrec.graph.newcomer import Profile, add_node
from hinrec.graph.projection import pairs
from hinrec.linalg.ranking import top
from hinrec.memo import cached_property
from hinrec.model import file
from hinrec.model.explanation import Explanation, Node, Part
from hinrec.model.filters import Where, eligible, listed

MAX_LIST_LENGTH = 10_000
SOURCES_IN_CACHE = 48
"""About as many as the processor can score without waiting for memory."""


@dataclass(frozen=True, eq=False, repr=False)
class Model(ABC):
    """A fitted recommender of the `target`'s end nodes to its start nodes. It never changes."""

    network: Network
    target: Metapath

    # What a kind of model provides. Nodes are positions in `network`.

    @abstractmethod
    def score(self, sources: np.ndarray) -> np.ndarray:
        """Sources × all targets, higher is better. `sources` is one bounded block."""

    def merits(self, sources: np.ndarray) -> np.ndarray:
        """What `rank` goes by: `score`, or something cheaper in the same order."""
        return self.score(sources)

    def score_pairs(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """One score per pair."""
        distinct, rows = np.unique(sources, return_inverse=True)
        scores = np.empty(len(sources))
        for block in self._blocks(len(distinct)):
            inside = (rows >= block.start) & (rows < block.stop)
            scores[inside] = self.score(distinct[block])[
                rows[inside] - block.start, targets[inside]
            ]
        return scores

    def pair_columns(self, sources: np.ndarray, targets: np.ndarray) -> dict[str, np.ndarray]:
        """What `predict` reports for each pair: `prediction`, then anything else."""
        return {"prediction": self.score_pairs(sources, targets)}

    def parts(self, source: int, target: int) -> list[Part]:
        """Parts that add up to the pair's score."""
        score = self.score_pairs(np.array([source]), np.array([target]))[0]
        return [Part(type(self).__name__, float(score))]

    def similarity(self, label: str, position: int) -> np.ndarray:
        """How alike one node of the target's start or end is to each node of its label."""
        raise RequestError(f"A {type(self).__name__} model cannot compare nodes.")

    def extended(self, network: Network) -> Self:
        """This model, with no refit, on its network plus new nodes placed last in their label."""
        raise RequestError(f"A {type(self).__name__} model cannot take in new nodes.")

    def summary(self) -> pd.DataFrame:
        """What the fit chose, as a small table for people."""
        return pd.DataFrame()

    # What every model can then do.

    @property
    def sources(self) -> Nodes:
        return self.network.nodes[self.target.start]

    @property
    def targets(self) -> Nodes:
        return self.network.nodes[self.target.end]

    @cached_property
    def history(self) -> csr_array:
        """Sources × targets: the pairs that the network already has."""
        return pairs(self.network, self.target)

    def recommend(
        self,
        sources: object = None,
        n: int = 10,
        *,
        where: Where = (),
        allow: Iterable[object] | None = None,
        deny: Iterable[object] = (),
        popular_if_unknown: bool = False,
    ) -> pd.DataFrame:
        """The best `n` unseen targets for one id, several, or (by default) every source.

        Columns: source, target, score, rank, source_name, target_name. Filters apply before the
        cut. An unknown id is an error unless `popular_if_unknown`, which adds a column `popular`.
        """
        lists = self.lists(
            sources, n, where=where, allow=allow, deny=deny, popular_if_unknown=popular_if_unknown
        )
        return _frame(lists)

    def lists(
        self, sources: object, n: int, *, popular_if_unknown: bool = False, **filters: Any
    ) -> dict[str, np.ndarray]:
        """The columns of `recommend`, for callers that cannot spare the time to make a frame."""
        allowed = eligible(self.network, self.target.end, **filters)
        ids = self.sources.id_array
        if sources is not None:
            ids = np.array(list(dict.fromkeys(listed(sources))), dtype=object)
        positions = self.sources.find(ids) if popular_if_unknown else self.sources.locate(ids)
        compute.require(100 * len(ids) * min(_checked(n), len(self.targets)), "Holding these lists")
        columns, scores = self.rank(positions, n, allowed)
        names = np.where(positions >= 0, self.sources.names[positions], ids)
        marks = {"popular": positions < 0} if popular_if_unknown else {}
        return _columns(ids, self.targets, columns, scores, source_name=names, **marks)

    def rank(
        self, sources: np.ndarray, n: int, allowed: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """`recommend` by position: targets and scores, a row per source. -1 is nobody."""
        n = min(n, len(self.targets))
        columns = np.empty((len(sources), n), dtype=np.int32)
        scores = np.empty((len(sources), n), dtype=np.float32)
        if (sources < 0).any():
            counts = self._degrees[1][None]
            columns[:], scores[:] = top(counts, n, csr_array(counts.shape), allowed)
        known = np.flatnonzero(sources >= 0)
        blocks = [known[block] for block in self._blocks(len(known))]
        work = [(sources[block], n, allowed) for block in blocks]
        lists = compute.map_blocks(_rank_block, self, work)
        shown = progress.track(blocks, "Recommending") if len(blocks) > 1 else blocks
        for block, best in zip(shown, lists, strict=True):
            columns[block], scores[block] = best
        return columns, scores

    def predict(self, pairs: pd.DataFrame | Iterable[tuple[object, object]]) -> pd.DataFrame:
        """Answer every (source, target) pair. `cold` marks those with an end of no history."""
        source_ids, target_ids = pair_ids(pairs)
        sources, targets = self.sources.find(source_ids), self.targets.find(target_ids)
        model = self
        if (sources < 0).any():
            model, sources = model._with_stranger(self.target.start, sources)
        if (targets < 0).any():
            model, targets = model._with_stranger(self.target.end, targets)
        cold = (model._degrees[0][sources] == 0) | (model._degrees[1][targets] == 0)
        answers = model.pair_columns(sources, targets)
        first = {"source": source_ids, "target": target_ids, "prediction": answers["prediction"]}
        return _frame({**first, "cold": cold, **answers})

    def explain(self, source: object, target: object) -> Explanation:
        """The pair's score, split into parts that add up to it."""
        row, column = self.sources.locate([source]), self.targets.locate([target])
        parts = sorted(self.parts(int(row[0]), int(column[0])), key=lambda part: -part.value)
        return Explanation(
            Node.at(self.network, self.target.start, row[0]),
            Node.at(self.network, self.target.end, column[0]),
            float(self.score_pairs(row, column)[0]),
            tuple(parts),
            show_walks([walk for part in parts for walk in part.walks], self.network),
        )

    def similar(
        self, id: object, n: int = 10, *, label: str | None = None, where: Where = ()
    ) -> pd.DataFrame:
        """The `n` nodes most like one target or, given the sources' `label`, one source."""
        nodes = self.network.nodes[self._end(label or self.target.end)]
        position = nodes.locate([id])
        allowed = eligible(self.network, nodes.label, where, deny=[id])
        alike = self.similarity(nodes.label, int(position[0]))[None]
        columns, scores = top(alike, _checked(n), csr_array(alike.shape), allowed & (alike[0] > 0))
        own, name = nodes.id_array[position], nodes.names[position]
        return _frame(_columns(own, nodes, columns, scores, source_name=name))

    def add(self, label: str, id: str, profile: Profile) -> tuple[Self, list[str]]:
        """A model that also knows a new source or target, and the neighbours it did not know.

        `model.add("User", "zoe", {"Business": {"b1": 5, "b2": 3}, "User": ["ann"]})`
        """
        network, unknown = add_node(self.network, self._end(label), id, profile)
        return self.extended(network), unknown

    def save(self, path: str | PathLike[str]) -> None:
        file.save(self, Path(path))

    def __repr__(self) -> str:
        return f"{self._title}\n{self.summary().to_string(index=False)}"

    def _repr_html_(self) -> str:
        styled = self.summary().to_html(index=False, border=0)
        return f"<p>{escape(self._title)}</p>{styled}"

    @property
    def _title(self) -> str:
        return f"{type(self).__name__} for {self.target.name(self.network.schema)}"

    @cached_property
    def _degrees(self) -> tuple[np.ndarray, np.ndarray]:
        """How much history each source has, and each target."""
        return self.history.sum(axis=1), self.history.sum(axis=0)

    @cached_property
    def excluded(self) -> csr_array:
        """What a source has already, and itself."""
        same = self.target.start == self.target.end
        return self.history + eye_array(len(self.sources), format="csr") if same else self.history

    def _blocks(self, count: int) -> list[slice]:
        return compute.row_blocks(count, 4 * len(self.targets), most=512)

    def _end(self, label: str) -> str:
        label = self.network.schema.label(label)
        if label not in (self.target.start, self.target.end):
            raise RequestError(f"This model is about {self.target.start} and {self.target.end}.")
        return label

    def _with_stranger(self, label: str, positions: np.ndarray) -> tuple[Self, np.ndarray]:
        """Stand one node with no edges in for every unknown id."""
        size = len(self.network.nodes[label])
        model, _ = self.add(label, f"\0stranger {size}", {})
        return model, np.where(positions < 0, size, positions)


def _rank_block(
    model: Model, block: tuple[np.ndarray, int, np.ndarray | None]
) -> tuple[np.ndarray, np.ndarray]:
    sources, n, allowed = block
    few = (sources[rows] for rows in compute.row_blocks(len(sources), 0, most=SOURCES_IN_CACHE))
    found = [top(model.merits(own), n, model.excluded, allowed, own) for own in few]
    columns, scores = map(np.concatenate, zip(*found, strict=True))
    return columns, scores


def _columns(
    ids: np.ndarray, targets: Nodes, chosen: np.ndarray, scores: np.ndarray, **own: np.ndarray
) -> dict[str, np.ndarray]:
    """A row per entry of each list. `ids` and the columns in `own` have a value per list."""
    rows, places = np.nonzero(chosen >= 0)
    positions = chosen[rows, places]
    return {
        "source": ids[rows],
        "target": targets.id_array[positions],
        "score": scores[rows, places],
        "rank": places + 1,
        "source_name": own.pop("source_name")[rows],
        "target_name": targets.names[positions],
        **{name: column[rows] for name, column in own.items()},
    }


def _frame(columns: dict[str, np.ndarray]) -> pd.DataFrame:
    texts = {name: "str" for name, column in columns.items() if column.dtype == object}
    return pd.DataFrame(columns).astype(texts)


def pair_ids(pairs: pd.DataFrame | Iterable[tuple[object, object]]) -> list[np.ndarray]:
    if not isinstance(pairs, pd.DataFrame):
        pairs = pd.DataFrame(list(pairs), columns=["source", "target"], dtype=object)
    if not {"source", "target"} <= set(pairs.columns):
        raise RequestError(f"Pairs need the columns source and target, not {list(pairs.columns)}.")
    return [np.array(listed(pairs[end].tolist()), dtype=object) for end in ("source", "target")]


def _checked(n: int) -> int:
    if not 1 <= n <= MAX_LIST_LENGTH:
        raise RequestError(f"A list holds 1 to {MAX_LIST_LENGTH:,} entries, not {n}.")
    return n

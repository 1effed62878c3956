"""`Model`: the questions that every fitted scorer answers, with ids in and frames out."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from html import escape
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hinrec import compute
from hinrec.arguments import require
from hinrec.cypher.walks import show_walks
from hinrec.errors import RequestError, check_choice
from hinrec.model import constraints, file, lists
from hinrec.model.constraints import Constraints
from hinrec.model.explanation import Explanation, Node
from hinrec.model.queries import Queries
from hinrec.model.report import FitReport
from hinrec.model.rules import Rules
from hinrec.model.state import ModelState, unknown
from hinrec.model.tables import (
    Pairs,
    id_list,
    list_columns,
    list_length,
    one_id,
    pair_ids,
    to_frame,
)
lazy from hinrec.api import frames
lazy from hinrec.model.reasons import reason_columns
lazy from hinrec.model.sentences import similarity_to
lazy from hinrec.model.why_not import WhyNot, why_not

FLAG = int | np.bool_


@file.stored("model")
@dataclass(frozen=True, eq=False, repr=False)
class Model(ModelState):
    """A fitted recommender of the `target`'s end nodes to its start nodes. It never changes."""

    @property
    def report(self) -> FitReport | None:
        """The fit's held-out score beside a baseline's, and what the fit chose."""
        return self.scorer.report() or self.validation

    def recommend(
        self,
        sources: object = None,
        n: int = 10,
        *,
        rules: Rules | None = None,
        popular_if_unknown: bool = False,
        reasons: bool = False,
        name_friends: bool = False,
        **settings: Any,
    ) -> pd.DataFrame:
        """The best `n` unseen targets for one id, several, or (by default) every source.

        Columns: source, target, score, rank, source_name, target_name. Other keywords are the
        fields of `Rules`. An unknown source is an error unless `popular_if_unknown`, which adds a
        column `popular`. `reasons` adds a sentence, `reason`, and the same as data, `evidence`.
        They name no other source, except with `name_friends` the source's own friends.
        """
        rules = self._reported(Rules.of(rules, settings), self.target.end)
        flags = {"popular_if_unknown": popular_if_unknown, "name_friends": name_friends}
        return self._frame(self.lists(sources, n, rules=rules, reasons=reasons, **flags))

    def lists(
        self,
        sources: object,
        n: int,
        *,
        rules: Rules | None = None,
        popular_if_unknown: bool = False,
        reasons: bool = False,
        name_friends: bool = False,
        **settings: Any,
    ) -> dict[str, np.ndarray]:
        """The columns of `recommend`, for callers that cannot spare the time to make a frame."""
        require("popular_if_unknown", popular_if_unknown, FLAG, "True or False")
        require("reasons", reasons, FLAG, "True or False")
        require("name_friends", name_friends, FLAG, "True or False")
        (known, targets), n = self._ends, list_length(n)
        limits = self._constraints(Rules.of(rules, settings), targets.label)
        ids = self.sources.id_array if sources is None else _distinct("sources", sources)
        queries = self.queries(ids, strict=not popular_if_unknown)
        compute.require(100 * len(ids) * min(n, len(targets)), "Holding these lists")
        columns, scores = lists.for_sources(self, queries, ids, n, limits)
        names = np.where(queries.sources >= 0, known.names[queries.sources], ids)
        marks = {"popular": unknown(queries)} if popular_if_unknown else {}
        found = list_columns(ids, targets, columns, scores, source_name=names, **marks)
        if reasons:
            pins = {at for rank, at in limits.pins.items() if rank <= n} if limits else ()
            found |= reason_columns(self.scorer, queries, columns, pins, name_friends)
        return found

    def recommend_group(
        self,
        sources: object,
        n: int = 10,
        *,
        strategy: str = "average",
        rules: Rules | None = None,
        **settings: Any,
    ) -> pd.DataFrame:
        """One list for several sources together, of targets that none of them has.

        A target's score is the members' `average`, or with `least_misery` their lowest.
        """
        check_choice("strategy", str(strategy), lists.STRATEGIES)
        known, targets = self._ends
        if not len(ids := _distinct("sources", sources)):
            raise RequestError("sources must name at least one member of the group.")
        rules = self._reported(Rules.of(rules, settings), targets.label)
        queries, limits = self.queries(ids), self._constraints(rules, targets.label)
        best = lists.for_group(self.scorer, queries, list(ids), list_length(n), strategy, limits)
        names = np.where(queries.sources >= 0, known.names[queries.sources], ids)
        return self._frame(list_columns(_joined(ids), targets, *best, source_name=_joined(names)))

    def unknown_ids(self, rules: Rules) -> list[str]:
        """The ids that the rules name and the model lacks. Lists skip them."""
        require("rules", rules, Rules, "a hinrec.Rules")
        return constraints.unknown_ids(rules, self._ends[1], self.knows)

    def rank(
        self, sources: np.ndarray, n: int, allowed: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """`recommend` by position: targets and scores, a row per source. -1 is nobody."""
        ids = np.where(sources < 0, "", self.sources.id_array[sources])
        queries = self.queries(ids, False) if self.profiles else Queries(self.training, sources)
        return lists.for_sources(self, queries, ids, n, allowed)

    def predict(self, pairs: Pairs) -> pd.DataFrame:
        """Answer every (source, target) pair, at its `time` if a frame has that column.

        `cold` marks those with an end of no history.
        """
        times = None
        if frames.is_frame(pairs) and "time" in (pairs := frames.to_pandas(pairs, "pairs")):
            pair_ids(pairs)
            timed = pairs[["source", "target", "time"]]
            times = frames.interactions(timed, argument="pairs")["time"].to_numpy()
        source_ids, target_ids = pair_ids(pairs)
        rows, distinct = pd.factorize(source_ids)
        queries, targets = self.queries(distinct, strict=False), self._ends[1].find(target_ids)
        answers = self.scorer.predict(queries, rows, targets, times)
        activity = queries.all_edges(self.target.hops[0]).degrees
        popularity = np.append(self.training.shared(lists.pair_counts), 0)
        cold = (activity[rows] == 0) | (popularity[targets] == 0)
        first = {"source": source_ids, "target": target_ids, "prediction": answers["prediction"]}
        return self._frame({**first, "cold": cold, **answers})

    def explain(self, source: object, target: object) -> Explanation:
        """The pair's score, split into parts that add up to it."""
        query = self.queries([one_id("source", source)])
        column = int(self._ends[1].locate([one_id("target", target)])[0])
        parts = sorted(self.scorer.explain(query, column), key=lambda part: -part.value)
        parts = [replace(part, walks=tuple(w for w in part.walks if w.nodes)) for part in parts]
        training, (row,) = query.in_network()
        return Explanation(
            Node.at(training.network, self.target.start, row),
            Node.at(training.network, self.target.end, column),
            float(self.scorer.score_candidates(query, np.array([[column]], np.int32))[0, 0]),
            tuple(parts),
            show_walks([walk for part in parts for walk in part.walks], training.network),
        )

    def why_not(
        self,
        source: object,
        target: object,
        n: int = 10,
        *,
        rules: Rules | None = None,
        **settings: Any,
    ) -> WhyNot:
        """Why the target is not in the list that `recommend` gives with the same arguments."""
        limits = self._constraints(Rules.of(rules, settings), self.target.end)
        ids = one_id("source", source), one_id("target", target)
        return why_not(self, self.explain, *ids, list_length(n), limits)

    def similar(
        self,
        id: object = None,
        n: int = 10,
        *,
        label: str | None = None,
        text: str | None = None,
        rules: Rules | None = None,
        **settings: Any,
    ) -> pd.DataFrame:
        """The `n` nodes most like one target or a basket of them, a sentence (`text`), or both.

        The score is the mean similarity. Given the sources' `label`, it compares sources.
        """
        label, rules = (
            self._end(self.target.end if label is None else label),
            Rules.of(rules, settings),
        )
        if not len(ids := _distinct("id", () if id is None else id)) and text is None:
            raise RequestError("Give similar an id, several ids, or a sentence as text.")
        if label == self.target.start and self.queries(ids).profiles:
            return self.merged().similar(ids, n, label=label, text=text, rules=rules)
        limits = self._constraints(self._reported(rules, label), label)
        if limits and limits.personal:
            raise RequestError("similar has no source: leave out exclude_via and lists by source.")
        nodes = self.training.network.nodes[label]
        basket, sentences = nodes.locate(ids), [] if text is None else [text]
        each = chain(
            (self.scorer.similarity(self.training, label, p) for p in basket.tolist()),
            (similarity_to(nodes, sentence) for sentence in sentences),
        )
        alike = np.asarray(sum(each)) / (len(basket) + len(sentences))
        allowed = alike > 0
        allowed[basket] = False
        best = lists.from_scores(self.training, alike, list_length(n), allowed, limits)
        own, names = (_joined([*of[basket], *sentences]) for of in (nodes.id_array, nodes.names))
        return to_frame(list_columns(own, nodes, *best, source_name=names), nodes, nodes)

    def summary(self) -> pd.DataFrame:
        """What the fit chose, as a small table for people."""
        return self.scorer.summary()

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as one file, which only its owner can read."""
        require("path", path, str | PathLike, "a file's name")
        file.save(self, Path(path))

    def __repr__(self) -> str:
        lines = self._title, self.summary().to_string(index=False), str(self.report or "")
        return "\n".join(filter(None, lines))

    def _repr_html_(self) -> str:
        table = self.summary().to_html(index=False, border=0)
        return f"<p>{escape(self._title)}</p>{table}<pre>{escape(str(self.report or ''))}</pre>"

    @property
    def _title(self) -> str:
        return f"{self.scorer.name} for {self.target.name(self.training.network.schema)}"

    def _constraints(self, rules: Rules | None, label: str) -> Constraints | None:
        return Constraints.of(rules, self.training, label) if rules else None

    def _reported(self, rules: Rules | None, label: str) -> Rules | None:
        if rules:
            nodes = self.training.network.nodes[label]
            constraints.report_unknown(constraints.unknown_ids(rules, nodes, self.knows), nodes)
        return rules

    def _frame(self, columns: dict[str, np.ndarray]) -> pd.DataFrame:
        return to_frame(columns, *self._ends)


def _distinct(argument: str, ids: object) -> np.ndarray:
    return np.array(list(dict.fromkeys(id_list(argument, ids))), dtype=object)


def _joined(texts: Iterable[str]) -> np.ndarray:
    """The `source` of a list that is for several."""
    return np.array([", ".join(texts)], dtype=object)

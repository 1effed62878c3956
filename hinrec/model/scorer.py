"""`Scorer`: the one interface of components, baselines, both models and users' own classes."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np
import pandas as pd

from hinrec import compute
from hinrec.errors import RequestError
from hinrec.graph.network import Network, Nodes
from hinrec.linalg.matrices import inverse, scaled
from hinrec.linalg.ranking import top
from hinrec.memo import PickledAsFields
from hinrec.model.change import Change
from hinrec.model.explanation import Part
from hinrec.model.file import stored
from hinrec.model.queries import Queries
from hinrec.model.report import FitReport
from hinrec.model.training import Training

MOST_LEFT_OUT = 64
"""How many entries of a history the default `history_effects` tries, to bound its cost."""


def learned(default: Any = None) -> Any:
    """Declare a field that `fit` sets."""
    return field(default=default, repr=False, kw_only=True)


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
class Scorer(PickledAsFields, ABC):
    """Scores targets for queries. Write `fit` and `score`; the other methods have defaults.

    A subclass becomes a frozen dataclass. Its fields are its settings and, declared with
    `learned()`, what it learns. A model file holds them all, so each must be a number, text, a
    NumPy array, a `csr_array`, a frame, a `Config`, a `Scorer`, or a tuple, list or dict of those.
    """

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __init_subclass__(cls) -> None:
        stored()(dataclass(frozen=True, eq=False)(cls))

    @property
    def name(self) -> str:
        """What tables, plots and explanations call it."""
        return type(self).__name__

    @abstractmethod
    def fit(self, training: Training) -> Self:
        """A fitted copy, as made by `dataclasses.replace`."""

    @abstractmethod
    def score(self, queries: Queries) -> np.ndarray:
        """A dense array of queries × all targets. Higher is better."""

    def score_candidates(self, queries: Queries, candidates: np.ndarray) -> np.ndarray:
        """The scores of each query's own row of target positions. -1 is an unknown target."""
        scores = checked_scores(self, queries)
        lowest = scores.min(axis=1, keepdims=True)
        return np.where(candidates < 0, lowest, np.take_along_axis(scores, candidates, axis=1))

    def queries_at_once(self, k: int) -> int:
        """How many queries to give `retrieve` at once. Dense scores of more leave the CPU cache."""
        return 48

    def retrieve(
        self, queries: Queries, k: int, allowed: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each query's best `k` unseen targets and their scores. A short list ends in -1.

        `allowed` is a mask of the targets, or one for each query.
        """
        return top(checked_scores(self, queries), k, queries.seen, allowed)

    def predict(
        self,
        queries: Queries,
        rows: np.ndarray,
        targets: np.ndarray,
        times: np.ndarray | None = None,
    ) -> dict[str, np.ndarray]:
        """The column `prediction`, and any others, for the pairs (queries[rows], targets).

        A target of -1 is unknown. `times` are the pairs' Unix times, NaN where unknown.
        """
        found, order = np.empty(len(rows)), np.argsort(rows, kind="stable")
        starts = np.searchsorted(rows[order], np.arange(len(queries) + 1))
        for block in compute.row_blocks(len(queries), 4 * queries.training.shape[1], most=64):
            pairs = order[starts[block.start] : starts[block.stop]]
            places = np.arange(len(pairs)) + starts[block.start] - starts[rows[pairs]]
            cells = rows[pairs] - block.start, places
            candidates = np.full(
                (block.stop - block.start, places.max(initial=0) + 1), -1, np.int32
            )
            candidates[cells] = targets[pairs]
            found[pairs] = self.score_candidates(queries[block], candidates)[cells]
        return {"prediction": found}

    def explain(self, query: Queries, target: int) -> list[Part]:
        """Parts that add up to the score that the one query's list would show for the target."""
        return [Part(self.name, float(self.score_candidates(query, np.array([[target]]))[0, 0]))]

    def history_effects(self, query: Queries, targets: np.ndarray) -> np.ndarray:
        """Targets × the entries of `query.edges(target)`: what each adds to the target's score.

        Short reasons cite the largest. The default scores the query again without each of its
        latest entries.
        """
        history = query.edges(query.training.target)
        effects = np.zeros((len(targets), len(history.rows)))
        times = np.zeros(len(history.rows)) if history.time is None else history.time
        tried = np.argsort(-times, kind="stable")[:MOST_LEFT_OUT]
        variants = query.without(np.append(-1, history.indices[tried]))
        scores = self.score_candidates(variants, np.tile(targets, (len(variants), 1)))
        effects[:, tried] = (scores[0] - scores[1:]).T
        return effects

    def similarity(self, training: Training, label: str, position: int) -> np.ndarray:
        """How alike a source or a target is to each node of its label.

        The default is the cosine of their histories and, for a little, of their other neighbours.
        The cosine of their content counts too, and the more so the shorter the node's history.
        """
        (own, *others), config = training.steps(label), training.config
        alike = np.zeros(len(training.network.nodes[label]))
        for step in own, *others:
            links = training.links(step)
            profiles = scaled(links, inverse(np.sqrt(np.diff(links.indptr))))
            cosines = profiles @ profiles[[position]].toarray()[0]
            alike += cosines * (1 if step == own else config.side_similarity / len(others))
        alike /= 1 + config.side_similarity * bool(others)
        if not (by_content := training.content(label).cosines(position).clip(min=0)).any():
            return alike
        starts = training.links(own).indptr
        share = config.content_edges / (
            config.content_edges + starts[position + 1] - starts[position]
        )
        share = max(share, config.side_similarity)
        return (1 - share) * alike + share * by_content

    def update(self, change: Change) -> Self:
        """The scorer for a network that has changed. The default fits again."""
        return self.fit(change.after)

    def properties_used(self) -> set[tuple[str, str]]:
        """The (label, property) pairs that scoring reads, and that a model must therefore keep."""
        return set()

    def report(self) -> FitReport | None:
        """What the fit measured on held-out pairs, if it did."""
        return None

    def summary(self) -> pd.DataFrame:
        """What the fit chose, as a small table for people."""
        return pd.DataFrame({"scorer": [self.name]})


def checked_scores(scorer: Scorer, queries: Queries) -> np.ndarray:
    """`scorer.score`, with a clear error if a user's class returns the wrong thing."""
    scores, wanted = np.asarray(scorer.score(queries)), (len(queries), queries.training.shape[1])
    if scores.shape != wanted:
        raise RequestError(
            f"{scorer.name}.score must return a dense array with a row per source and a column per "
            f"{queries.training.target.end}: shape {wanted}, not {scores.shape}."
        )
    return scores


def rebound(value: Any, training: Training) -> Any:
    """A scorer in which `training` and its nodes stand for the equivalent ones it was fitted on."""
    match value:
        case Training():
            return training
        case Nodes() if value.label in (nodes := training.network.nodes):
            return nodes[value.label] if nodes[value.label].ids.equals(value.ids) else value
        case Scorer() | Network():
            names = (each.name for each in fields(value) if each.init)
            return replace(value, **{n: rebound(getattr(value, n), training) for n in names})
        case tuple() | list() if type(value) in (tuple, list):
            return type(value)(rebound(each, training) for each in value)
        case dict():
            return {key: rebound(each, training) for key, each in value.items()}
    return value

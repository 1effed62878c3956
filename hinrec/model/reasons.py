"""A short reason for each entry of a list: the evidence that added most, and may be shown."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np

from hinrec import progress
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Edges, Nodes
from hinrec.graph.schema import Relation
from hinrec.model import privacy, walks
from hinrec.model.constraints import new_nodes
from hinrec.model.evidence import Cited, Evidence, Named, fact, is_against, sentence
from hinrec.model.influence import NEGLIGIBLE, Influence, influences
from hinrec.model.objective import rating_bounds
from hinrec.model.queries import Queries
from hinrec.model.scorer import Scorer
from hinrec.model.state import unknown
from hinrec.model.training import Training

MOST_CITED = 2
"""More names make a sentence that nobody reads."""
LEAST_SHARE = 0.4
"""An edge is cited only if it adds at least this share of what the strongest citable one does."""
ATTRIBUTE_SHARE = 0.5
"""An attribute is named if it brings at least this share of what the strongest edge adds."""
POPULAR_SHARE = 0.2
"""Only this share of the targets, those with most sources, may be called popular."""

_CUSTOMERS = re.compile(r"user|customer|member|account|用户", re.IGNORECASE)

type Reason = tuple[Evidence, bool]
"""The evidence, and whether all of it is rated highly."""


def reason_columns(
    scorer: Scorer, queries: Queries, chosen: np.ndarray, pins: Collection[int], name_friends: bool
) -> dict[str, np.ndarray]:
    """The columns `reason` and `evidence`, for lists that are given as a row of targets each."""
    found: list[Reason] = []
    rows, strangers = range(len(queries)), unknown(queries)
    for row in progress.track(rows, "Finding reasons") if len(rows) > 100 else rows:
        targets = chosen[row][chosen[row] >= 0]
        query = queries if len(queries) == 1 else queries[row : row + 1]
        for start in range(0, len(targets), 100):  # the work grows with the square of the count
            some = targets[start : start + 100]
            known = [] if strangers[row] else influences(scorer, query, some)
            reasons = _Reasons(query, some, known, name_friends)
            found += [
                (fact("pinned"), False) if target in pins else reasons.of(place)
                for place, target in enumerate(some.tolist())
            ]
    return {
        "reason": np.array([sentence(*each) for each in found], dtype=object),
        "evidence": np.array([evidence for evidence, _ in found], dtype=object),
    }


class _Reasons:
    """For one query's targets."""

    def __init__(
        self, query: Queries, targets: np.ndarray, known: list[Influence], name_friends: bool
    ) -> None:
        self.query, self.targets, self.name_friends = query, targets.tolist(), name_friends
        self.training, self.influences = query.training, known
        self.values = np.array([each.values for each in known]).reshape(-1, len(targets)).T.tolist()
        self.people = self.training.shared(_people)
        self.strongest: dict[Influence, list[list[int]]] = {}

    def of(self, place: int) -> Reason:
        """From the largest influence that can be put in true words, or else from plain facts."""
        target, values = self.targets[place], self.values[place]
        if self.training.repeats and target in self.query.edges(self.training.target).indices:
            return fact("repeat") | {"relation": self.training.target.hops[0].relation.type}, False
        for number in sorted(range(len(values)), key=lambda number: -values[number]):
            if values[number] <= NEGLIGIBLE:
                break
            influence = self.influences[number]
            if isinstance(influence.of, Metapath):
                if reason := self._from_edges(influence, influence.of, place):
                    return reason
            elif self._holds(influence.of, target):
                return fact(influence.of), False
        holding = (kind for kind in ("popular", "well_rated", "new") if self._holds(kind, target))
        return fact(next(holding, "other")), False

    def _holds(self, kind: str, target: int) -> bool:
        training = self.training
        match kind:
            case "new":
                return training.shared(new_nodes, training.target.end)[target]
            case "well_rated":
                return training.shared(_well_rated)[target]
            case "popular":
                return training.shared(_popular)[target]
            case "profile":
                sides = (self.query.edges(step) for step in training.source_sides)
                return training.popularity[target] > 1 and any(len(e.indices) for e in sides)
        return training.popularity[target] > 1

    def _from_edges(self, influence: Influence, step: Metapath, place: int) -> Reason | None:
        training, edges = self.training, self.query.edges(step)
        if influence not in self.strongest:
            self.strongest[influence] = _strongest(self.query, step, influence.effects)
        if not (cited := self.strongest[influence][place]) or influence.effects is None:
            return None
        target, effects, relation = (
            self.targets[place],
            influence.effects[place],
            step.hops[0].relation,
        )
        kind = "history" if step == training.target else "relation"
        shared: list[Any] = []
        if step.end == training.target.end and target in edges.indices[cited]:
            kind, cited = "same_item", [each for each in cited if edges.indices[each] == target]
        elif step.end in self.people:
            return self._from_people(step, effects, target)
        elif common := self._common(influence, place, cited, edges.indices):
            kind, (shared, cited) = "attribute", common
        nodes = training.network.nodes[step.end]
        ratings = [np.nan if edges.rating is None else edges.rating[each] for each in cited]
        own = [
            _cited(nodes, edges.indices[each], effects[each], rating)
            for each, rating in zip(cited, ratings, strict=True)
            if step.end not in self.people
        ]
        liked_from = training.shared(_bounds, relation)[1]
        evidence = Evidence(
            kind=kind, relation=relation.type, nodes=own, shared=shared, count=len(cited)
        )
        return evidence, all(rating >= liked_from for rating in ratings)

    def _common(
        self, influence: Influence, place: int, cited: list[int], ends: np.ndarray
    ) -> tuple[list[Named], list[int]] | None:
        """The rarest value of an attribute that the score is mainly owed to, and who shares it."""
        parts = {step: own[place, cited[0]] for step, own in influence.by_attribute.items()}
        step = max(parts, key=parts.__getitem__, default=None)
        if step is None or step.end in self.people or influence.effects is None:
            return None
        if parts[step] < ATTRIBUTE_SHARE * influence.effects[place, cited[0]]:
            return None
        network, hop = self.training.network, step.hops[0]
        held = {each: set(_row(network[hop], ends[each]).tolist()) for each in cited}
        common = held[cited[0]].intersection(_row(network[hop], self.targets[place]).tolist())
        if not common:
            return None
        holders = network[hop.reversed].matrix.indptr
        value = min(common, key=lambda each: (holders[each + 1] - holders[each], each))
        sharing = [each for each in cited if value in held[each]]
        return [_named(network.nodes[step.end], value)], sharing

    def _from_people(self, step: Metapath, effects: np.ndarray, target: int) -> Reason | None:
        """The source's own friends or followees who have the target. Nobody else is ever named."""
        training, ends, hop = self.training, self.query.edges(step).indices, step.hops[0]
        vague = fact("history" if step == training.target else "relation")
        vague["relation"] = hop.relation.type
        if step.end != step.start or len(step) > 1 or len(training.target) > 1 or hop.backward:
            return vague, False
        own = training.target.hops[0]
        holders, (low, high) = (
            training.network[own.reversed],
            training.shared(_bounds, own.relation),
        )
        row = slice(*holders.matrix.indptr[target : target + 2])
        _, friends, entries = np.intersect1d(ends, holders.targets[row], True, return_indices=True)
        ratings = np.full(len(entries), np.nan)
        if holders.rating is not None:
            ratings = holders.rating[row][entries]
        liked = bool((ratings >= high).any())
        friends = friends[ratings >= high if liked else ~(ratings < low)]
        if not len(friends):
            return vague, False
        nodes, named = training.network.nodes[step.end], []
        if self.name_friends:
            first = friends[np.argsort(-effects[friends], kind="stable")[:MOST_CITED]]
            named = [_cited(nodes, ends[each], effects[each], np.nan) for each in first]
        return vague | {"kind": "friends", "nodes": named, "count": len(friends)}, liked


def _strongest(query: Queries, step: Metapath, effects: np.ndarray | None) -> list[list[int]]:
    """For each target, the edges to cite. High ratings go before middling ones of like effect."""
    assert effects is not None
    training, edges, relation = query.training, query.edges(step), step.hops[0].relation
    low, high = training.shared(_bounds, relation)
    if is_against(relation.type) and step != training.target:
        return [[] for _ in effects]
    if len(step) > 1:
        first = query.all_edges(step.hops[0])
        reached = (first if first.rating is None else first.keep(~(first.rating < low))).matrix
        for hop in step.hops[1:]:
            reached = reached @ walks.transitions(training.network[hop])
        effects = effects * (reached.toarray()[0, edges.indices] > 0)
    elif edges.rating is not None:
        effects = np.where(edges.rating < low, 0, effects)
        likes = np.where(edges.rating < high, 0, effects)
        enough = likes.max(axis=1, initial=0) >= LEAST_SHARE * effects.max(axis=1, initial=0)
        effects = np.where(enough[:, None], likes, effects)
    best = np.argsort(-effects, axis=1, kind="stable")[:, :MOST_CITED]
    sizes = np.take_along_axis(effects, best, axis=1)
    kept = ((sizes > NEGLIGIBLE) & (sizes >= LEAST_SHARE * sizes[:, :1])).sum(axis=1)
    return [row[:count] for row, count in zip(best.tolist(), kept.tolist(), strict=True)]


def _bounds(training: Training, relation: Relation) -> tuple[float, float]:
    """Whatever the objective of the fit, a rating in the lower half of its scale is low."""
    return rating_bounds(training.network.edges[relation].rating)


def _people(training: Training) -> set[str]:
    """The labels that may hold customers: one end of the target, and any that is named so."""
    target = training.target
    backward = privacy.item_label(training.network, target) == target.start
    backward |= len(target) == 1 and target.hops[0].backward and not _CUSTOMERS.search(target.start)
    return {target.end if backward else target.start} | {
        label for label in training.network.nodes if _CUSTOMERS.search(label)
    }


def _popular(training: Training) -> np.ndarray:
    counts = training.popularity
    return counts >= max(np.quantile(counts, 1 - POPULAR_SHARE), 2)


def _well_rated(training: Training) -> np.ndarray:
    """Mark the targets with several ratings, whose mean is a like."""
    hop, size = training.target.hops[0], training.shape[1]
    edges = training.network[hop]
    if len(training.target) > 1 or edges.rating is None:
        return np.zeros(size, bool)
    rated = np.isfinite(edges.rating)
    margins = edges.rating[rated] - training.shared(_bounds, hop.relation)[1]
    counts, sums = (np.bincount(edges.targets[rated], each, size) for each in (None, margins))
    return (counts > 1) & (sums >= 0)


def _row(edges: Edges, position: int) -> np.ndarray:
    return edges.targets[edges.matrix.indptr[position] : edges.matrix.indptr[position + 1]]


def _named(nodes: Nodes, position: int) -> Named:
    return Named(label=nodes.label, id=nodes.id_array[position], name=nodes.names[position])


def _cited(nodes: Nodes, position: int, effect: float, rating: float) -> Cited:
    given = float(rating) if rating == rating else None
    return Cited(**_named(nodes, position), rating=given, effect=float(effect))

"""Which of a query's edges, and which facts, a hybrid's scores are owed to.

Each component's score is split among the edges by going back through `encode(query) @ weights`.
The parts are then weighted by the slope of the hybrid's score in that component's.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hinrec.graph.metapath import Metapath
from hinrec.jit import njit
from hinrec.linalg import kernels
from hinrec.linalg.kernels import ALL, Rows
from hinrec.model.influence import Influence
from hinrec.model.queries import Queries
from hinrec.model.scorer import Scorer
from hinrec.model.training import Training
from hinrec.scorers.stack import Encoded, Stack

FACTS = {
    "popularity": "popular",
    "time-local-popularity": "popular",
    "decayed-popularity": "trending",
    "segment-popularity": "profile",
    "mean-rating": "well_rated",
    "item-age": "new",
    "new-item": "new",
}
"""What a reason may say of each kind of component whose score is owed to no single edge."""
SLOPE_STEP = 0.3
"""Slopes are measured over this share of a score: about what its few strongest edges give."""


class Response(NamedTuple):
    """How a hybrid's scores of one query's targets depend on its components' scores."""

    stack: Stack
    encoded: Encoded
    scores: np.ndarray
    """Targets × components."""
    floor: np.ndarray
    """Each component's score where it has nothing to say for a target."""
    combine: Callable[[np.ndarray], np.ndarray]
    """From rows of component scores to the hybrid's scores, up to a constant."""


class Attribution:
    """What can be worked out once for a hybrid. It shares the arrays of the hybrid's stack."""

    def __init__(self, training: Training, components: Sequence[Scorer], stack: Stack) -> None:
        self.components, sparse, dense = components, stack.sparse, stack.dense
        self.facts = [FACTS.get(getattr(each, "kind", "")) for each in components]
        self.splitters: dict[int, _Sparse | _Dense | _Other] = {}
        for place, route, beam in zip(sparse.places, sparse.routes, sparse.beams, strict=True):
            numbers = route[route >= 0]
            widths = [*np.diff(sparse.bounds)[numbers[1:]].tolist(), stack.targets]
            factors = list(map(sparse.factor, numbers, widths, strict=True))
            self.splitters[place] = _Sparse.of(training, components[place], factors, beam)
        for place, start, stop in zip(dense.places, dense.bounds, dense.bounds[1:], strict=False):
            if stop - start > 1 and _path(training, components[place]) == training.target:
                self.splitters[place] = _Dense.of(dense.targets, slice(start, stop))
        for place in set(range(len(components))) - {*sparse.places, *dense.places}:
            self.splitters[place] = _Other()
        self.attributes = [_attribute(training, each) for each in components]

    def influences(self, query: Queries, targets: np.ndarray, at: Response) -> list[Influence]:
        targets, size = targets.astype(np.uint32), len(self.components)
        steps = SLOPE_STEP * np.abs(at.scores) + np.float32(1e-12)
        slopes = _falls(at, steps, np.eye(size, dtype=bool)) / steps
        members: dict[Metapath | str, list[int]] = {}
        effects: dict[Metapath | str, np.ndarray] = {}
        by_attribute: dict[Metapath | str, dict[Metapath, np.ndarray]] = {}
        for place in np.flatnonzero(at.scores.any(axis=0)).tolist():
            if fact := self.facts[place]:
                members.setdefault(fact, []).append(place)
            elif (splitter := self.splitters.get(place)) and (
                found := splitter.split(self.components[place], at.encoded, targets)
            ):
                step, parts = found[0], found[1] * slopes[:, place, None]
                members.setdefault(step, []).append(place)
                effects[step] = effects.get(step, 0) + parts
                if attribute := self.attributes[place]:
                    own = by_attribute.setdefault(step, {})
                    own[attribute] = own.get(attribute, 0) + parts
        groups = np.zeros((len(members), size), bool)
        for group, places in zip(groups, members.values(), strict=True):
            group[places] = True
        values = _falls(at, (at.scores - at.floor).clip(min=0), groups)
        return [
            Influence(of, values[:, number], effects.get(of), by_attribute.get(of, {}))
            for number, of in enumerate(members)
        ]


type _Split = tuple[Metapath, np.ndarray] | None
"""A step, and targets × the query's edges along it: their parts of a component's score."""


@dataclass(frozen=True, eq=False)
class _Sparse:
    factors: list[Rows]
    beam: int
    steps: list[Metapath]
    """Those whose edges the encoded query may hold, the likeliest first."""
    first: Metapath
    onward: list[Rows]
    """Where it holds other nodes, such as neighbours: the hops to them from the `first` step."""

    @classmethod
    def of(cls, training: Training, scorer: Scorer, factors: list[Rows], beam: int) -> _Sparse:
        target, nodes, width = training.target, training.network.nodes, len(factors[0].starts) - 1
        path = _path(training, scorer)
        first = target if _after(path, target) != path.hops else Metapath(path.hops[:1])
        steps = [step for step in training.steps(target.start) if len(nodes[step.end]) == width]
        steps.sort(key=lambda step: (step != first, step not in getattr(scorer, "paths", ())))
        link, onward = getattr(scorer, "link", path), []
        if path.start == target.start and len(nodes[link.end]) == width:
            onward = [Rows.of(training.links(Metapath((hop,)))) for hop in _after(link, first)]
        return cls(factors, int(beam), steps, first, onward)

    def split(self, scorer: Any, encoded: Encoded, targets: np.ndarray) -> _Split:
        query = encoded.queries
        row = scorer.encode(query)
        row = kernels.prune_rows(row, self.beam) if self.beam < len(row.columns) else row
        levels = _forward(row, self.factors[:-1], self.beam)
        parts = _backward(levels, self.factors, targets, np.eye(len(targets), dtype=np.float32))
        parts *= row.values[:, None]
        for step in self.steps:
            ends = query.edges(step).indices
            places = ends.searchsorted(row.columns.view(np.int32))
            if len(ends) and (ends.take(places, mode="clip") == row.columns).all():
                spread = np.zeros((len(targets), len(ends)), np.float32)
                spread[:, places] = parts.T
                return step, spread
        if not self.onward:
            return None
        *levels, reached = _forward(query.edges(self.first).weighted(), self.onward, ALL)
        walks = np.full(reached.width, np.inf, np.float32)
        walks[reached.columns] = reached.values
        parts /= walks[row.columns, None]  # each walk to a node gets an equal share of its part
        return self.first, _backward(levels, self.onward, row.columns, parts).T


@dataclass(frozen=True, eq=False)
class _Dense:
    """Takes the query's factors for a least-squares fold-in of its history: x ∝ (YᵀY)⁻¹ Σ y."""

    factors: np.ndarray
    columns: slice
    inverse_gram: np.ndarray

    @classmethod
    def of(cls, all_factors: np.ndarray, columns: slice) -> _Dense:
        own = all_factors[:, columns]
        return cls(own, columns, np.linalg.pinv(own.T @ own, rcond=1e-5, hermitian=True))

    def split(self, scorer: Any, encoded: Encoded, targets: np.ndarray) -> _Split:
        step = encoded.queries.training.target
        history = self.factors[encoded.queries.edges(step).indices]
        total = history.sum(axis=0)
        scale = encoded.dense[0, self.columns] @ total / (total @ self.inverse_gram @ total + 1e-30)
        return step, scale * self.factors[targets] @ self.inverse_gram @ history.T


class _Other:
    """A user's scorer that is not linear."""

    def split(self, scorer: Any, encoded: Encoded, targets: np.ndarray) -> _Split:
        query = encoded.queries
        return query.training.target, scorer.history_effects(query, targets.astype(np.int32))


def _falls(at: Response, amounts: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Targets × groups: the fall of the hybrid's score if a group's scores fall by the amounts."""
    marks = np.vstack([np.zeros_like(groups, shape=(1, groups.shape[1])), groups])
    lowered = at.scores[:, None] - amounts[:, None] * marks
    combined = at.combine(lowered.reshape(-1, marks.shape[1])).reshape(-1, len(marks))
    return combined[:, :1] - combined[:, 1:]


def _path(training: Training, scorer: Scorer) -> Metapath:
    return next(iter(getattr(scorer, "paths", ())), training.target)


def _after(path: Metapath, start: Metapath) -> tuple[Any, ...]:
    """The path's hops, without those of `start` if it begins with them."""
    return path.hops[len(start) :] if path.hops[: len(start)] == start.hops else path.hops


def _attribute(training: Training, scorer: Scorer) -> Metapath | None:
    """The step from the targets to the attribute that a component compares them by, if any."""
    hops = _after(_path(training, scorer), training.target)[:1]
    return Metapath(hops) if hops and Metapath(hops) in training.target_sides else None


def _forward(row: Rows, factors: Sequence[Rows], beam: int) -> list[Rows]:
    levels = [row]
    for factor in factors:
        levels.append(kernels.product(levels[-1], factor, beam))
    return levels


def _backward(
    levels: Sequence[Rows], factors: Sequence[Rows], ends: np.ndarray, seeds: np.ndarray
) -> np.ndarray:
    """The factors' product times `seeds`, a row for each of the `ends`, on the levels' nodes."""
    for level, factor in zip(levels[::-1], factors[::-1], strict=True):
        ends, seeds = level.columns, _block_product(level.columns, *factor, ends, seeds)
    return seeds


@njit(nogil=True, cache=True)
def _block_product(
    rows: np.ndarray,
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    width: int,
    wanted: np.ndarray,
    right: np.ndarray,
) -> np.ndarray:
    """`matrix[rows][:, wanted] @ right`, for a matrix in CSR form and distinct `wanted`."""
    if len(right) != len(wanted) or (len(wanted) and wanted.max() >= width):
        raise ValueError("the wanted columns do not fit the matrix")
    if len(rows) and rows.max() + 1 >= len(starts):
        raise ValueError("the rows do not fit the matrix")
    places = np.full(width, -1, np.int32)
    for number in range(len(wanted)):
        places[wanted[number]] = number
    out = np.zeros((len(rows), right.shape[1]), np.float32)
    for number in range(len(rows)):
        for entry in range(starts[rows[number]], starts[rows[number] + 1]):
            place = places[columns[entry]]
            if place >= 0:
                for column in range(right.shape[1]):
                    out[number, column] += values[entry] * right[place, column]
    return out

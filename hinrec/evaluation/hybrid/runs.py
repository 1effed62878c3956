"""One fold of the hybrid comparison. The paper's variants share one set of built components."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hinrec import compute, hybrid
from hinrec.components.base import Component, Task
from hinrec.evaluation.engine import Answer, Entrant
from hinrec.evaluation.experiment import timed
from hinrec.evaluation.protocol import Holdout
from hinrec.evaluation.tasks import ListTest, Ranking
from hinrec.graph.metapath import Metapath
from hinrec.hybrid import fitting, swarm, weighted
from hinrec.hybrid.model import Member
from hinrec.hybrid.weighted import WeightedHybrid
from hinrec.model.base import Model

DEFAULT, LEARNED, BY_GAIN = "hinrec default", "HM-1", "HM-IGW"


@dataclass(frozen=True)
class Default(Entrant):
    """What `fit hybrid` gives. It validates by the kind of split that it is tested by."""

    paths: tuple[Metapath, ...]
    split: str

    name = DEFAULT
    role = "default"

    def fit(self, holdout: Holdout) -> Model:
        network, target = holdout.split.train, holdout.target
        return hybrid.fit(
            network, target, paths=self.paths or None, split=self.split, seed=holdout.seed
        )


@dataclass(frozen=True)
class _Blend:
    weights: np.ndarray
    built: np.ndarray
    """Marks the components that it takes to make it."""
    seconds: float
    """What finding the weights took."""


def pruned(threshold: float) -> str:
    return f"HM-T{threshold:g}"


def paper(
    holdout: Holdout, ranking: Ranking, paths: tuple[Metapath, ...], thresholds: tuple[float, ...]
) -> list[Answer]:
    """HM-1, HM-IGW, each HM-T and every single component, each charged for the work it needs."""
    task = Task(holdout.split.train, holdout.target, holdout.seed)
    components = fitting.propose(task, paths=paths)
    gains, measuring = timed(weighted.gains, task, components)
    blends = _blends(holdout, components, gains, measuring, thresholds)
    singles = {
        component.name(task): _Blend(alone.astype(float), alone, 0)
        for component, alone in zip(components, np.eye(len(components), dtype=bool), strict=True)
    }
    built, building = _built(task, components)
    weights = np.array([blend.weights for blend in blends.values()], dtype=np.float32)
    lists, listing = _lists(built, weights, ranking.test(holdout), max(ranking.cutoffs))
    answers = [
        Answer(
            model=name,
            role="paper" if name in blends else "component",
            response=ranking.response(holdout, own_lists),
            seconds={
                "fit seconds": each.seconds + building[each.built].sum(),
                "list seconds": listing[each.built].sum(),
            },
            details={},
        )
        for (name, each), own_lists in zip((blends | singles).items(), lists, strict=True)
    ]
    for place, single in enumerate(answers[len(blends) :]):
        single["details"] = {
            "kind": components[place].kind,
            "gain bits": gains[0, place],
            "relative gain": gains[1, place],
            **{f"{name} weight": blends[name].weights[place] for name in (LEARNED, BY_GAIN)},
        }
    return answers


def _blends(
    holdout: Holdout,
    components: list[Component],
    gains: np.ndarray,
    measuring: float,
    thresholds: Sequence[float],
) -> dict[str, _Blend]:
    """The weights of each variant. A threshold that no component reaches has none."""
    validation = holdout.validation()
    built, building = _built(Task(validation.train, holdout.target, holdout.seed), components)
    cached, scoring = timed(swarm.Trial.of, built, validation, holdout.seed)
    found: dict[bytes, tuple[np.ndarray, float]] = {}

    def learned(kept: np.ndarray, extra: float) -> _Blend:
        if kept.tobytes() not in found:
            found[kept.tobytes()] = timed(swarm.swarm_weights, cached, kept, holdout.seed)
        weights, searching = found[kept.tobytes()]
        preparing = building[kept].sum() + scoring * kept.mean()
        return _Blend(weights, kept, extra + preparing + searching)

    every = np.ones(len(components), dtype=bool)
    passing = {pruned(threshold): gains[1] >= threshold for threshold in thresholds}
    return {
        LEARNED: learned(every, 0),
        BY_GAIN: _Blend(weighted.normalised(gains[0]), every, measuring),
        **{name: learned(kept, measuring) for name, kept in passing.items() if kept.any()},
    }


def _built(task: Task, components: list[Component]) -> tuple[WeightedHybrid, np.ndarray]:
    """The components built, and the seconds that each took."""
    learned, seconds = zip(*(timed(each.learn, task) for each in components), strict=True)
    members = tuple(map(Member, components, learned, strict=True))
    equal = weighted.normalised(np.ones(len(members)))
    return WeightedHybrid(task.network, task.target, members, equal), np.array(seconds)


def _lists(
    built: WeightedHybrid, weights: np.ndarray, test: ListTest, n: int
) -> tuple[np.ndarray, np.ndarray]:
    """The lists of each row of `weights` and then of each member; and each member's seconds."""
    sources = test.sources
    blocks = compute.row_blocks(len(sources), 4 * len(built.targets) * len(built.members), most=512)
    passes = compute.map_blocks(
        _one_pass, (built, weights, test, n), [sources[each] for each in blocks]
    )
    (lists, spent), seconds = timed(lambda: zip(*passes, strict=True))
    return np.concatenate(lists, axis=1), seconds * np.sum(spent, axis=0) / np.sum(spent)


def _one_pass(
    shared: tuple[WeightedHybrid, np.ndarray, ListTest, int], sources: np.ndarray
) -> tuple[np.ndarray, list[float]]:
    built, weights, test, n = shared
    members = built.component_scores(sources)
    scores, seconds = zip(*(timed(next, members) for _ in built.members), strict=True)
    blended = np.tensordot(weights, np.stack(scores), axes=1)
    singles = (np.where(each > 0, each, -np.inf) for each in scores)  # no padding in id order
    lists = [test.top(each, sources, n, built.excluded) for each in (*blended, *singles)]
    return np.stack(lists), list(seconds)

"""The WHyLDR paper's variants on one fold. They share their components and one pass of scoring."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hinrec import compute
from hinrec.evaluation.engine import Answer
from hinrec.evaluation.experiment import timed
from hinrec.evaluation.protocol import Holdout
from hinrec.evaluation.tasks import ListTest, Ranking
from hinrec.graph.metapath import Metapath
from hinrec.hybrid import HybridConfig, blend, proposals, swarm
from hinrec.hybrid.weighted import WeightedHybrid
from hinrec.model.queries import Queries
from hinrec.model.training import Training
from hinrec.model.validation import HeldOut
from hinrec.scorers.component import Component, Search

LEARNED, BY_GAIN = "HM-1", "HM-IGW"


@dataclass(frozen=True)
class _Weighting:
    weights: np.ndarray
    needs: np.ndarray
    """Marks the components that must be fitted for it."""
    seconds: float
    """What finding the weights took."""


def pruned(threshold: float) -> str:
    return f"HM-T{threshold:g}"


def answers(
    holdout: Holdout, task: Ranking, paths: tuple[Metapath, ...], thresholds: tuple[float, ...]
) -> list[Answer]:
    """HM-1, HM-IGW, each HM-T and every single component, each charged for the work it needs."""
    training = Training(holdout.split.train, holdout.target, holdout.seed)
    components = proposals.propose(Search(training), paths=paths)
    gains, measuring = timed(blend.information_gains, training, components)
    hybrids = _weightings(training, holdout, components, gains, measuring, thresholds)
    singles = {
        _name(component): _Weighting(alone.astype(float), alone, 0)
        for component, alone in zip(components, np.eye(len(components), dtype=bool), strict=True)
    }
    fitted, fitting = _fitted(training, components)
    weights = np.array([each.weights for each in hybrids.values()], dtype=np.float32)
    lists, listing = _lists(fitted, weights, task.test(holdout), max(task.cutoffs))
    found = [
        Answer(
            model=name,
            role="paper" if name in hybrids else "component",
            response=task.response(holdout, own_lists),
            seconds={
                "fit seconds": each.seconds + fitting[each.needs].sum(),
                "list seconds": listing[each.needs].sum(),
            },
            details={},
        )
        for (name, each), own_lists in zip((hybrids | singles).items(), lists, strict=True)
    ]
    for place, single in enumerate(found[len(hybrids) :]):
        single["details"] = {
            "kind": components[place].kind,
            "gain bits": gains[0, place],
            "relative gain": gains[1, place],
            **{f"{name} weight": hybrids[name].weights[place] for name in (LEARNED, BY_GAIN)},
        }
    return found


def _name(component: Component) -> str:
    """Popularity is a baseline too, and two rows must not share a name."""
    return component.name if component.paths else f"{component.name} component"


def _weightings(
    training: Training,
    holdout: Holdout,
    components: list[Component],
    gains: np.ndarray,
    measuring: float,
    thresholds: Sequence[float],
) -> dict[str, _Weighting]:
    """The weights of each variant. A threshold that no component reaches has none."""
    held, _ = HeldOut.from_splits(training, [holdout.validation()]).halves()
    fitted, fitting = _fitted(held.training, components)
    cached, scoring = timed(swarm.Trial.of, fitted, held.sources, held.truth, HybridConfig())
    found: dict[bytes, tuple[np.ndarray, float]] = {}

    def learned(kept: np.ndarray, extra: float) -> _Weighting:
        if kept.tobytes() not in found:
            found[kept.tobytes()] = timed(swarm.swarm_weights, cached, kept, holdout.seed)
        weights, searching = found[kept.tobytes()]
        preparing = fitting[kept].sum() + scoring * kept.mean()
        return _Weighting(weights, kept, extra + preparing + searching)

    every = np.ones(len(components), dtype=bool)
    passing = {pruned(threshold): gains[1] >= threshold for threshold in thresholds}
    return {
        LEARNED: learned(every, 0),
        BY_GAIN: _Weighting(blend.normalised(gains[0]), every, measuring),
        **{name: learned(kept, measuring) for name, kept in passing.items() if kept.any()},
    }


def _fitted(training: Training, components: list[Component]) -> tuple[WeightedHybrid, np.ndarray]:
    """A hybrid of the fitted components, and the seconds that each took."""
    with compute.one_blas_thread:
        fitted, seconds = zip(*(timed(each.fit, training) for each in components), strict=True)
        return WeightedHybrid().with_components(training, fitted), np.array(seconds)


def _lists(
    hybrid: WeightedHybrid, weights: np.ndarray, test: ListTest, n: int
) -> tuple[np.ndarray, np.ndarray]:
    """The lists of each row of `weights` and then of each component; and each one's seconds."""
    row_bytes = 4 * hybrid.training.shape[1] * len(hybrid.components)
    blocks = [test.sources[cut] for cut in compute.row_blocks(len(test.sources), row_bytes, 512)]
    passes = compute.map_blocks(_one_pass, (hybrid, weights, test, n), blocks)
    (lists, spent), seconds = timed(lambda: zip(*passes, strict=True))
    return np.concatenate(lists, axis=1), seconds * np.sum(spent, axis=0) / np.sum(spent)


def _one_pass(
    shared: tuple[WeightedHybrid, np.ndarray, ListTest, int], sources: np.ndarray
) -> tuple[np.ndarray, list[float]]:
    hybrid, weights, test, n = shared
    queries = Queries(hybrid.training, sources)
    each_component = hybrid.component_scores(queries)
    scores, seconds = zip(*(timed(next, each_component) for _ in hybrid.components), strict=True)
    blended = np.tensordot(weights, np.stack(scores), axes=1)
    singles = (np.where(each > 0, each, -np.inf) for each in scores)  # no padding in id order
    return np.stack([test.top(each, queries, n) for each in (*blended, *singles)]), list(seconds)

"""Reading the hybrids of model formats 1 to 4, with the settings that their releases scored by."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.hybrid.config import HybridConfig
from hinrec.hybrid.features import context_steps_of
from hinrec.hybrid.ranked import RankedHybrid
from hinrec.hybrid.weighted import WeightedHybrid
from hinrec.linalg.matrices import padded
from hinrec.model.base import Model
from hinrec.model.file import added_in_version_5, migrates
from hinrec.model.training import Training
from hinrec.scorers import config as configs
from hinrec.scorers.component import Component
from hinrec.scorers.kinds import KINDS

_EXACT_RETRIEVAL: dict[str, Any] = {"retrieved_per_row": 0, "retrieved_popular": 0}
added_in_version_5(HybridConfig, new_item_likeness=1e9, **_EXACT_RETRIEVAL)
added_in_version_5(configs.WalkConfig, max_peers=0)
added_in_version_5(KINDS["two-hop-knn"], beam=2)

_KNN = configs.KnnConfig(neighbours=100, holders=2000)
_WALK = configs.WalkConfig(beam=200, max_edges=2000, popularity_prior=0.3, max_peers=0)
_TIME = configs.TimeConfig(activity_discount=0.5, smoothing=2, walk=_WALK)
_STATISTIC = configs.StatisticConfig(damping=4, min_age=0.02)
_FACTORS = configs.FactorisationConfig(side_weight=0.5, confidence=4.0)
_HYBRID = HybridConfig(
    objective="any",
    candidates=200,
    new_candidates=0,
    component_refit_share=1e9,
    activity_bands=(1, 2, 8, 24, 64),
    **_EXACT_RETRIEVAL,
)


def _segments(tempering: float = 0.0) -> dict[str, Any]:
    config = configs.SegmentPopularityConfig(damping=15, max_norm=3.0, activity_discount=tempering)
    return {"config": config}


_COMPONENTS: dict[str, tuple[str, Callable[..., dict[str, Any]]]] = {
    "user-knn": ("user-knn", lambda: {"config": _KNN}),
    "item-knn": ("item-knn", lambda: {"config": _KNN}),
    "similar": ("item-to-item", lambda: {"config": _KNN}),
    "cosine": ("cosine", dict),
    "popularity": (
        "popularity",
        lambda tempering=0.0: {"config": configs.PopularityConfig(tempering)},
    ),
    "walk": ("walk", lambda steps: {"config": _WALK, "steps": steps}),
    "leaning": ("segment-popularity", _segments),
    "period": ("time-local-popularity", lambda periods: {"config": _TIME, "periods": periods}),
    "moment": (
        "time-local-popularity",
        lambda periods: {"config": _TIME, "periods": periods, "latest_only": True},
    ),
    "recent": (
        "decayed-popularity",
        lambda span, for_newcomers: {
            "config": _TIME,
            "span": span,
            "cold_start_only": for_newcomers,
        },
    ),
    "session": ("co-occurrence", lambda: {"config": _KNN, "window": 10}),
    "sequel": ("sequential-knn", lambda memory: {"config": _KNN, "window": 10, "memory": memory}),
    "ridge": ("ease", dict),
    "factors": ("ials", lambda source_sides: {"config": _FACTORS, "source_sides": source_sides}),
    "spectral": ("svd", lambda source_sides: {"config": _FACTORS, "source_sides": source_sides}),
    "degree": ("degree", dict),
    "esteem": ("mean-rating", lambda: {"config": _STATISTIC}),
    "audience": ("mean-user-activity", lambda: {"config": _STATISTIC}),
    "novelty": ("item-age", lambda: {"config": _STATISTIC}),
}
"""By old name: the new kind, and its fields as a function of the old ones."""


def _register(old: str, kind: str, fields: Callable[..., dict[str, Any]]) -> None:
    migrates(old)(lambda paths, **own: KINDS[kind](paths, **fields(**own)))


for _old, (_kind, _fields) in _COMPONENTS.items():
    _register(_old, _kind, _fields)


@migrates("member")
def _member(
    component: Component, learned: dict[str, Any], gain: float, relative_gain: float
) -> Any:
    if component.kind == "ials":
        learned["penalty"] = learned["setting"]
    kept = {name: value for name, value in learned.items() if hasattr(component, name)}
    return replace(component, **kept), (gain, relative_gain)


def _blend(network: Network, target: Metapath, members: Any) -> dict[str, Any]:
    training, components = Training(network, target), []
    for component, _ in members:
        if component.kind == "ease":
            shape = (training.shape[1],) * 2
            component = replace(component, coefficients=padded(component.coefficients, shape))
        if component.kind == "segment-popularity":
            sizes = (len(network.nodes[step.end]) for step in component.paths)
            pairs = zip(component.axes, sizes, strict=True)
            component = replace(
                component, axes=[np.pad(a, ((0, n - len(a)), (0, 0))) for a, n in pairs]
            )
        components.append(component.on(training))
    gains = np.array([own for _, own in members], dtype=float).T
    return {"training": training, "components": tuple(components), "gains": gains}


@migrates("ranked-hybrid")
def _ranked(network: Network, target: Metapath, members: Any, **same: Any) -> Model:
    blend = _blend(network, target, members)
    steps = context_steps_of(blend["training"])
    hybrid = RankedHybrid(_HYBRID, context_steps=steps, ranks_all=False, **blend, **same)
    return Model.of(hybrid.training, hybrid)


@migrates("weighted-hybrid")
def _weighted(network: Network, target: Metapath, members: Any, **same: Any) -> Model:
    hybrid = WeightedHybrid(
        replace(_HYBRID, weights="gain"), **_blend(network, target, members), **same
    )
    return Model.of(hybrid.training, hybrid)

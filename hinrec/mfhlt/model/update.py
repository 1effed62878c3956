"""Carrying a fit over to a later state of its network, with no refit.

Topics and loadings stay as they are. Each node that is new or has changed is folded in again.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from hinrec.errors import RequestError
from hinrec.linalg.matrices import half_precision
from hinrec.mfhlt.model.factorisation import Factorisation
from hinrec.mfhlt.model.fold_in import describe, fold_in
from hinrec.mfhlt.model.sides import Side
from hinrec.mfhlt.model.topics import Topics
from hinrec.model.change import Change


def updated(model: Factorisation, change: Change) -> Factorisation:
    labels = [side.label for side in model.sides]
    for label in labels[:2]:
        if not len(change.after.network.nodes[label]):
            raise RequestError(
                f"The graph has no {label} any more. Check that it is the right one."
            )
    neighbourhoods = tuple(
        replace(
            each,
            similarities=change.matrix(labels[each.side], labels[each.side], each.similarities),
        )
        for each in model.neighbourhoods
    )
    model = replace(
        model,
        network=change.after.network,
        sides=tuple(_renumbered(side, change) for side in model.sides),
        neighbourhoods=neighbourhoods,
        choice=model.choice and model.choice.updated(change),
    )
    for side in range(len(labels)):  # users first, so that they land where their events put them
        _refresh(model, side, change)
    return replace(model)  # without what was derived on the way


def _renumbered(side: Side, change: Change) -> Side:
    """A copy with a row per node of the new network."""

    def rows(values: np.ndarray | None, fill: float | np.ndarray) -> np.ndarray | None:
        return None if values is None else change.rows(side.label, values, fill)

    return replace(
        side,
        vectors=change.rows(side.label, side.vectors, side.vectors.mean(axis=0)),
        topics=tuple(_renumbered_topics(each, change, side.prior_weight) for each in side.topics),
        variances=rows(side.variances, np.diag(np.linalg.inv(side.precision))),
        noise_precisions=rows(side.noise_precisions, 1),
    )


def _renumbered_topics(own: Topics, change: Change, weight: float) -> Topics:
    """New words get zeros, so they count for nothing until the next fit."""
    feature, places = own.feature.updated(change)
    count = len(feature.words(change.after.network))

    def by_word(values: np.ndarray | None) -> np.ndarray | None:
        if values is None or np.array_equal(places, np.arange(count)):
            return values
        moved = np.zeros((count, values.shape[1]), values.dtype)
        moved[places[places >= 0]] = values[places >= 0]
        return moved

    names = ("transform", "profile") if own.phi is None else ("phi", "word_loadings")
    changes: dict[str, Any] = {name: by_word(getattr(own, name)) for name in names}
    if own.phi is not None:
        changes["theta"] = change.rows(feature.label, own.theta)
    return replace(
        own, feature=feature, weights=change.rows(feature.label, own.weights, weight), **changes
    )


def _refresh(model: Factorisation, side: int, change: Change) -> None:
    """Fold in the side's changed nodes. It writes to the copies that `_renumbered` made."""
    own = model.sides[side]
    changed = [change.touched(own.label), *(each.feature.changed(change) for each in own.topics)]
    if not len(rows := np.unique(np.concatenate(changed))):
        return
    nodes = model.nodes(side, rows)
    features = describe(nodes, model, side, stale=np.arange(len(rows)))
    for topics, described in zip(own.topics, features, strict=True):
        if topics.phi is not None:
            topics.theta[rows] = half_precision(described.theta)
    found = fold_in(nodes, model, side, features, np.isin(rows, change.added(own.label)))
    own.vectors[rows] = found.vectors
    if own.variances is not None:
        own.variances[rows] = found.variances

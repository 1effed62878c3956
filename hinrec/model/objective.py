"""What lists should aim at: which ratings are likes and dislikes, and whether repeats count."""

import numpy as np

from hinrec.errors import RequestError, check_choice
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.model.training import Training

OBJECTIVES = ("liked", "any")
REPEAT_SHARE = 0.05
"""Repeats are recommended if at least this share of the target's unrated events are repeats."""


def training_for(
    network: Network,
    target: Metapath,
    seed: int = 0,
    objective: str = "any",
    repeats: bool | None = False,
) -> Training:
    """With `liked`, the top third of the rating scale is liked and its lower half disliked.

    `repeats=None` decides from the data.
    """
    check_choice("objective", objective, OBJECTIVES)
    edges = network.edges[target.hops[0].relation]
    if repeats is None:
        count = len(edges.repeats.entries) if edges.repeats else 0
        plain = len(target) == 1 and edges.rating is None and edges.time is not None
        repeats = (
            plain and target.start != target.end and count > REPEAT_SHARE * (count + len(edges))
        )
    bounds = rating_bounds(edges.rating) if objective == "liked" else (-np.inf, -np.inf)
    training = Training(network, target, seed, *bounds, repeats)
    if not training.history.nnz:
        name = target.name(network.schema)
        raise RequestError(f"{name} joins no pairs, so there is nothing to learn from.")
    return training


def rating_bounds(ratings: np.ndarray | None) -> tuple[float, float]:
    """The rating below which one is a dislike, and that from which one is a like.

    The scale runs from the lowest rating, or from 1 if none is lower, to the highest. So where
    only 4 and 5 stars were kept, 4 is still a like.
    """
    if ratings is None or np.isnan(ratings).all():
        return -np.inf, -np.inf
    low, high = min(float(np.nanmin(ratings)), 1), float(np.nanmax(ratings))
    return low + (high - low) / 2, low + (high - low) * 2 / 3 - 1e-9

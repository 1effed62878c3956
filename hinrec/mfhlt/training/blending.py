"""Choosing how much the choice model counts in lists, on the held-out ratings."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from hinrec import compute
from hinrec.linalg.ranking import top
from hinrec.mfhlt.model.choice import ChoiceModel
from hinrec.mfhlt.model.factorisation import Factorisation
from hinrec.mfhlt.model.prediction import latent_scores
from hinrec.mfhlt.training.validation import Validation, clearly_positive
from hinrec.model.queries import Queries
from hinrec.model.training import Training


def choice_model(
    trial: Factorisation, validation: Validation, final: Training
) -> ChoiceModel | None:
    """The blend whose lists hold most liked and fewest disliked targets, or None for the rating.

    A held-out rating gains 1 in the DCG if it is the site's mean or more, and else loses 1. Of the
    weights, the smallest is taken that the best does not clearly beat.
    """
    config, site, training = trial.config.choice, trial.sites[0], validation.problem.training
    ends = (validation.users, validation.items)[:: -1 if trial.side_of(training.target) else 1]
    gains = csr_array((np.where(validation.ratings >= site.mean, 1.0, -1.0), ends), training.shape)
    sources = np.random.default_rng(training.seed).permutation(np.unique(ends[0]))
    sources = sources[
        : min(config.sources, max(config.max_scores // training.shape[1], config.min_sources))
    ]
    if len(sources) < config.min_sources or not any(config.weights):
        return None
    weights = site.spread * np.unique(config.weights)
    blocks = [sources[rows] for rows in compute.row_blocks(len(sources), 16 * gains.shape[1], 64)]
    shared = trial, training, ChoiceModel.fit(training, config), weights, gains
    found = np.concatenate(list(compute.map_blocks(_list_gains, shared, blocks)), axis=-1)
    share, best = np.unravel_index(found.mean(axis=-1).argmax(), found.shape[:2])
    by_weight = zip(weights.tolist(), found[share], strict=True)
    weight = next(w for w, own in by_weight if not clearly_positive(found[share, best] - own))
    if not weight:
        return None
    fitted = ChoiceModel.fit(final, config, config.neighbour_shares[share])
    return replace(fitted, weight=weight)


def _list_gains(
    shared: tuple[Factorisation, Training, ChoiceModel, np.ndarray, csr_array], sources: np.ndarray
) -> np.ndarray:
    """Neighbour shares × weights × sources: each list's DCG, damped for active sources."""
    trial, training, choice, weights, gains = shared
    queries, config = Queries(training, sources), choice.config
    ratings = trial.sites[0].unclipped(
        latent_scores(queries, trial, trial.side_of(training.target))
    )
    own = np.pad(gains[sources].toarray(), [(0, 0), (0, 1)])  # a list that runs short ends in -1
    found = np.zeros((len(config.neighbour_shares), len(weights), len(sources)))
    for row, share in zip(found, config.neighbour_shares, strict=True):
        log_lifts = replace(choice, neighbour_share=share, weight=1.0).bonus(queries)
        for dcg, weight in zip(row, weights.tolist(), strict=True):
            lists, _ = top(ratings + weight * log_lifts, config.cutoff, queries.seen)
            dcg += np.take_along_axis(own, lists, axis=1) @ (
                1 / np.log2(np.arange(lists.shape[1]) + 2)
            )
    return found / np.sqrt(abs(own).sum(axis=1))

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
    """The blend whose lists hold the most liked and the fewest disliked targets.

    A held-out rating gains 1 in the DCG if it is the site's mean or more, and else loses 1. There
    is no blend if choices cannot be predicted, or if the rating alone is clearly better.
    """
    config, site, training = trial.config.choice, trial.sites[0], validation.problem.training
    ends = (validation.users, validation.items)[:: -1 if trial.side_of(training.target) else 1]
    gains = csr_array(
        (np.where(validation.ratings >= site.mean, 1, -1), ends), training.shape, np.float32
    )
    count = min(config.sources, max(config.max_scores // training.shape[1], config.min_sources))
    sources = np.random.default_rng(training.seed).permutation(np.unique(ends[0]))[:count]
    if len(sources) < config.min_sources or not config.weights:
        return None
    blocks = [sources[rows] for rows in compute.row_blocks(len(sources), 16 * gains.shape[1], 48)]
    shared = trial, training, ChoiceModel.fit(training, config), gains
    found = zip(*compute.map_blocks(_validate_block, shared, blocks), strict=True)
    lifts, alone, blended = (np.concatenate(each, axis=-1) for each in found)
    share, weight = np.unravel_index(blended.mean(axis=-1).argmax(), blended.shape[:2])
    predictable = any(clearly_positive(each, config.min_z) for each in lifts)
    if not predictable or clearly_positive(alone - blended[share, weight]):
        return None
    fitted = ChoiceModel.fit(final, config, config.walk_shares[share])
    return replace(fitted, weight=site.spread * config.weights[weight])


def _validate_block(
    shared: tuple[Factorisation, Training, ChoiceModel, csr_array], sources: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each source, with active ones damped: by walk share, how far its held-out targets' log
    lifts lie above the mean; the DCG of the rating alone; and the DCG by share and weight."""
    trial, training, choice, gains = shared
    queries, config, site = Queries(training, sources), choice.config, trial.sites[0]
    ratings = site.unclipped(latent_scores(queries, trial, trial.side_of(training.target)))
    own = gains[sources].tocoo()
    damped = np.zeros((len(sources), gains.shape[1] + 1), np.float32)  # a short list ends in -1
    damped[own.coords] = own.data / np.sqrt(np.bincount(own.row)[own.row])

    def dcg(scores: np.ndarray) -> np.ndarray:
        lists, _ = top(scores, config.cutoff, queries.seen)
        return np.take_along_axis(damped, lists, axis=1) @ (
            1 / np.log2(np.arange(lists.shape[1]) + 2)
        )

    lifts, blended = [], []
    for share in config.walk_shares:
        logs = replace(choice, walk_share=share, weight=site.spread).bonus(queries)
        likely = np.maximum(logs, 0)  # holding out a rare target's only rating makes it unlikely
        above = likely[own.coords] - likely.mean(axis=1)[own.row]
        lifts.append(np.bincount(own.row, above * abs(damped[own.coords])))
        blended.append([dcg(ratings + weight * logs) for weight in config.weights])
    return np.array(lifts), dcg(ratings), np.array(blended)

"""How much each entry of a history adds to a score, without folding in once for each."""

import numpy as np

from hinrec.mfhlt.data.sites import rated_edges
from hinrec.mfhlt.model.factorisation import Factorisation
from hinrec.mfhlt.model.fold_in import estimates
from hinrec.mfhlt.model.prediction import query_residuals
from hinrec.model.queries import Queries


def history_effects(model: Factorisation, query: Queries, targets: np.ndarray) -> np.ndarray:
    """Targets × the entries of the history: how far the score would fall without each.

    It is exact for the choice model. For the factors it is the leave-one-out formula of weighted
    least squares (Cook and Weisberg, 1982), with the link and the topics held as they are.
    """
    path, site = query.training.target, model.sites[0]
    side, history, rated = model.side_of(path), query.edges(path).indices, rated_edges(query, path)
    own, size = query.shared(estimates, model, side), model.factors
    residuals = query.shared(query_residuals, model, side).rows.values
    vector, operands = model.operand(side, own.vectors)[0], model.operands[1 - side]
    free = np.r_[:size, size + side]  # the columns that multiply the node's factors and its bias
    predictors, asked = operands[rated.indices][:, free], operands[targets][:, free]
    slopes = site.slope(site.expected(operands[rated.indices] @ vector))
    noise = 1 if own.noise_precisions is None else own.noise_precisions[0]
    weights = site.gamma * site.precision * noise * slopes**2 / site.noise(slopes)
    precision = model.sides[side].precision[: size + 1, : size + 1]
    gains = np.linalg.solve(precision + predictors.T * weights @ predictors, predictors.T * weights)
    leverages = np.vecdot(predictors, gains.T)
    latent = asked @ gains * (residuals / slopes / np.maximum(1 - leverages, 1e-3))
    for each in model.neighbourhoods:
        if each.side != side:
            similarities = each.similarities[targets].toarray()[:, rated.indices]
            count = similarities.sum(axis=1, keepdims=True) + each.damping
            mean = (similarities @ residuals)[:, None] / count
            latent += each.weight * similarities * (residuals - mean) / (count - similarities)
    latent *= site.spread * site.slope(site.expected(operands[targets] @ vector))[:, None]
    effects = np.zeros((len(targets), len(history)))
    effects[:, np.isin(history, rated.indices)] = latent[:, np.isin(rated.indices, history)]
    if model.choice and len(history):
        effects += model.choice.history_effects(query, targets)
    return effects

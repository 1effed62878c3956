"""Choosing the default hybrid's components, and its mixture weights, on held-out pairs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from hinrec import compute, progress
from hinrec.graph.schema import Relation
from hinrec.hybrid.config import HybridConfig, SelectionConfig
from hinrec.hybrid.folds import Fold, QuerySource
from hinrec.hybrid.mixture import Likelihoods
from hinrec.model.scorer import Scorer
from hinrec.model.training import Training
from hinrec.scorers.component import Component
from hinrec.scorers.popularity.plain import Popularity
from hinrec.scorers.stack import Stack


@dataclass(frozen=True)
class Selection:
    components: list[Scorer]
    """Those that retrieve come first, and popularity first of all."""
    mixture: np.ndarray
    """Activity bands × retrieving components."""
    mean_weights: np.ndarray
    """The mixture's weights over all held-out pairs."""
    task_gains: np.ndarray
    useful: set[Relation]

    def only(self, places: list[int]) -> Selection:
        """These of the components, with the mixture's weights shared among them."""
        retrievers = [place for place in places if place < len(self.task_gains)]
        mixture = self.mixture[:, retrievers]
        return Selection(
            [self.components[place] for place in places],
            mixture * (self.mixture.sum(axis=1) / mixture.sum(axis=1))[:, None],
            self.mean_weights[retrievers],
            self.task_gains[retrievers],
            self.useful,
        )


def select(
    training: Training,
    folds: list[Fold],
    components: Sequence[Component],
    own: Sequence[Scorer],
    config: HybridConfig,
    choose: bool,
) -> Selection:
    """Use all the components, or `choose` among them. Popularity and the user's `own` stay."""
    personal = [each for each in components if each.paths and each.retrieves]
    proposed = [Popularity(config=config.components.popularity), *personal]
    others = [each for each in components if not each.retrieves]
    retrievers, bands = [*proposed, *own], len(config.activity_bands) + 1
    found = _likelihoods(folds, retrievers, config)
    gains, useful = found.task_gains(), set(training.network.edges)
    if choose:
        useful = _useful_relations(training, proposed, gains[: len(proposed)], config.selection)
        weights = found.weights(bands)[found.bands].sum(axis=0) / max(len(found.bands), 1)
        kept = _worth_keeping(proposed, weights, gains, useful, config.selection)
        kept += range(len(proposed), len(retrievers))
        retrievers, found, gains = [retrievers[j] for j in kept], found.only(kept), gains[kept]
        others = [rest for each in others if (rest := each.restricted(useful))]
    mixture = found.weights(bands)
    mean_weights = mixture[found.bands].sum(axis=0) + mixture[0]
    return Selection([*retrievers, *others], mixture, mean_weights, gains, useful)


def _likelihoods(folds: list[Fold], retrievers: list[Scorer], config: HybridConfig) -> Likelihoods:
    found = [Likelihoods.empty(len(retrievers))]
    fitted_on = None
    for fold in progress.track(folds, "Choosing metapaths"):
        if fold.fitted_on is not fitted_on:
            fitted_on = fold.fitted_on
            stack = Stack([fold.fitted(each) for each in retrievers], fitted_on.shape[1])
        blocks = fold.held_out[: config.selection.sources // len(folds)].blocks()
        found += compute.map_blocks(_likelihoods_block, (stack, fold.source, config), blocks)
    return Likelihoods.joined(found)


def _likelihoods_block(
    shared: tuple[Stack, QuerySource, HybridConfig], block: tuple[np.ndarray, csr_array]
) -> Likelihoods:
    (stack, source, config), (sources, truth) = shared, block
    return Likelihoods.of(stack, source.queries(sources), truth, config)


def _useful_relations(
    training: Training, retrievers: list[Component], gains: np.ndarray, config: SelectionConfig
) -> set[Relation]:
    """The relations on short paths with some task gain. If no path has much, none is ruled out."""
    least = gains.max() * config.useful_share if gains.max() >= config.clear_gain else -np.inf
    paths = [
        each.paths[0]
        for each, gain in zip(retrievers, gains, strict=True)
        if gain >= least and len(each.paths) == 1 and not each.must_earn_weight
    ]
    return {hop.relation for path in [training.target, *paths] for hop in path.hops}


def _worth_keeping(
    retrievers: list[Component],
    weights: np.ndarray,
    gains: np.ndarray,
    useful: set[Relation],
    config: SelectionConfig,
) -> list[int]:
    """Popularity, and the best by task gain."""
    earned = (weights >= config.min_weight) & (gains >= config.clear_gain)
    passed = [
        place
        for place in (np.argsort(-gains[1 : len(retrievers)], kind="stable") + 1).tolist()
        if retrievers[place].restricted(useful)
        and (earned[place] or not retrievers[place].must_earn_weight)
    ]
    passed.sort(key=lambda place: not retrievers[place].always_kept)
    return [0, *sorted(passed[: config.retrievers - 1])]

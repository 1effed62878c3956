"""Fitting the default hybrid.

Components are chosen, mixed and ranked on held-out edges, and then fitted on the whole network.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from hinrec import progress
from hinrec.graph.metapath import Metapath
from hinrec.hybrid import blend, proposals, ranker_training
from hinrec.hybrid.config import HybridConfig
from hinrec.hybrid.examples import Context, Examples, examples_of
from hinrec.hybrid.features import by_component, context_steps_of
from hinrec.hybrid.folds import Fold, folds_of, splits_for
from hinrec.hybrid.ranker import Ranker
from hinrec.hybrid.selection import Selection, select
from hinrec.model.scorer import Scorer
from hinrec.model.training import Training
from hinrec.model.validation import report_of
from hinrec.scorers.component import Component, Search
from hinrec.scorers.neighbourhood.new_items import NewItem, NewItemCosine


class _Trial(NamedTuple):
    selection: Selection
    examples: Examples
    learned: Ranker
    tested: Ranker
    """A ranker that has not seen the examples' tests."""


def learn(
    training: Training, config: HybridConfig, paths: Sequence[Metapath], own: Sequence[Scorer]
) -> dict[str, Any]:
    """The learned fields of a `RankedHybrid`."""
    splits = splits_for(training, config.split)
    search = Search(training, config.components, splits, config.budget)
    proposed = proposals.propose(search, config.kinds, paths, paper=False)
    if config.threshold and (personal := [each for each in proposed if each.paths]):
        proposed, _ = proposals.above_threshold(training, personal, config.threshold)
    pairs = round(config.folds.pairs * config.budget)
    folds = folds_of(training, splits, replace(config.folds, pairs=pairs))
    choices = _choices(training, dict.fromkeys(fold.split for fold in folds))
    selection = select(training, folds, proposed, own, config, choose=not paths)
    context = context_steps_of(training), "random" not in splits
    prunes = not (paths or config.kinds) and training.shape[0] >= config.selection.many_sources
    trial = _pruned_trial if prunes else _trial
    selection, examples, learned, tested = trial(folds, selection, context, config)
    others = 0, len(selection.components) - len(selection.task_gains)
    return {
        "training": training,
        "components": blend.fitted(training, selection.components),
        "weights": _influence(learned, examples, np.pad(selection.mean_weights, others)),
        "gains": blend.information_gains(
            training, selection.components, config.selection.gain_work
        ),
        "validation": replace(report_of(examples.ndcgs(tested)), choices=choices),
        "mixture": selection.mixture,
        "ranker": learned,
        "typical": examples.typical,
        "context_steps": context[0],
        "with_idleness": context[1],
        "task_gains": np.pad(selection.task_gains, others, constant_values=np.nan),
    }


def _pruned_trial(
    folds: list[Fold], selection: Selection, context: Context, config: HybridConfig
) -> _Trial:
    """On a large graph, user-based components cost the most, so they must show that they help.

    They go unless that loses more than a standard error of NDCG (Breiman and others, 1984).
    """
    kept = [
        place
        for place, each in enumerate(selection.components)
        if not (isinstance(each, Component) and each.is_user_based)
    ]
    whole = _trial(list(folds), selection, context, config)
    fewer = _trial(folds, selection.only(kept), context, config)
    losses = whole.examples.ndcgs(whole.tested)[0] - fewer.examples.ndcgs(fewer.tested)[0]
    return fewer if losses.sum() < np.linalg.norm(losses) else whole


def _trial(
    folds: list[Fold], selection: Selection, context: Context, config: HybridConfig
) -> _Trial:
    examples, settings = examples_of(folds, selection, context, config), config.ranker
    if selection.task_gains.max() < config.selection.clear_gain:
        settings = replace(
            settings,
            linear_penalty=settings.linear_penalty * settings.caution,
            hidden_penalty=settings.hidden_penalty * settings.caution,
        )
    with progress.task("Learning to rank"):
        signs = _feature_signs(selection)
        rankers = ranker_training.train(
            examples.lists, settings, config.seed, signs, examples.tested
        )
    return _Trial(selection, examples, *rankers)


def _choices(training: Training, splits: Any) -> dict[str, str]:
    choices = {"split": " and ".join(splits)}
    if np.isfinite(training.liked_from):
        choices["liked"] = f"ratings of {training.liked_from:.3g} or more"
        choices["disliked"] = f"ratings under {training.disliked_below:.3g}"
    return choices | {"repeats": "recommended"} if training.repeats else choices


def _feature_signs(selection: Selection) -> np.ndarray:
    """For each feature: 1, 0 to ignore it, or -1 if it counts against.

    A score that only new targets have is not taken relative to its mean on the list. That would
    soar for the few new targets of a real graph, beside the many stand-ins of a fold.
    """
    signs = [1]
    for component in selection.components:
        paths = blend.paths_of(component)
        used = len(paths) != 1 or all(hop.relation in selection.useful for hop in paths[0].hops)
        signs.append(used * (-1 if getattr(component, "counts_against", False) else 1))
    for_old = [True, *(not isinstance(c, NewItem | NewItemCosine) for c in selection.components)]
    return np.concatenate([np.multiply(signs, for_old), signs])


def _influence(learned: Ranker, examples: Examples, mixed: np.ndarray) -> np.ndarray:
    """Each component's share of what sets the candidates on a list apart."""
    lists, ordinary = examples.lists, np.flatnonzero(~examples.among_new)
    some = ordinary[:: 1 + len(ordinary) // 500]
    own = lists.features[some]
    shares = learned.shares(own, lists.context[some], own.mean(axis=1, keepdims=True))
    sizes = np.abs(by_component(shares, mixed)).sum(axis=(0, 1))
    return blend.normalised(sizes if sizes.any() else mixed)

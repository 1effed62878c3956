"""The built-in entrants of a comparison of lists: hinrec's default, and the tuned baselines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from math import inf
from typing import Any

import numpy as np

from hinrec import hybrid
from hinrec.baselines import BASELINES, Range, tuning
from hinrec.errors import RequestError, check_choice
from hinrec.evaluation.engine import Entrant
from hinrec.evaluation.protocol import Holdout
from hinrec.evaluation.tasks import Ranking
from hinrec.graph.metapath import Metapath
from hinrec.model.base import Model
from hinrec.model.splits import Split
from hinrec.model.training import Training

TUNING_SOURCES = 4000
"""Settings are compared on at most so many sources, which tells apart those that differ by 3%."""

_LIKED_ONLY = "liked only"


@dataclass(frozen=True)
class Default(Entrant):
    """What `fit hybrid` gives, when it is told the kind of split and what counts as a hit."""

    paths: tuple[Metapath, ...]
    split: str
    objective: str

    name, role = "hinrec default", "default"

    def fit(self, holdout: Holdout) -> Model:
        return hybrid.fit(
            holdout.split.train,
            holdout.target,
            paths=self.paths,
            split=self.split,
            objective=self.objective,
            repeats=False,  # a held-out pair leaves with all of its events
            seed=holdout.seed,
        )


@dataclass(frozen=True)
class Tuned(Entrant):
    """A baseline with the best of `trials` settings on validation, fitted on all training pairs.

    Under a rating threshold, one more setting says whether it learns from the liked pairs only.
    """

    title: str
    task: Ranking
    trials: int

    role = "baseline"

    @property
    def name(self) -> str:
        return self.title

    def fit(self, holdout: Holdout) -> Model:
        kind = BASELINES[self.title]
        space, settings = dict(kind.space), kind().settings
        if self.task.min_rating is not None:
            space[_LIKED_ONLY], settings[_LIKED_ONLY] = Range(0, 1, log=False), 1
        if space and self.trials > 1 and (fold := holdout.shared(_tuning_fold, self.task)):

            def objective(tried: Mapping[str, float]) -> float:
                return self.task.objective(fold, self._fitted(fold, tried))

            settings = tuning.search(space, settings, objective, self.trials, holdout.seed)
        return self._fitted(holdout, settings)

    def details(self, model: Any) -> dict[str, Any]:
        liked = {_LIKED_ONLY: int(model.training.disliked_below > -inf)}
        return model.scorer.settings | ({} if self.task.min_rating is None else liked)

    def _fitted(self, holdout: Holdout, settings: Mapping[str, Any]) -> Model:
        own = dict(settings)
        threshold = self.task.min_rating if own.pop(_LIKED_ONLY, 0) else -inf
        training = holdout.shared(_training, threshold)
        return Model(training, BASELINES[self.title](**own).fit(training))


def baselines(names: Sequence[str] | None, task: Ranking, trials: int, graph: bool) -> list[Tuned]:
    """Popularity and the named ones. By default all but LightGCN, and CMF only with a `graph`."""
    if names is None:
        names = [name for name in BASELINES if name != "LightGCN" and (graph or name != "CMF")]
    spelt = {name.casefold(): name for name in BASELINES}
    names = [spelt.get(name.casefold(), name) for name in ("popularity", *names)]
    for name in names:
        check_choice("baseline", name, BASELINES)
    if "LightGCN" in names and not find_spec("torch"):
        raise RequestError("LightGCN needs PyTorch: pip install 'hinrec[torch]'.")
    return [Tuned(name, task, trials) for name in dict.fromkeys(names)]


def _training(holdout: Holdout, disliked_below: float) -> Training:
    return Training(holdout.split.train, holdout.target, holdout.seed, disliked_below)


def _tuning_fold(holdout: Holdout, task: Ranking) -> Holdout | None:
    """The fold's validation split as a fold of its own, or None if the data is too small."""
    split = holdout.validation()
    sources = np.random.default_rng(holdout.seed).permutation(np.unique(split.sources))
    kept = np.isin(split.sources, sources[:TUNING_SOURCES])
    ratings = None if split.ratings is None else split.ratings[kept]
    relevant = kept if task.min_rating is None or ratings is None else ratings >= task.min_rating
    if not relevant.any() or not len(split.train[holdout.target.hops[0]]):
        return None
    sampled = Split(split.train, split.sources[kept], split.targets[kept], ratings)
    return replace(holdout, split=sampled, validation_mask=None)

"""What every MFHLT study is made of: a variant of a model, fitted on a fold and scored."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from hinrec import mfhlt
from hinrec.errors import RequestError
from hinrec.evaluation import tables
from hinrec.evaluation.experiment import Experiment, Job, timed
from hinrec.evaluation.own import Entrant
from hinrec.evaluation.protocol import Fold, Holdout
from hinrec.graph.masking import without
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.graph.newcomer import add_node
from hinrec.memo import cached_property
from hinrec.mfhlt import Feature, baselines, find_features, ratings_of
from hinrec.model import metrics, splits

ERRORS = ["RMSE", "MAE"]
STUDIED_PRESETS = ("tuned", "paper")
"""Those with the paper's model, which its studies take apart."""
SPARSE_SHARE = 0.2
BINS = 4
"""Fig. 4 starts from half of the training ratings, and adds the rest in this many bins."""


@dataclass(frozen=True)
class Variant:
    method: str
    """A preset of MFHLT, or a baseline."""
    features: tuple[Metapath | str, ...] | None = None
    sites: tuple[Metapath, ...] | None = None
    gamma: tuple[tuple[Metapath, float], ...] = ()
    joint: bool = True
    bins: tuple[int, int] | None = None
    """How many bins of the target's ratings, and of the other sites', it gets. Default: all."""

    @property
    def name(self) -> str:
        if self.method in baselines.NAMES:
            return self.method
        return "MFHLT" if self.method == "default" else f"MFHLT {self.method}"

    @property
    def role(self) -> str:
        if self.method in baselines.NAMES:
            return "baseline"
        return "default" if self.method == "default" else "paper"

    def fit(self, network: Network, target: Metapath, seed: int, **more: Any) -> mfhlt.Mfhlt:
        if self.bins:
            network = _thinned(
                network, mfhlt.find_sites(network, target, self.sites), self.bins, seed
            )
        inputs = {"features": self.features, "sites": self.sites, "seed": seed, **more}
        if self.method in baselines.NAMES:
            return baselines.fit(self.method, network, target, **inputs)
        gamma: dict[Metapath | str, float] = dict(self.gamma)
        return mfhlt.fit(
            network, target, preset=self.method, gamma=gamma, joint=self.joint, **inputs
        )


@dataclass(frozen=True, eq=False)
class Exam:
    """The held-out pairs of a fold that have a rating."""

    train: Network
    """If ids are unknown to the graph, a last node with no edges stands in for them."""
    sources: np.ndarray
    targets: np.ndarray
    truth: pd.DataFrame
    """Per pair: its source, its rating, the source's training ratings, and if those are few."""

    @classmethod
    def of(cls, holdout: Holdout) -> Exam:
        split, target, train = holdout.split, holdout.target, holdout.split.train
        if split.ratings is None or not (rated := np.isfinite(split.ratings)).any():
            raise RequestError("No held-out pair has a rating. Choose another split.")
        ends = []
        for label, positions in (target.start, split.sources), (target.end, split.targets):
            size = len(split.train.nodes[label])
            if positions[rated].max() >= size == len(train.nodes[label]):
                train, _ = add_node(train, label, "\0unknown", {})
            ends.append(np.minimum(positions[rated], size))
        history = np.diff(ratings_of(train, target).indptr)[ends[0]]
        truth = pd.DataFrame(
            {"source": split.sources[rated], "rating": split.ratings[rated], "history": history}
        )
        users = truth.groupby("source")["history"].first()
        fewest = users.nsmallest(int(np.ceil(SPARSE_SHARE * len(users)))).index
        return cls(train, ends[0], ends[1], truth.assign(sparse=truth["source"].isin(fewest)))


@dataclass(frozen=True, eq=False)
class Bench:
    """One comparison's data and choices, as its studies see them."""

    experiment: Experiment
    base: Variant
    """The user's features and sites, with the preset that the studies vary."""
    baselines: Sequence[str]
    entrants: Sequence[Entrant]
    tags: pd.DataFrame | None

    @cached_property
    def sites(self) -> list[Metapath]:
        return mfhlt.find_sites(self.experiment.network, self.experiment.target, self.base.sites)

    @cached_property
    def features(self) -> list[Feature]:
        """The content features. Only their names and kinds reach a fit."""
        network, target = self.experiment.network, self.experiment.target
        return find_features(network, target, features=self.base.features, sites=self.base.sites)

    @property
    def folds(self) -> list[Fold]:
        """The runs of the first setting: those of every study but the main table."""
        plan = self.experiment.protocol.plan()
        return [fold for fold in plan if fold.setting == plan[0].setting]

    @property
    def models(self) -> list[Variant | Entrant]:
        built_in = (replace(self.base, method=name) for name in (*mfhlt.PRESETS, *self.baselines))
        return [*self.entrants, *built_in]

    def predictions(
        self, models: Sequence[Variant | Entrant], folds: Sequence[Fold], description: str
    ) -> Iterator[tuple[Variant | Entrant, Fold, pd.DataFrame, float]]:
        """For each model and fold: `Exam.truth` with a `prediction`, and the seconds it took."""
        jobs = [
            Job(_predictions, fold, (model,), foreign=isinstance(model, Entrant))
            for fold in folds
            for model in models
        ]
        results = self.experiment.run([*(Job(_truth, fold) for fold in folds), *jobs], description)
        for job in jobs:
            predictions, seconds = results[job]
            pairs = results[Job(_truth, job.fold)].assign(prediction=predictions)
            yield job.arguments[0], job.fold, pairs, seconds

    def errors(
        self, cases: Iterable[tuple[Mapping[str, object], Variant]], description: str
    ) -> pd.DataFrame:
        """A row per case: its labels, then its variant's mean errors over `folds`."""
        cases = list(cases)
        runs: dict[object, list[dict[str, float]]] = {variant: [] for _, variant in cases}
        variants = list(dict.fromkeys(variant for _, variant in cases))
        for variant, _, pairs, _ in self.predictions(variants, self.folds, description):
            runs[variant].append(errors(pairs))
        rows = [{**labels, **each} for labels, variant in cases for each in runs[variant]]
        return tables.averaged(pd.DataFrame(rows), list(cases[0][0]), ERRORS)


def errors(pairs: pd.DataFrame) -> dict[str, float]:
    both = pairs["prediction"].to_numpy(), pairs["rating"].to_numpy()
    return {"RMSE": metrics.rmse(*both), "MAE": metrics.mae(*both)}


def _truth(holdout: Holdout) -> pd.DataFrame:
    return holdout.once(Exam.of).truth


def _predictions(holdout: Holdout, model: Variant | Entrant) -> tuple[np.ndarray, float]:
    exam = holdout.once(Exam.of)
    fitted, seconds = timed(model.fit, exam.train, holdout.target, holdout.seed)
    predictions = fitted.score_pairs(exam.sources, exam.targets)
    if missing := np.count_nonzero(~np.isfinite(predictions)):
        raise RequestError(
            f"{model.name} gave no number for {missing:,} held-out pairs. A model must answer "
            "every pair, also for nodes that have no training ratings."
        )
    return predictions, seconds


def _thinned(network: Network, sites: list[Metapath], bins: tuple[int, int], seed: int) -> Network:
    """Half of each site's ratings, and then so many bins of the other half."""
    for place, site in enumerate(sites):
        hop, edges = site.hops[0], network[site.hops[0]]
        gone = splits.partitions(network, site, 2 * BINS, seed) >= BINS + bins[place > 0]
        network = without(network, hop, edges.sources[gone], edges.targets[gone])
    return network

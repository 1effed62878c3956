"""What the MFHLT studies share: the variants of the model, and one comparison's choices."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from hinrec import mfhlt
from hinrec.evaluation.engine import Engine, Entrant
from hinrec.evaluation.protocol import Holdout
from hinrec.evaluation.summary import averaged
from hinrec.graph.masking import without
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.memo import cached_property
from hinrec.mfhlt import Feature, baselines
from hinrec.model import splits

ERRORS = ["RMSE", "MAE"]
BINS = 4
"""Fig. 4 starts from half of the training ratings, and adds the rest in this many bins."""


@dataclass(frozen=True)
class Variant(Entrant):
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

    def fit(self, holdout: Holdout, **more: Any) -> mfhlt.Mfhlt:
        network, target, seed = holdout.split.train, holdout.target, holdout.seed
        if self.bins:
            sites = mfhlt.find_sites(network, target, self.sites)
            network = _subsampled(network, sites, self.bins, seed)
        inputs = {"features": self.features, "sites": self.sites, "seed": seed, **more}
        if self.method in baselines.NAMES:
            return baselines.fit(self.method, network, target, **inputs)
        gamma: dict[Metapath | str, float] = dict(self.gamma)
        return mfhlt.fit(
            network, target, preset=self.method, gamma=gamma, joint=self.joint, **inputs
        )

    def details(self, model: Any) -> dict[str, Any]:
        """Validation chooses no iterations at all where biases alone do best."""
        return {"untrained": model.fitted.notes.get("iterations") == 0}


@dataclass(frozen=True, eq=False)
class Setup:
    """One comparison's data and choices, as its studies see them."""

    engine: Engine
    base: Variant
    """The user's features and sites, with the preset that the studies vary."""
    baselines: Sequence[str]
    yours: Sequence[Entrant]
    tags: pd.DataFrame | None
    name_users: bool

    @cached_property
    def sites(self) -> list[Metapath]:
        experiment = self.engine.experiment
        return mfhlt.find_sites(experiment.network, experiment.target, self.base.sites)

    @cached_property
    def features(self) -> list[Feature]:
        """The content features. Only their names and kinds reach a fit."""
        experiment, base = self.engine.experiment, self.base
        return mfhlt.find_features(
            experiment.network, experiment.target, features=base.features, sites=base.sites
        )

    @property
    def models(self) -> list[Entrant]:
        built_in = (replace(self.base, method=name) for name in (*mfhlt.PRESETS, *self.baselines))
        return [*self.yours, *built_in]

    def errors(
        self, cases: Iterable[tuple[Mapping[str, object], Variant]], description: str
    ) -> pd.DataFrame:
        """A row per case: its labels, its variant's mean errors, and its `untrained runs`."""
        labels, variants = zip(*cases, strict=True)
        results = self.engine.results(self.engine.jobs(variants), description)
        runs = pd.DataFrame(
            {**own, **self.engine.task.measure(each.pairs, every=False)[0], **each.details}
            for own, each in zip(labels * len(self.engine.folds), results, strict=True)
        )
        untrained = runs.groupby(list(labels[0]), sort=False)["untrained"].sum().to_numpy()
        return averaged(runs, list(labels[0]), ERRORS).assign(**{"untrained runs": untrained})


def _subsampled(
    network: Network, sites: list[Metapath], bins: tuple[int, int], seed: int
) -> Network:
    """Half of each site's ratings, and then so many bins of the other half."""
    for place, site in enumerate(sites):
        hop, edges = site.hops[0], network[site.hops[0]]
        gone = splits.partitions(network, site, 2 * BINS, seed) >= BINS + bins[place > 0]
        network = without(network, hop, edges.sources[gone], edges.targets[gone])
    return network

"""Fitting the paper's baselines by name. `training/baselines.py` has their objectives."""

from hinrec.errors import check_choice
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.mfhlt.config import MfhltConfig
from hinrec.mfhlt.data.sites import training_for
from hinrec.mfhlt.fitting import Features, Sites, scorer_for
from hinrec.mfhlt.training.baselines import BASELINES
from hinrec.mfhlt.verbs import Mfhlt
from hinrec.model.config import Settings

NAMES = tuple(BASELINES)


def fit(
    name: str,
    network: Network,
    target: Metapath,
    *,
    features: Features = None,
    sites: Sites = None,
    config: Settings = None,
    seed: int = 0,
) -> Mfhlt:
    """Fit the baseline called `name`. The other arguments are those of `hinrec.mfhlt.fit`."""
    check_choice("baseline", str(name), NAMES)
    training = training_for(network, target, seed)
    return Mfhlt.of(
        training, scorer_for(name, MfhltConfig.of(config), features, sites).fit(training)
    )

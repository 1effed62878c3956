"""Reading MFHLT models from files of versions 1 to 3, so that they answer as they did.

They hold no config. The defaults that scoring reads still have the values that were constants
then. Whoever changes one must give its old value here, or the tests of the released files fail.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.mfhlt.config import FeatureConfig, LinkConfig, MfhltConfig
from hinrec.mfhlt.data.sites import Site, training_for
from hinrec.mfhlt.model.factorisation import Factorisation
from hinrec.mfhlt.model.neighbourhood import Neighbourhood
from hinrec.mfhlt.model.sides import Side
from hinrec.mfhlt.model.topics import Topics
from hinrec.mfhlt.scorer import MfhltScorer
from hinrec.mfhlt.verbs import Mfhlt
from hinrec.model.file import migrates

_STARTS = {"cautious": "shrunk", "bold": "loose"}


@migrates("mfhlt")
def _model(
    network: Network,
    target: Metapath,
    sites: tuple[Site, ...],
    sides: tuple[Side, ...],
    notes: Mapping[str, Any],
    circles: tuple[Neighbourhood, ...] = (),
) -> Mfhlt:
    notes = {key: _STARTS.get(value, value) for key, value in notes.items()}
    fitted = Factorisation(network, MfhltConfig(), sites, sides, circles, notes=notes)
    method = notes.get("baseline") or notes.get("preset", "default")
    gammas: dict[Metapath | str, float] = {site.path: site.gamma for site in sites}
    scorer = MfhltScorer(method, sites=tuple(gammas), gamma=gammas)
    training = training_for(network, target)
    return Mfhlt.of(training, scorer.having(training, fitted))


@migrates("mfhlt.site")
def _site(curved: bool, **same: Any) -> Site:
    return Site(link=LinkConfig() if curved else None, **same)


@migrates("mfhlt.side")
def _side(usual_weight: float, steadiness: np.ndarray | None, **same: Any) -> Side:
    return Side(prior_weight=usual_weight, noise_precisions=steadiness, **same)


@migrates("mfhlt.detail")
def _word_loadings(loadings: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return loadings


@migrates("mfhlt.topics")
def _topics(alpha: float, detail: np.ndarray | None, **same: Any) -> Topics:
    return Topics(config=FeatureConfig(alpha=alpha), word_loadings=detail, **same)


@migrates("mfhlt.circle")
def _neighbourhood(likeness: csr_array, **same: Any) -> Neighbourhood:
    return Neighbourhood(similarities=likeness, damping=1.0, **same)

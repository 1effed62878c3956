"""Matrix factorisation through heterogeneous latent topics (Xin, Lin, Wei and Huang, 2015).

Each sub-package imports only those before it: kernels, data, model, training and interpretation.
"""

from hinrec.mfhlt import migration
from hinrec.mfhlt.config import MfhltConfig
from hinrec.mfhlt.data import content  # noqa: F401  (registers its classes for model files)
from hinrec.mfhlt.data.features import Feature
from hinrec.mfhlt.data.sites import find_sites, ratings_of
from hinrec.mfhlt.scorer import MfhltScorer
from hinrec.mfhlt.verbs import Mfhlt
lazy from hinrec.mfhlt.fitting import PRESETS, Iteration, find_features, fit, without_leaks

__all__ = [
    "PRESETS",
    "Feature",
    "Iteration",
    "Mfhlt",
    "MfhltConfig",
    "MfhltScorer",
    "find_features",
    "find_sites",
    "fit",
    "migration",
    "ratings_of",
    "without_leaks",
]

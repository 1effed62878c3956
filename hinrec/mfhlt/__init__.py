"""Matrix factorisation through heterogeneous latent topics (Xin, Lin, Wei and Huang, 2015)."""

from hinrec.mfhlt.data.features import Feature
from hinrec.mfhlt.data.sites import find_sites, ratings_of
from hinrec.mfhlt.fitting import PRESETS, find_features, fit, without_leaks
from hinrec.mfhlt.scorer import Mfhlt
from hinrec.mfhlt.training.presets import Iteration

__all__ = [
    "PRESETS",
    "Feature",
    "Iteration",
    "Mfhlt",
    "find_features",
    "find_sites",
    "fit",
    "ratings_of",
    "without_leaks",
]

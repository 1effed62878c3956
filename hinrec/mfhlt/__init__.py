"""Matrix factorisation through heterogeneous latent topics (Xin, Lin, Wei and Huang, 2015)."""

from hinrec.mfhlt.fitting import PRESETS, find_features, fit
from hinrec.mfhlt.model import Mfhlt
from hinrec.mfhlt.sites import find_sites
from hinrec.mfhlt.training import Iteration

__all__ = ["PRESETS", "Iteration", "Mfhlt", "find_features", "find_sites", "fit"]

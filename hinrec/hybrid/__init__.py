"""The weighted hybrid of low-dimensional recommenders (WHyLDR), and its learned successor."""

from hinrec.hybrid import migration
from hinrec.hybrid.config import HybridConfig
from hinrec.hybrid.fitting import fit

__all__ = ["HybridConfig", "fit", "migration"]

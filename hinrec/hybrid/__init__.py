"""The weighted hybrid of low-dimensional recommenders (WHyLDR), and its learned successor."""

from hinrec.hybrid.fitting import fit
from hinrec.hybrid.model import Hybrid

__all__ = ["Hybrid", "fit"]

"""The baselines that lists are compared with. Each is a `Scorer` with a search space."""

from hinrec.baselines.base import Baseline, PopularityBaseline, Range
from hinrec.baselines.bpr import BprBaseline
from hinrec.baselines.ease import EaseBaseline
from hinrec.baselines.factorisation import CmfBaseline, IalsBaseline
from hinrec.baselines.lightgcn import LightGcnBaseline
from hinrec.baselines.neighbourhood import ItemKnnBaseline, Rp3BetaBaseline, UserKnnBaseline

__all__ = ["BASELINES", "Baseline", "Range"]

BASELINES: dict[str, type[Baseline]] = {
    kind.title: kind
    for kind in (
        PopularityBaseline,
        ItemKnnBaseline,
        UserKnnBaseline,
        Rp3BetaBaseline,
        EaseBaseline,
        IalsBaseline,
        BprBaseline,
        CmfBaseline,
        LightGcnBaseline,
    )
}

"""iALS on the target alone, and on the target together with the other relations."""

from dataclasses import replace
from typing import Self

import numpy as np

from hinrec.baselines.base import Baseline, Range
from hinrec.model.queries import Queries
from hinrec.model.scorer import learned
from hinrec.model.training import Training
from hinrec.scorers.component import Search
from hinrec.scorers.config import FactorisationConfig
from hinrec.scorers.linear.factorisation import Ials


class IalsBaseline(Baseline):
    """Implicit alternating least squares (Hu, Koren and Volinsky, 2008).

    It is the hybrid's own component, run to convergence. Its fields are a `FactorisationConfig`'s.
    """

    factors: int = 256
    confidence: float = 10.0
    penalty: float = 0.7
    sweeps: int = 8
    fitted: Ials = learned()

    title = "iALS"
    space = frozendict(
        factors=Range(32, 512), confidence=Range(1.0, 50.0), penalty=Range(0.2, 1.2, False)
    )

    def fit(self, training: Training) -> Self:
        config = FactorisationConfig.of({**self.settings, "sweeps": self.sweeps})
        return replace(self, fitted=replace(self._unfitted(training), config=config).fit(training))

    def personal_scores(self, queries: Queries) -> np.ndarray:
        return self.fitted.score(queries)

    def _unfitted(self, training: Training) -> Ials:
        return Ials()


class CmfBaseline(IalsBaseline):
    """Collective matrix factorisation (Singh and Gordon, 2008), with the loss of iALS.

    Every relation of the sources or of the targets shares their factors.
    """

    side_weight: float = 0.2

    title = "CMF"
    space = IalsBaseline.space | {"side_weight": Range(0.05, 1.0)}

    def _unfitted(self, training: Training) -> Ials:
        return next(iter(Ials.variants(Search(training))))

"""`Baseline`: a scorer with a search space for its settings."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from hinrec.model.queries import Queries
from hinrec.model.scorer import Scorer, learned
from hinrec.model.training import Training

TIE_BREAK = 1e-15
"""Times a target's popularity, too small to reorder any scores but those that are zero."""


@dataclass(frozen=True)
class Range:
    """The values that tuning tries. Integer bounds make an integer setting."""

    low: float
    high: float
    log: bool = True


class Baseline(Scorer):
    """A textbook recommender. Where it has nothing to go on, it ranks by popularity."""

    title: ClassVar[str]
    space: ClassVar[Mapping[str, Range]] = {}
    """The fields to tune. Their defaults are the first setting tried."""

    @property
    def name(self) -> str:
        return self.title

    @property
    def settings(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in self.space}

    @abstractmethod
    def personal_scores(self, queries: Queries) -> np.ndarray:
        """As `score`, with zeros where the model knows nothing."""

    def score(self, queries: Queries) -> np.ndarray:
        ties = (TIE_BREAK * queries.training.popularity).astype(np.float32)
        return self.personal_scores(queries) + ties

    def summary(self) -> pd.DataFrame:
        return pd.DataFrame(self.settings.items(), columns=["setting", "value"])


class EmbeddingBaseline(Baseline):
    """Scores a pair by the dot product of its source's and its target's rows of factors."""

    sources: np.ndarray = learned()
    targets: np.ndarray = learned()


class PopularityBaseline(Baseline):
    """Each target's number of training pairs."""

    title = "popularity"

    def fit(self, training: Training) -> Self:
        return self

    def personal_scores(self, queries: Queries) -> np.ndarray:
        return np.tile(queries.training.popularity.astype(np.float32), (len(queries), 1))

"""`Recommender`: the smallest way to put a model of your own into a comparison."""

from abc import ABC, abstractmethod
from copy import deepcopy
from dataclasses import replace
from typing import Self

import numpy as np

from hinrec.errors import RequestError
from hinrec.model.queries import Queries
from hinrec.model.scorer import Scorer
from hinrec.model.training import Training


class Recommender(ABC):
    """Write `fit` and `score`. Each fold fits a fresh copy of the object that you pass.

    It may hold anything, such as another library's model, but scores only the sources that it was
    fitted on. To be saved, served or blended, write a `Scorer`.
    """

    @property
    def name(self) -> str:
        """What tables and plots call it."""
        return type(self).__name__

    @abstractmethod
    def fit(self, training: Training) -> None: ...

    @abstractmethod
    def score(self, sources: np.ndarray) -> np.ndarray:
        """These rows of `training.pairs` × all its columns: scores, or predicted ratings."""


class RecommenderScorer(Scorer):
    """A `Recommender` behind the `Scorer` interface."""

    recommender: Recommender

    @property
    def name(self) -> str:
        return self.recommender.name

    def fit(self, training: Training) -> Self:
        fitted = deepcopy(self.recommender)
        fitted.fit(training)
        return replace(self, recommender=fitted)

    def score(self, queries: Queries) -> np.ndarray:
        if (queries.sources < 0).any():
            raise RequestError(f"{self.name} cannot score a new source. Write a hinrec.Scorer.")
        return self.recommender.score(queries.sources)

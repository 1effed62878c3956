"""`Recommender`: the one small class that puts a model of your own into a comparison."""

import inspect
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from importlib.util import module_from_spec, spec_from_file_location
from os import PathLike
from pathlib import Path
from types import ModuleType

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from hinrec.errors import RequestError
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.graph.projection import pairs
from hinrec.model.base import Model


@dataclass(frozen=True, eq=False)
class Training:
    """What a model may learn from in one fold. Nothing that was held out is in it."""

    network: Network
    target: Metapath
    seed: int

    @property
    def pairs(self) -> csr_array:
        """Sources × targets, with a one for each pair."""
        return pairs(self.network, self.target).copy()

    @property
    def ratings(self) -> csr_array:
        """Sources × targets, with a stored entry for each rating, even a rating of zero."""
        edges = self.network[self.target.hops[0]]
        if len(self.target) > 1 or edges.rating is None:
            raise RequestError(f"{self.target} has no ratings. Learn from `pairs` instead.")
        return edges.keep(np.isfinite(edges.rating)).valued("rating")


class Recommender(ABC):
    """Write `fit` and `score`. Each fold fits a fresh copy of the object that you pass."""

    @property
    def name(self) -> str:
        """What tables and plots call it."""
        return type(self).__name__

    @abstractmethod
    def fit(self, training: Training) -> None: ...

    @abstractmethod
    def score(self, sources: np.ndarray) -> np.ndarray:
        """These rows of `training.pairs` × all its columns: scores, or predicted ratings."""


type Models = Iterable[Recommender | str | PathLike[str]] | Mapping[str, Recommender]
"""Objects, alone or by name, or Python files whose every `Recommender` class takes part."""


@dataclass(frozen=True, eq=False)
class Entrant:
    """A user's model under the name it has in one comparison."""

    name: str
    recommender: Recommender
    role = "yours"

    def fit(self, network: Network, target: Metapath, seed: int) -> Model:
        fitted = deepcopy(self.recommender)
        fitted.fit(Training(network, target, seed))
        return _Fitted(network, target, self.name, fitted)


def entrants(models: Models) -> list[Entrant]:
    if isinstance(models, Mapping):
        found = [Entrant(name, _checked(model)) for name, model in models.items()]
    else:
        each = [models] if isinstance(models, Recommender | str | PathLike | type) else models
        found = [Entrant(model.name, model) for given in each for model in _recommenders(given)]
    if len({entrant.name for entrant in found}) < len(found):
        raise RequestError("Two of your models have the same name. Give each its own `name`.")
    return found


def check_names(runs: pd.DataFrame) -> None:
    """Refuse to mix the figures of a user's model with those of a built-in one."""
    roles = runs.groupby("model")["role"].nunique()
    if roles.max() > 1:
        raise RequestError(
            f"A built-in model is called {roles.idxmax()!r}. Give yours another name."
        )


def _recommenders(given: object) -> list[Recommender]:
    if not isinstance(given, str | PathLike):
        return [_checked(given)]
    path = Path(given)
    if path.suffix != ".py" or not path.is_file():
        raise RequestError(f"{path} is not a Python file. Give the file that holds your model.")
    try:
        module = _imported(path)
        classes = [each for each in vars(module).values() if inspect.isclass(each)]
        own = [c for c in classes if issubclass(c, Recommender) and c.__module__ == module.__name__]
        found = [kind() for kind in own if not inspect.isabstract(kind)]
    except (ImportError, SyntaxError, TypeError) as error:
        raise RequestError(f"Cannot make a model from {path}: {error}") from error
    if not found:
        raise RequestError(f"{path} defines no hinrec.Recommender with both `fit` and `score`.")
    return found


def _imported(path: Path) -> ModuleType:
    """The file as a module that can import its neighbours, and takes no other module's place."""
    spec = spec_from_file_location(f"hinrec_own_{path.stem}", path)
    assert spec and spec.loader
    sys.path.append(str(path.resolve().parent))
    module = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _checked(model: object) -> Recommender:
    if not isinstance(model, Recommender):
        raise RequestError(f"{model!r} is not an object of a hinrec.Recommender class.")
    return model


@dataclass(frozen=True, eq=False, repr=False)
class _Fitted(Model):
    name: str
    recommender: Recommender

    def score(self, sources: np.ndarray) -> np.ndarray:
        scores = np.asarray(self.recommender.score(sources))
        if scores.shape != (wanted := (len(sources), len(self.targets))):
            raise RequestError(
                f"{self.name}.score must return a dense array with a row per source and a column "
                f"per {self.target.end}: shape {wanted}, not {scores.shape}."
            )
        return scores

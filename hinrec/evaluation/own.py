"""Users' own models as entrants of a comparison."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from os import PathLike

from hinrec.errors import RequestError
from hinrec.evaluation.engine import Entrant
from hinrec.evaluation.protocol import Holdout
from hinrec.model.base import Model
from hinrec.model.code import classes_in
from hinrec.model.recommender import Recommender, RecommenderScorer
from hinrec.model.scorer import Scorer
from hinrec.model.training import Training

type Given = Scorer | Recommender | str | PathLike[str]
type Models = Given | Iterable[Given] | Mapping[str, Scorer | Recommender]
"""Objects, alone or by name, or Python files whose every model class takes part."""


@dataclass(frozen=True, eq=False)
class Yours(Entrant):
    title: str
    scorer: Scorer

    role, user_code = "yours", True

    @property
    def name(self) -> str:
        return self.title

    def fit(self, holdout: Holdout) -> Model:
        training = Training(holdout.split.train, holdout.target, holdout.seed)
        if not isinstance(fitted := self.scorer.fit(training), Scorer):
            raise RequestError(f"{self.name}.fit must return the fitted scorer.")
        return Model(training, fitted)


def entrants(models: Models) -> list[Entrant]:
    if isinstance(models, Mapping):
        named = [(str(name), _scorer(model)) for name, model in models.items()]
    else:
        each = models if isinstance(models, Iterable) and not isinstance(models, str) else [models]
        named = [(scorer.name, scorer) for given in each for scorer in _scorers(given)]
    if len(dict(named)) < len(named):
        raise RequestError("Two of your models have the same name. Give each its own `name`.")
    return [Yours(name, scorer) for name, scorer in named]


def _scorers(given: object) -> list[Scorer]:
    if not isinstance(given, str | PathLike):
        return [_scorer(given)]
    if not (kinds := classes_in(given, Scorer, Recommender)):
        raise RequestError(
            f"{given} defines no hinrec.Recommender or hinrec.Scorer with both `fit` and `score`."
        )
    try:
        return [_scorer(kind()) for kind in kinds]
    except TypeError as error:
        raise RequestError(f"Cannot make a model from {given}: {error}") from error


def _scorer(model: object) -> Scorer:
    if not isinstance(model, Scorer | Recommender):
        raise RequestError(
            f"`models`: {model!r:.60} is not an object of a hinrec.Scorer or Recommender class."
        )
    return model if isinstance(model, Scorer) else RecommenderScorer(model)

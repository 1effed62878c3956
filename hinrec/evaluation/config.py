"""The settings of an evaluation or a comparison, which a TOML file can state."""

from collections.abc import Iterable
from typing import Annotated, Literal

from annotated_types import Ge, Interval, Len
from pydantic import BeforeValidator

from hinrec.graph.metapath import Metapath
from hinrec.model.config import Config


def _several(values: object) -> tuple:
    """One value or many, each once, with metapaths as text."""
    many = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    plain = [str(each) if isinstance(each, Metapath) else each for each in many if each is not None]
    return tuple(each for place, each in enumerate(plain) if each not in plain[:place])


type Several[T] = Annotated[tuple[T, ...], BeforeValidator(_several)]
type Cutoffs = Annotated[
    tuple[Annotated[int, Interval(ge=1, le=1000)], ...], Len(1, 20), BeforeValidator(_several)
]


class Evaluation(Config):
    cutoffs: Cutoffs = (10,)
    """The list lengths to measure at. Ten is what most papers report."""
    min_rating: float | None = None
    """Only held-out pairs rated at least this are relevant. By default all are, as in papers."""


class Splitting(Config):
    """How pairs are held out. What is left open takes the default of the paper being repeated."""

    split: str | None = None
    """folds, random, per-user, last, time, cold-users or cold-items."""
    folds: Annotated[int, Interval(ge=2, le=100)] | None = None
    train: Several[Annotated[float, Interval(gt=0, lt=1)]] = ()
    """The share to train on."""
    repeats: Annotated[int, Interval(ge=1, le=100)] | None = None
    """How often to split, each time with another seed. Default: 5 for random splits, else once."""
    core: Annotated[int, Ge(0)] = 0
    """First keep only the k-core: sources and targets with at least this many pairs."""
    seed: Annotated[int, Ge(0)] = 0


class ListComparison(Splitting):
    """The settings of `compare_hybrid`."""

    studies: Several[str] = ("main", "paper")
    """Any of main, paper, relations and metapaths, or `all`."""
    n: Cutoffs = (10,)
    """The list lengths to measure at. Models are tuned and ordered by NDCG at the first."""
    min_rating: float | None = None
    """Only held-out pairs rated at least this are relevant. By default all are, as in papers."""
    negatives: Annotated[int, Interval(ge=1, le=10_000)] | None = None
    """Rank each source's held-out targets among this many sampled ones, in place of all."""
    baselines: Several[str] | None = None
    """Which to run beside popularity. Default: all that need no extra."""
    trials: Annotated[int, Interval(ge=1, le=1000)] = 15
    """The tuning budget: how many settings each baseline tries on validation, in each run."""
    paths: Several[str] = ()
    """Metapaths or Cypher queries to make components from. Default: from the schema."""
    thresholds: Several[Annotated[float, Interval(ge=0, le=1)]] = (0.1, 0.2)
    """The relative gains at which the paper's hybrid is pruned. These are the paper's."""


class RatingComparison(Splitting):
    """The settings of `compare_mfhlt`."""

    studies: Several[str] = ("main",)
    """Any of main, activity, popularity, relations, sites, features, topics, gamma, convergence,
    interpretation and reasons, or `all` that the graph allows."""
    baselines: Several[str] | None = None
    """Which to run. Default: all."""
    features: Several[str] | None = None
    """Like `sites`, what the models may learn from, as in `fit_mfhlt`."""
    sites: Several[str] | None = None
    preset: Literal["tuned", "paper"] = "tuned"
    """The variant of the paper's model that the paper's studies vary."""
    name_users: bool = False
    """Show users' names in the report. It uses pseudonyms otherwise, as reports get passed on."""

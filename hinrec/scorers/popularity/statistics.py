"""Statistics of a target that help the ranker: its degrees, its ratings and its sources."""

from abc import abstractmethod
from collections.abc import Collection, Iterable
from typing import Self

import numpy as np

from hinrec.graph.schema import Relation
from hinrec.model.queries import Queries
from hinrec.scorers import encodings
from hinrec.scorers.citations import Citation, Pair
from hinrec.scorers.component import Search
from hinrec.scorers.config import StatisticConfig
from hinrec.scorers.popularity.plain import NonPersonal


class Statistic(NonPersonal):
    config: StatisticConfig = StatisticConfig()

    retrieves = False

    @abstractmethod
    def values(self) -> np.ndarray:
        """A number of no less than 0 for each target."""

    @classmethod
    def variants(cls, search: Search) -> Iterable[Self]:
        return [cls((search.training.target.reversed,), search.config.statistics)]

    def restricted(self, useful: Collection[Relation]) -> Self | None:
        return self if self.reads_only(useful) else None

    def weights(self) -> np.ndarray:
        return self.values()[:, None]

    def damped_mean(self, deviations: np.ndarray) -> np.ndarray:
        """e to the mean of each target's edges' deviations."""
        training = self.training
        sums = np.bincount(training.history.indices, deviations, training.shape[1])
        return np.exp(sums / (training.popularity + self.config.damping))

    def of_its_sources(self, pair: Pair, what: str) -> Citation:
        anyone = self.training.popularity[pair.target]
        return f"Those who have it {what}" if anyone else "Nobody has it yet", ()


class Degree(Statistic):
    """The total weight of a target's edges in one of its other relations."""

    kind = "degree"

    @classmethod
    def variants(cls, search: Search) -> Iterable[Self]:
        return [cls((step,)) for step in search.training.target_sides]

    def values(self) -> np.ndarray:
        return abs(self.training.network[self.paths[0].hops[0]].valued("weight")).sum(axis=1)

    def cite(self, pair: Pair) -> Citation:
        relation = self.paths[0].hops[0].relation
        return f"Its {relation.type} edges come to {self.values()[pair.target]:,.0f}", ()


class MeanRating(Statistic):
    """How highly a target's sources rate or weight it, beside their other targets."""

    kind = "mean-rating"

    @classmethod
    def variants(cls, search: Search) -> Iterable[Self]:
        target = search.training.target
        valued = search.training.network[target.hops[0]].values.keys() & {"rating", "weight"}
        return super().variants(search) if valued and len(target) == 1 else ()

    def values(self) -> np.ndarray:
        scores = encodings.standard_scores(Queries.everyone(self.training), self.training.target)
        return self.damped_mean(np.zeros(self.training.history.nnz) if scores is None else scores)

    def cite(self, pair: Pair) -> Citation:
        side = "above" if self.values()[pair.target] > 1 else "no higher than"
        return self.of_its_sources(pair, f"put it {side} their usual")


class MeanUserActivity(Statistic):
    """How active a target's sources are. It tells a niche choice from a mainstream one."""

    kind = "mean-user-activity"

    def values(self) -> np.ndarray:
        activity = np.log(np.repeat(self.training.activity, self.training.activity))
        return self.damped_mean(activity - activity.sum() / max(len(activity), 1))

    def cite(self, pair: Pair) -> Citation:
        side = "more" if self.values()[pair.target] > 1 else "no more"
        return self.of_its_sources(pair, f"are {side} active than is usual")

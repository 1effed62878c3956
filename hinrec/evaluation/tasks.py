"""The two tasks that models are compared on: ranking, and rating prediction."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from hinrec.errors import RequestError
from hinrec.evaluation import measures
from hinrec.evaluation.engine import Response, Task
from hinrec.evaluation.experiment import timed
from hinrec.evaluation.protocol import Holdout
from hinrec.graph.projection import pairs
from hinrec.linalg.ranking import top
from hinrec.mfhlt import ratings_of
from hinrec.model.base import Model
from hinrec.model.events import Profile, with_new_nodes
from hinrec.model.queries import Queries

SPARSE_SHARE = 0.2
"""The MFHLT paper reports the fifth of users with the fewest ratings apart."""

_LIST_METRICS = {
    "ndcg": "NDCG",
    "recall": "recall",
    "precision": "precision",
    "f1": "F1",
    "hit_rate": "hit rate",
    "mrr": "MRR",
    "map": "MAP",
}


@dataclass(frozen=True, eq=False)
class ListTest:
    """The held-out pairs of one fold, and the targets that each source's list is chosen among."""

    pairs: pd.DataFrame
    sources: np.ndarray
    """Those that get a list: the tested sources that the graph has."""
    beyond_accuracy: measures.BeyondAccuracy
    allowed: np.ndarray | None
    """Marks the cold targets, when only those are ranked."""
    sampled: csr_array | None
    """Marks each source's held-out targets and its sampled negatives."""

    @classmethod
    def of(cls, holdout: Holdout, negatives: int | None) -> ListTest:
        history = pairs(holdout.split.train, holdout.target)
        held = _with_counts(holdout, history)
        sources = np.unique(held["source"][held["source"] < history.shape[0]])
        allowed = None
        if holdout.kind == "cold-items":
            allowed = np.isin(np.arange(history.shape[1]), held["target"])
        sampled = _sample(held, history, allowed, negatives, holdout.seed) if negatives else None
        return cls(held, sources, measures.BeyondAccuracy(history), allowed, sampled)

    def lists(self, model: Model, n: int) -> np.ndarray:
        if self.sampled is None:
            return model.rank(self.sources, n, self.allowed)[0]
        return self._top_sampled(
            self.sources, lambda rows, targets: predicted(model, self.sources[rows], targets), n
        )

    def top(self, scores: np.ndarray, queries: Queries, n: int) -> np.ndarray:
        """The lists of some sources, from their scores for all targets."""
        if self.sampled is None:
            return top(scores, n, queries.seen, self.allowed)[0]
        return self._top_sampled(queries.sources, lambda rows, targets: scores[rows, targets], n)

    def _top_sampled(
        self, sources: np.ndarray, score: Callable[[np.ndarray, np.ndarray], np.ndarray], n: int
    ) -> np.ndarray:
        """The best `n` of each source's sampled targets, by `score(rows of sources, targets)`."""
        assert self.sampled is not None
        own = self.sampled[sources]
        rows, targets = own.tocoo().coords
        order = np.lexsort((targets, -score(rows, targets), rows))
        places = np.arange(own.nnz) - own.indptr[rows]
        lists = np.full((len(sources), n), -1)
        lists[rows[places < n], places[places < n]] = targets[order][places < n]
        return lists


@dataclass(frozen=True)
class Ranking(Task):
    """Top-n lists. Every source with a relevant held-out pair counts, even with an empty list."""

    cutoffs: tuple[int, ...] = (10,)
    min_rating: float | None = None
    negatives: int | None = None

    column, best, unit = "rank", "max", "pairs"

    @property
    def headline(self) -> list[str]:
        return [self.label(name, k) for k in self.cutoffs for name in ("ndcg", "recall")]

    def label(self, metric: str, cutoff: int) -> str:
        return f"{'sampled ' * bool(self.negatives)}{_LIST_METRICS[metric]}@{cutoff}"

    def test(self, holdout: Holdout) -> ListTest:
        return holdout.shared(ListTest.of, self.negatives)

    def held_out(self, holdout: Holdout) -> pd.DataFrame:
        every = self.test(holdout).pairs
        return every if self.min_rating is None else measures.liked(every, self.min_rating)

    def ask(self, holdout: Holdout, model: Model, name: str) -> tuple[Response, float]:
        lists, seconds = timed(self.test(holdout).lists, model, max(self.cutoffs))
        return self.response(holdout, lists), seconds

    def response(self, holdout: Holdout, lists: np.ndarray) -> Response:
        test, n = self.test(holdout), self.cutoffs[0]
        ranked = test.pairs.assign(rank=measures.ranks(test.pairs, test.sources, lists))
        beyond, figures = test.beyond_accuracy(lists[:, :n]), {}
        if self.min_rating is not None:
            every = measures.list_accuracy(ranked, [("ndcg", n)]).to_numpy().mean()
            figures[f"{self.label('ndcg', n)}, all pairs"] = every
        figures |= {
            "coverage %": 100 * beyond["coverage"],
            "novelty bits": beyond["novelty"],
            "diversity": beyond["diversity"],
            "popularity bias": beyond["popularity_bias"],
        }
        return ranked["rank"][self.held_out(holdout).index].to_numpy(), figures

    def objective(self, holdout: Holdout, model: Model) -> float:
        """The first headline metric, which tuning maximises."""
        test, held, n = self.test(holdout), self.held_out(holdout), self.cutoffs[0]
        ranked = held.assign(rank=measures.ranks(held, test.sources, test.lists(model, n)))
        return float(measures.list_accuracy(ranked, [("ndcg", n)]).to_numpy().mean())

    def measure(self, pairs: pd.DataFrame, every: bool) -> tuple[dict[str, float], pd.DataFrame]:
        names = list(_LIST_METRICS)[: None if every else 2]
        wanted = [(name, k) for k in self.cutoffs for name in names]
        each = measures.list_accuracy(pairs, wanted)
        each.columns = [self.label(*key) for key in wanted]
        return each.mean().to_dict(), each / len(each)


@dataclass(frozen=True, eq=False)
class RatingTest:
    """The held-out pairs of one fold that have a rating."""

    holdout: Holdout
    """If some ids are unknown to the graph, its network has a last node that stands for them."""
    sources: np.ndarray
    targets: np.ndarray
    pairs: pd.DataFrame
    """As `Task.held_out`, and whether the source is among the `sparse` ones."""

    @classmethod
    def of(cls, holdout: Holdout) -> RatingTest:
        target, train = holdout.target, holdout.split.train
        held = _with_counts(holdout, ratings_of(train, target))
        held = held.dropna(subset="rating", ignore_index=True)
        if held.empty:
            raise RequestError("No held-out pair has a rating. Choose another split.")
        ends = []
        for label, end in (target.start, "source"), (target.end, "target"):
            size = len(holdout.split.train.nodes[label])
            if held[end].max() >= size == len(train.nodes[label]):
                train = with_new_nodes(train, label, [Profile("\0unknown")])
            ends.append(np.minimum(held[end].to_numpy(), size))
        users = held.groupby("source")["activity"].first()
        fewest = users.nsmallest(int(np.ceil(SPARSE_SHARE * len(users)))).index
        held["sparse"] = held["source"].isin(fewest)
        return cls(holdout.trained_on(train), ends[0], ends[1], held)


@dataclass(frozen=True)
class RatingPrediction(Task):
    column, best, unit = "prediction", "min", "ratings"

    @property
    def headline(self) -> list[str]:
        return ["RMSE", "MAE"]

    def held_out(self, holdout: Holdout) -> pd.DataFrame:
        return holdout.shared(RatingTest.of).pairs

    def training(self, holdout: Holdout) -> Holdout:
        return holdout.shared(RatingTest.of).holdout

    def ask(self, holdout: Holdout, model: Model, name: str) -> tuple[Response, float]:
        test = holdout.shared(RatingTest.of)
        predictions, seconds = timed(predicted, model, test.sources, test.targets)
        if missing := np.count_nonzero(~np.isfinite(predictions)):
            raise RequestError(
                f"{name} gave no number for {missing:,} held-out pairs. A model must answer "
                "every pair, also for nodes that have no training ratings."
            )
        return (predictions, {}), seconds

    def measure(self, pairs: pd.DataFrame, every: bool) -> tuple[dict[str, float], pd.DataFrame]:
        """The shares of RMSE are those of its square."""
        errors = (pairs["prediction"].astype(float) - pairs["rating"]).abs()
        shares = pd.DataFrame({"RMSE": errors**2, "MAE": errors}).groupby(pairs["source"]).sum()
        means = {name.upper(): value for name, value in measures.rating_errors(pairs).items()}
        return means, shares / len(pairs)


def predicted(model: Model, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The model's prediction for each pair of positions."""
    distinct, rows = np.unique(sources, return_inverse=True)
    return model.scorer.predict(Queries(model.training, distinct), rows, targets)["prediction"]


def _with_counts(holdout: Holdout, history: csr_array) -> pd.DataFrame:
    """The held-out pairs, with their source's `activity` and their target's `popularity`."""
    split, (height, width) = holdout.split, history.shape
    activity = np.append(np.diff(history.indptr), 0)
    popularity = np.bincount(history.indices, minlength=width + 1)
    return pd.DataFrame(
        {
            "source": split.sources,
            "target": split.targets,
            "rating": np.nan if split.ratings is None else split.ratings,
            "activity": activity[np.minimum(split.sources, height)],
            "popularity": popularity[np.minimum(split.targets, width)],
        }
    )


def _sample(
    held: pd.DataFrame, history: csr_array, allowed: np.ndarray | None, count: int, seed: int
) -> csr_array:
    """Mark each source's held-out targets, and `count` uniformly drawn ones that it never had."""
    random, (height, width) = np.random.default_rng(seed), history.shape
    pool = np.arange(width) if allowed is None else np.flatnonzero(allowed)
    rows, columns = [], []
    for source, own in held[held["source"] < height].groupby("source")["target"]:
        had = history.indices[history.indptr[source] : history.indptr[source + 1]]
        taken = np.concatenate([had, own])
        drawn = random.choice(pool, min(count + len(taken), len(pool)), replace=False)
        columns.append(np.concatenate([own[own < width], drawn[~np.isin(drawn, taken)][:count]]))
        rows.append(np.full(len(columns[-1]), source))
    ends = np.concatenate(rows), np.concatenate(columns)
    return csr_array((np.ones(len(ends[0]), bool), ends), shape=history.shape)

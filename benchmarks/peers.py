"""The libraries that hinrec is measured against, each wrapped as a `Scorer`."""

from contextlib import redirect_stdout
from dataclasses import replace
from io import StringIO
from itertools import product
from typing import Any, Self

import irspack
import myfm
import numpy as np
from scipy.sparse import csr_array, csr_matrix, diags_array, eye_array, hstack

from benchmarks.holdout import Splitter, ndcg
from hinrec import compute
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.model import splits
from hinrec.model.base import Model
from hinrec.model.queries import Queries
from hinrec.model.scorer import Scorer, learned
from hinrec.model.training import Training

GRIDS: dict[str, tuple[type, dict[str, list[Any]]]] = {
    "popularity": (irspack.TopPopRecommender, {}),
    "item kNN": (
        irspack.CosineKNNRecommender,
        {"top_k": [50, 200, 800], "shrinkage": [0, 20, 200], "normalize": [True]},
    ),
    "user kNN": (irspack.CosineUserKNNRecommender, {"top_k": [50, 200, 800], "shrinkage": [0, 20]}),
    "RP3beta": (irspack.RP3betaRecommender, {"top_k": [100, 500], "beta": [0.0, 0.2, 0.4, 0.6]}),
    "EASE": (irspack.DenseSLIMRecommender, {"reg": [30, 100, 300, 1000]}),
    "iALS": (
        irspack.IALSRecommender,
        {
            "n_components": [64, 384],
            "alpha0": [0.03, 0.1, 0.3],
            "reg": [0.001, 0.003, 0.01, 0.03, 0.1],
            "train_epochs": [10],
        },
    ),
}
MOST_ITEMS_FOR_EASE = 7500
"""It gets the most popular, as each point of its grid inverts an items × items matrix."""
RECENT_SHARES = (0.01, 0.03, 0.1, 0.3, 1.0)


class Irspack(Scorer):
    """One of irspack's recommenders. It sees the target relation only.

    It has nothing to say of users with no history, so they get the popular items.
    """

    kind: str
    settings: dict[str, Any]
    fitted: Any = learned()
    items: np.ndarray | slice = learned()
    """Those that it was fitted on."""

    def fit(self, training: Training) -> Self:
        pairs, kind = csr_matrix(training.pairs, dtype=np.float64), self.kind
        items: np.ndarray | slice = slice(None)
        if kind == "EASE":
            items = np.sort(np.argsort(-pairs.getnnz(axis=0), kind="stable")[:MOST_ITEMS_FOR_EASE])
        threads = (
            {} if kind in ("popularity", "EASE") else {"n_threads": compute.resources().threads}
        )
        with redirect_stdout(StringIO()):  # its progress bars
            fitted = GRIDS[kind][0](pairs[:, items], **self.settings, **threads).learn()
        return replace(self, fitted=fitted, items=items)

    def score(self, queries: Queries) -> np.ndarray:
        training, sources = queries.training, queries.sources
        scores = np.full((len(sources), training.shape[1]), -np.inf, np.float32)
        scores[:, self.items] = self.fitted.get_score(sources)
        return np.where(training.activity[sources, None], scores, training.popularity)


def fitted(scorer: Scorer, network: Network, target: Metapath) -> Model:
    training = Training(network, target)
    return Model(training, scorer.fit(training))


def fit_irspack(name: str, network: Network, target: Metapath, settings: dict[str, Any]) -> Model:
    return fitted(Irspack(name, settings), network, target)


def tune_irspack(
    name: str,
    network: Network,
    target: Metapath,
    whole_grid: bool = True,
    splitter: Splitter = splits.at_random,
) -> Model:
    """Choose settings by NDCG@10 on a part of the training pairs, then fit on all of them.

    Without `whole_grid`, iALS tries 384 factors only at the three points that did best with 64.
    """
    split = splitter(network, target)
    grid = GRIDS[name][1]

    def scored(points: list[dict[str, Any]]) -> list[tuple[float, dict[str, Any]]]:
        scores = [(ndcg(fit_irspack(name, split.train, target, at), split), at) for at in points]
        return sorted(scores, key=lambda pair: -pair[0])

    points = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    tried = scored([at for at in points if whole_grid or at.get("n_components") != 384])
    if name == "iALS" and not whole_grid:
        tried += scored([{**at, "n_components": 384} for _, at in tried[:3]])
    return fit_irspack(name, network, target, max(tried, key=lambda pair: pair[0])[1])


class RecentPopularity(Scorer):
    """How many of the latest `share` of the pairs each item has."""

    share: float
    counts: np.ndarray = learned()

    def fit(self, training: Training) -> Self:
        edges = training.network[training.target.hops[0]]
        latest = edges.time >= np.nanquantile(edges.time, 1 - self.share)
        return replace(self, counts=np.bincount(edges.targets, latest + 1e-6, training.shape[1]))

    def score(self, queries: Queries) -> np.ndarray:
        return np.tile(self.counts, (len(queries), 1))


def tune_recent(network: Network, target: Metapath, splitter: Splitter) -> Model:
    split = splitter(network, target)
    scorers = map(RecentPopularity, RECENT_SHARES)
    best = max(scorers, key=lambda each: ndcg(fitted(each, split.train, target), split))
    return fitted(best, network, target)


def myfm_predictions(
    network: Network, target: Metapath, sources: np.ndarray, targets: np.ndarray, other_sites: bool
) -> np.ndarray:
    """A Bayesian factorisation machine of rank 10, 200 Gibbs sweeps, on side relations and history.

    Each end of a pair is a block of its id and its neighbours along every hop. With `other_sites`
    those include what the user rated elsewhere.
    """
    hop = target.hops[0]
    rated = network[hop]
    sides, groups = [], []
    for label in (hop.start, hop.end):
        columns = [eye_array(len(network.nodes[label]), format="csr")]
        for each in network.schema.hops(label):
            if other_sites or network[each].rating is None or each.relation == hop.relation:
                columns.append(_unit_rows(network[each].matrix))
        sides.append(csr_matrix(hstack(columns)))
        groups += [block.shape[1] for block in columns]

    def blocks(rows: np.ndarray, columns: np.ndarray) -> list[myfm.RelationBlock]:
        return [myfm.RelationBlock(rows, sides[0]), myfm.RelationBlock(columns, sides[1])]

    machine = myfm.MyFMRegressor(rank=10, random_seed=0)
    training = blocks(rated.sources, rated.targets)
    machine.fit(
        None, rated.rating, X_rel=training, n_iter=200, n_kept_samples=190, group_shapes=groups
    )
    predictions = machine.predict(None, blocks(sources, targets))
    return predictions.clip(np.min(rated.rating), np.max(rated.rating))


def _unit_rows(matrix: csr_array) -> csr_array:
    return diags_array(1 / np.sqrt(np.maximum(matrix.sum(axis=1), 1))) @ matrix

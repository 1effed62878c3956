"""The tuned baselines against irspack's, and BPR against implicit's, on the same split.

python -m benchmarks.baselines CRAWL TARGET
"""

import argparse
from contextlib import redirect_stdout
from io import StringIO
from itertools import product
from typing import Any

import numpy as np
from implicit.cpu.bpr import BayesianPersonalizedRanking
from scipy.sparse import csr_matrix

import hinrec
from benchmarks.peers import GRIDS, MOST_ITEMS_FOR_EASE
from hinrec.linalg.ranking import top
from hinrec.model import metrics, splits

BPR_GRID = {
    "factors": [128],
    "learning_rate": [0.02, 0.05, 0.1],
    "regularization": [0.001, 0.01, 0.03],
    "iterations": [200],
}


class Peer(hinrec.Recommender):
    """The best point of a grid by NDCG@10 on a fifth of the training pairs, fitted on them all."""

    def __init__(self, kind: str) -> None:
        self.kind = kind

    def fit(self, training: hinrec.Training) -> None:
        grid = BPR_GRID if self.kind == "BPR" else GRIDS[self.kind][1]
        split = splits.at_random(training.network, training.target, seed=training.seed)
        pairs = hinrec.Training(split.train, training.target).pairs
        sources, truth = metrics.relevant(split.sources, split.targets, pairs.shape[1])

        def ndcg(settings: dict[str, Any]) -> float:
            self._learn(csr_matrix(pairs), settings)
            lists, _ = top(self.score(sources), 10, pairs[sources])
            return float(metrics.ndcg(metrics.hits(lists, truth), truth, 10).mean())

        points = (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))
        self._learn(csr_matrix(training.pairs), max(points, key=ndcg))

    def score(self, sources: np.ndarray) -> np.ndarray:
        if self.kind == "BPR":
            return self.fitted.user_factors[sources] @ self.fitted.item_factors.T
        scores = np.full((len(sources), self.width), -np.inf, np.float32)
        scores[:, self.items] = self.fitted.get_score(sources)
        return scores

    def _learn(self, pairs: csr_matrix, settings: dict[str, Any]) -> None:
        if self.kind == "BPR":
            self.fitted = BayesianPersonalizedRanking(**settings, random_state=0, num_threads=1)
            self.fitted.fit(pairs, show_progress=False)
            return
        self.width = pairs.shape[1]
        most = MOST_ITEMS_FOR_EASE if self.kind == "EASE" else self.width
        self.items = np.sort(np.argsort(-pairs.getnnz(axis=0), kind="stable")[:most])
        with redirect_stdout(StringIO()):  # its progress bars
            self.fitted = GRIDS[self.kind][0](
                pairs[:, self.items].astype(float), **settings
            ).learn()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crawl")
    parser.add_argument("target")
    given, kinds = parser.parse_args(), [*GRIDS, "BPR"]
    peers = {f"peer {kind}": Peer(kind) for kind in kinds}
    options: dict[str, Any] = {"studies": "main", "train": 0.8, "repeats": 1}
    comparison = hinrec.compare_hybrid(given.crawl, given.target, models=peers, **options)
    ndcg = comparison.table.set_index("model")["NDCG@10"]
    for kind in kinds:
        ours, theirs = ndcg[kind], ndcg[f"peer {kind}"]
        print(f"{kind:12} {ours:.4f}, peer {theirs:.4f}: {ours / theirs - 1:+.1%}")
    print(ndcg.drop([*kinds, *peers]).to_string(), comparison.tables["time"].to_string(), sep="\n")


if __name__ == "__main__":
    main()

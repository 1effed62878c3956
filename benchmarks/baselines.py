"""The tuned baselines against irspack's, and BPR against implicit's, on the same split.

python -m benchmarks.baselines CRAWL TARGET
"""

import argparse
from dataclasses import replace
from itertools import product
from typing import Any, Self

import numpy as np
from implicit.cpu.bpr import BayesianPersonalizedRanking
from scipy.sparse import csr_matrix

import hinrec
from benchmarks import peers
from benchmarks.holdout import ndcg
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.model import splits

BPR_RATES = (0.02, 0.05, 0.1)
BPR_PENALTIES = (0.001, 0.01, 0.03)


class ImplicitBpr(hinrec.Scorer):
    rate: float
    penalty: float
    fitted: Any = hinrec.learned()

    def fit(self, training: hinrec.Training) -> Self:
        bpr = BayesianPersonalizedRanking(
            128, self.rate, self.penalty, iterations=200, num_threads=1, random_state=0
        )
        bpr.fit(csr_matrix(training.pairs), show_progress=False)
        return replace(self, fitted=bpr)

    def score(self, queries: hinrec.Queries) -> np.ndarray:
        return self.fitted.user_factors[queries.sources] @ self.fitted.item_factors.T


def tuned_peer(name: str, network: Network, target: Metapath) -> hinrec.Model:
    if name != "BPR":
        return peers.tune_irspack(name, network, target, whole_grid=False)
    split = splits.at_random(network, target)
    grid = [ImplicitBpr(*point) for point in product(BPR_RATES, BPR_PENALTIES)]
    best = max(grid, key=lambda each: ndcg(peers.fitted(each, split.train, target), split))
    return peers.fitted(best, network, target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crawl")
    parser.add_argument("target")
    given = parser.parse_args()
    options = {"studies": "main", "train": 0.8, "repeats": 1}
    comparison = hinrec.compare_hybrid(given.crawl, given.target, **options)
    print(comparison, comparison.tables["time"].to_string(), sep="\n", flush=True)
    ours = comparison.table.set_index("model")["NDCG@10"]
    split = hinrec.split(given.crawl, given.target, train=0.8)
    for name in [*peers.GRIDS, "BPR"]:
        scores = hinrec.evaluate(tuned_peer(name, split.network, split.target), split.test)
        theirs = scores.set_index("metric")["value"]["ndcg"]
        print(
            f"{name:12} {ours[name]:.4f}, peer {theirs:.4f}: {ours[name] / theirs - 1:+.1%}",
            flush=True,
        )


if __name__ == "__main__":
    main()

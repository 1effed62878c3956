"""Recommending items that nobody has yet, beside content kNN and factorisations with features.

python -m benchmarks.new_items CRAWL User-Business [--seed 0]

A random tenth of the items lose all their pairs, and the other items a fifth of theirs. The
baselines are tuned on a second tenth. NDCG@10 is of lists of the new items only. Recall@50 is of
hinrec's lists over all items.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Self

import numpy as np
from scipy.sparse import csr_array, eye_array, hstack
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

from benchmarks.holdout import fit_told, ndcg, read, recall
from benchmarks.peers import Irspack, fitted
from hinrec import Model, Queries, Scorer, Training, learned
from hinrec.baselines.factorisation import CmfBaseline
from hinrec.model import splits
from hinrec.model.splits import Split

NEW_SHARE = 0.1
OLD_PAIRS_SHARE = 0.2
IALS = {"n_components": 64, "alpha0": 0.1, "reg": 0.01, "train_epochs": 10}
"""The middle of the grid that `peers` searches."""


class ContentKnn(Scorer):
    """Sums the cosines between a new item and those of its `k` nearest that the user has."""

    k: int
    idf: bool
    cosines: csr_array = learned()

    def fit(self, training: Training) -> Self:
        rows, is_old = training.shared(features, self.idf), training.popularity > 0
        old, new = np.flatnonzero(is_old), np.flatnonzero(~is_old)
        cosines = (rows[new] @ rows[old].T).toarray()
        nearest = np.argpartition(-cosines, min(self.k, len(old) - 1), axis=1)[:, : self.k]
        values = np.take_along_axis(cosines, nearest, axis=1).ravel()
        pairs = old[nearest].ravel(), new.repeat(nearest.shape[1])
        return replace(self, cosines=csr_array((values, pairs), (len(is_old), len(is_old))))

    def score(self, queries: Queries) -> np.ndarray:
        return (queries.training.history[queries.sources] @ self.cosines).toarray()


class MappedFactors(Scorer):
    """irspack's iALS, with the items' factors predicted from their features by ridge regression."""

    penalty: float
    users: np.ndarray = learned()
    items: np.ndarray = learned()

    def fit(self, training: Training) -> Self:
        ials = training.once("iALS", lambda: Irspack("iALS", IALS).fit(training).fitted)
        rows, old = training.shared(features, True), training.popularity > 0
        ridge = Ridge(self.penalty, tol=1e-3).fit(rows[old], ials.get_item_embedding()[old])
        return replace(self, users=ials.get_user_embedding(), items=ridge.predict(rows))

    def score(self, queries: Queries) -> np.ndarray:
        return self.users[queries.sources] @ self.items.T


GRIDS: dict[str, Sequence[Scorer]] = {
    "content kNN": [ContentKnn(*at) for at in product((20, 100, 500), (False, True))],
    "iALS with mapped features": [MappedFactors(penalty) for penalty in (0.3, 3.0, 30.0)],
    "CMF": [CmfBaseline(factors=64, side_weight=weight) for weight in (0.2, 1.0)],
}


def features(training: Training, idf: bool) -> csr_array:
    """A unit row per item, in which each side relation, the text and each vector count equally."""
    label, count = training.target.end, training.shape[1]
    content = training.content(label)
    blocks = [csr_array(content.rows(part)) for part in content.parts]
    for step in training.target_sides:
        links = training.links(step)
        if step.end == label:  # so that two linked items have a feature in common
            links = links + eye_array(count)
        if links.nnz:
            weights = np.log((count + 1) / np.maximum(links.sum(axis=0), 1)) if idf else 1
            blocks.append(normalize(csr_array(links * weights)))
    if not blocks:
        raise SystemExit(f"{label} has no side relation, text or vector to describe new items.")
    return csr_array(normalize(hstack(blocks, format="csr", dtype=np.float32)))


def ndcg_among(model: Model, split: Split, items: np.ndarray) -> float:
    return ndcg(model, split, items[split.targets], allowed=items)


def tuned(grid: Sequence[Scorer], training: Training, split: Split, items: np.ndarray) -> Scorer:
    return max(grid, key=lambda at: ndcg_among(Model(training, at.fit(training)), split, items))


def report(crawl: Path, target: str, seed: int) -> None:
    network, path = read(crawl, target)
    hop, random = path.hops[0], np.random.default_rng(seed)
    count = len(network.nodes[path.end])
    part = random.permutation(count) // (NEW_SHARE * count)
    new, for_tuning = part == 0, part == 1
    held = new[network[hop].targets] | (random.random(len(network[hop])) < OLD_PAIRS_SHARE)
    split = splits.hold_out(network, path, held)
    inner = splits.hold_out(split.train, path, for_tuning[split.train[hop].targets])

    print(f"NDCG@10 among {new.sum():,} new items")
    training, best = Training(inner.train, path), 0.0
    for name, grid in GRIDS.items():
        scorer = tuned(grid, training, inner, for_tuning)
        score = ndcg_among(fitted(scorer, split.train, path), split, new)
        best = max(best, score)
        print(f"{score:.4f}  {name}: {scorer}", flush=True)
    model = fit_told(split.train, path)
    ours = ndcg_among(model, split, new)
    print(f"{ours:.4f}  hinrec, {ours / best:.2f} times the best baseline")
    of_new, of_old = (recall(model, split, items[split.targets], 50) for items in (new, ~new))
    print(f"Recall@50: new items {of_new:.4f}, old items {of_old:.4f}, ratio {of_new / of_old:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crawl", type=Path)
    parser.add_argument("target")
    parser.add_argument("--seed", type=int, default=0)
    report(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()

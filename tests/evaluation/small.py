"""Comparisons small enough for tests, and models of a user's own."""

import numpy as np

import hinrec
from hinrec.evaluation.own import Recommender

PATHS = ["User-Movie", "User-Movie-Genre", "Movie-Tag"]
FEATURES = ["User-Tag", "Movie-Tag"]


class ItemMeans(Recommender):
    def fit(self, training):
        ratings = training.ratings
        counts = np.bincount(ratings.indices, minlength=ratings.shape[1])
        self.means = (ratings.sum(axis=0) + ratings.data.mean()) / (counts + 1)

    def score(self, sources):
        return np.tile(self.means, (len(sources), 1))


def hybrid(graph, **options):
    return hinrec.compare_hybrid(graph, "User-Movie", **{"paths": PATHS, **options})


def mfhlt(graph, **options):
    few = {"baselines": ["biases", "FMF"], "features": FEATURES, "repeats": 1}
    return hinrec.compare_mfhlt(graph, "User-Movie", **{**few, **options})


def untimed(comparison):
    """Every table as plain values, without the measured times."""
    return {
        name: table.drop(columns=table.filter(like="seconds").columns).to_csv()
        for name, table in comparison.tables.items()
        if name != "time"
    }

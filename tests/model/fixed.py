"""A model whose scores a test writes down."""

import numpy as np

from hinrec.graph.metapath import parse
from hinrec.model.base import Model
from hinrec.model.scorer import Scorer
from hinrec.model.training import Training


class Fixed(Scorer):
    """The same scores for everyone. A target that is added later scores lowest."""

    scores: np.ndarray

    def fit(self, training):
        return self

    def score(self, queries):
        return np.tile(self.scores, (len(queries), 1))

    def update(self, change):
        return Fixed(change.rows(change.after.target.end, self.scores, self.scores.min() - 1))


def in_id_order(network, target="User-Business"):
    """The earlier a target's id, the better it scores."""
    training = Training(network, parse(target, network.schema))
    return Model(training, Fixed(-np.arange(training.shape[1], dtype=float)))

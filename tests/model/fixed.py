"""A model whose scores a test writes down."""

from dataclasses import dataclass

import numpy as np

from hinrec.graph.metapath import parse
from hinrec.model.base import Model
from hinrec.model.file import stored


@stored("test.fixed")
@dataclass(frozen=True, eq=False, repr=False)
class Fixed(Model):
    scores: np.ndarray

    def score(self, sources):
        return np.tile(self.scores, (len(sources), 1))


def in_id_order(network, target="User-Business"):
    """The earlier a target's id, the better it scores."""
    path = parse(target, network.schema)
    return Fixed(network, path, -np.arange(len(network.nodes[path.end]), dtype=float))

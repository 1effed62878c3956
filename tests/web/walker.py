"""A model simple enough to check by eye, and a town for it with awkward ids and names."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from hinrec.graph.metapath import parse
from hinrec.graph.projection import project
from hinrec.model.base import Model
from hinrec.model.explanation import Node, Part, Walk
from hinrec.model.file import stored
from tests.networks import CATEGORY, FRIEND, LOCATED, RATED, network_of

ODD_IDS = ["007", "7", "NA", "9007199254740993", "a/b c", " 李&x=1#?+% ", "../..", "null"]
MARKUP = '<img src=x onerror="window.ran=1">'
FORMULA = '=HYPERLINK("x") `'
PATHS = ["User-Business-User-Business", "User-User-Business", "User-Business-Category-Business"]


@stored("test walker")
@dataclass(frozen=True, eq=False, repr=False)
class Walker(Model):
    """Scores a pair by its walks along `PATHS`, plus `bonus` less a thousandth per position."""

    bonus: float = 1.0

    def score(self, sources):
        counts = sum(project(self.network, path).rows(sources).toarray() for path in self._paths)
        return counts + self._prior

    def parts(self, source, target):
        parts = [Part("prior", self._prior[target])]
        for text, path in zip(PATHS, self._paths, strict=True):
            walks = [
                walk for walk in reduce(self._step, path.hops, [[source]]) if walk[-1] == target
            ]
            labels = [path.start, *(hop.end for hop in path.hops)]
            named = [
                tuple(map(Node.at, [self.network] * 9, labels, walk, strict=False))
                for walk in walks
            ]
            reason = ", ".join(nodes[1].name for nodes in named)
            parts.append(Part(text, len(walks), reason, tuple(Walk(path, n) for n in named)))
        return parts

    def similarity(self, label, position):
        profiles = self.history if label == self.target.start else self.history.T.tocsr()
        return (profiles @ profiles[[position]].T).toarray().ravel()

    def extended(self, network):
        return Walker(network, self.target, self.bonus)

    @property
    def _paths(self):
        return [parse(text, self.network.schema) for text in PATHS]

    @property
    def _prior(self):
        return self.bonus - np.arange(len(self.targets)) / 1000

    def _step(self, walks, hop):
        matrix = self.network[hop].matrix
        return [[*walk, end] for walk in walks for end in matrix[[walk[-1]]].indices]


def town(bonus=1.0):
    """Businesses b00 to b99, of which b97 and b98 are the only cafés in Leeds, and a `7`."""
    plain = [f"b{number:02}" for number in range(100)]
    rated = [("ann", "b00", 4, 10), ("ann", "b01", 5, 20), ("cy", "b03", 2, 30)]
    rated += [("bob", business, 3, 40) for business in ("b00", "b01", "b02")]
    rated += [(user, "7", 4, 50) for user in ODD_IDS]
    edges = {
        RATED: rated,
        FRIEND: [("ann", "bob"), ("ann", "cy")],
        LOCATED: [(each, "Leeds" if each > "b96" else "York") for each in plain],
        CATEGORY: [(each, "Café") for each in ("b50", "b97", "b98")]
        + [(each, MARKUP) for each in ("b00", "b02")],
    }
    nodes = {
        "User": {"ann": {"name": "Ann Émery"}, "bob": {"name": MARKUP}, "cy": {"name": "Joanne"}},
        "Business": {"b01": {"name": FORMULA}, "b02": {"name": MARKUP}, "b03": {"price": 12.0}},
    }
    network = network_of(edges, nodes)
    return Walker(network, parse("User-Business", network.schema), bonus)

"""A model simple enough to check by eye, and a town for it with awkward ids and names."""

from functools import reduce

import numpy as np

from hinrec.graph.metapath import parse
from hinrec.graph.projection import project
from hinrec.model.base import Model
from hinrec.model.explanation import Node, Part, Walk
from hinrec.model.scorer import Scorer
from hinrec.model.training import Training
from tests.networks import CATEGORY, FRIEND, LOCATED, RATED, network_of

ODD_IDS = ["007", "7", "NA", "9007199254740993", "a/b c", " 李&x=1#?+% ", "../..", "null"]
MARKUP = '<img src=x onerror="window.ran=1">'
FORMULA = '=HYPERLINK("x") `'
PATHS = ["User-Business-User-Business", "User-User-Business", "User-Business-Category-Business"]


class Walker(Scorer):
    """Scores a pair by its walks along `PATHS`, plus `bonus` less a thousandth per position."""

    bonus: float = 1.0

    def fit(self, training):
        return self

    def score(self, queries):
        training, rows = queries.in_network()
        paths = (parse(text, training.network.schema) for text in PATHS)
        counts = sum(project(training.network, path).rows(rows).toarray() for path in paths)
        return counts + self.bonus - np.arange(training.shape[1]) / 1000

    def explain(self, query, target):
        training, (source,) = query.in_network()
        network, parts = training.network, [Part("prior", self.bonus - target / 1000)]

        def step(walks, hop):
            return [
                [*walk, end] for walk in walks for end in network[hop].matrix[[walk[-1]]].indices
            ]

        for text in PATHS:
            path = parse(text, network.schema)
            labels = [path.start, *(hop.end for hop in path.hops)]
            walks = tuple(
                Walk(path, tuple(map(Node.at, [network] * len(walk), labels, walk, strict=True)))
                for walk in reduce(step, path.hops, [[source]])
                if walk[-1] == target
            )
            parts.append(Part(text, len(walks), ", ".join(w.nodes[1].name for w in walks), walks))
        return parts

    def similarity(self, training, label, position):
        profiles = (
            training.history if label == training.target.start else training.history.T.tocsr()
        )
        return (profiles @ profiles[[position]].T).toarray().ravel()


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
    return Model.of(Training(network, parse("User-Business", network.schema)), Walker(bonus))

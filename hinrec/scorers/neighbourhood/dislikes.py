"""Likeness to what a source rated low. It can only count against a target."""

from collections.abc import Iterable
from typing import Self

import numpy as np

from hinrec.linalg.kernels import Rows
from hinrec.model.queries import Queries
from hinrec.scorers.citations import SHOWN, Citation, Pair, listing
from hinrec.scorers.component import Search
from hinrec.scorers.neighbourhood.knn import ItemToItem


class Dislikes(ItemToItem):
    """Item-to-item kNN from the disliked targets, each weighted by how low its rating is."""

    kind = "dislikes"
    retrieves = False
    counts_against = True

    @classmethod
    def variants(cls, search: Search) -> Iterable[Self]:
        training = search.training
        disliked = len(training.target) == 1 and training.positive is not training.network
        return super().variants(search) if disliked else ()

    def encode(self, queries: Queries) -> Rows:
        return queries.shared(_dislikes)

    def cite(self, pair: Pair) -> Citation:
        strengths = pair.column(self.neighbours) * self.encode(pair.query).matrix().toarray()[0]
        alike = np.argsort(-strengths, kind="stable")[: np.count_nonzero(strengths)]
        names = self.training.network.nodes[self.training.target.end].names[alike[:SHOWN]]
        sentence = (
            f"It is like {listing(list(names), len(alike))}, which {pair.source_name} rated low"
        )
        return sentence * bool(len(alike)), ()


def _dislikes(queries: Queries) -> Rows:
    """Dislikes count for less in a history that has many likes."""
    training = queries.training
    edges = queries.all_edges(training.target.hops[0])
    ratings = np.full(len(edges.rows), np.nan) if edges.rating is None else edges.rating
    low = edges.keep(disliked := ratings < training.disliked_below)
    return low.weighted(
        (training.disliked_below - ratings[disliked]) / edges.degrees[low.rows] ** 0.5
    )

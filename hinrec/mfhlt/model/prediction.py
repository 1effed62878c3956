"""Latent scores, ratings and intervals for queries from `side`: 0 for users, 1 for items."""

from collections.abc import Iterator

import numpy as np

from hinrec.mfhlt.data.sites import rated_edges
from hinrec.mfhlt.kernels.ridge import dots
from hinrec.mfhlt.model.factorisation import Factorisation
from hinrec.mfhlt.model.fold_in import estimates
from hinrec.mfhlt.model.neighbourhood import Neighbourhood, Residuals, TimeNeighbourhood
from hinrec.model.queries import Queries


def latent_scores(queries: Queries, model: Factorisation, side: int) -> np.ndarray:
    """Queries × all nodes of the other side, before the link makes ratings of them."""
    vectors = queries.shared(estimates, model, side).vectors
    scores = model.operand(side, vectors) @ model.operands[1 - side].T
    for each in model.neighbourhoods:
        if each.side == side:
            each.add_for_nodes(queries.sources, model.shared(_stored_residuals, side).rows, scores)
        else:
            each.add_for_others(queries.shared(query_residuals, model, side).rows, scores)
    return scores


class Pairs:
    """Pairs of a row of `queries` and a node of the other side, which is -1 if it is unknown."""

    def __init__(
        self,
        queries: Queries,
        model: Factorisation,
        side: int,
        rows: np.ndarray,
        others: np.ndarray,
        times: np.ndarray | None = None,
    ) -> None:
        self.queries, self.model, self.side = queries, model, side
        self.rows, self.others, self.times = rows, others, times
        distinct, places = np.unique(others, return_inverse=True)
        own = queries.shared(estimates, model, side), rows
        other = estimates(model.nodes(1 - side, distinct), model, 1 - side), places
        self._estimates, self._places = zip(*((other, own) if side else (own, other)), strict=True)

    def latent(self) -> np.ndarray:
        terms = (self.term(each) for each in self._neighbourhoods())
        return sum(terms, dots(*self._operands("vectors", 1), *self._places))

    def term(self, neighbourhood: Neighbourhood | TimeNeighbourhood) -> np.ndarray:
        """What it adds to each pair's latent score."""
        if isinstance(neighbourhood, TimeNeighbourhood):
            assert self.times is not None
            return neighbourhood.at(*self.residuals(neighbourhood.side), self.times)
        residuals, rows = self.residuals(1 - neighbourhood.side)
        return neighbourhood.at(self.nodes(neighbourhood.side), residuals.rows, rows)

    def nodes(self, side: int) -> np.ndarray:
        """The position of each pair's user (0) or item (1), or -1."""
        return self.queries.sources[self.rows] if side == self.side else self.others

    def residuals(self, side: int) -> tuple[Residuals, np.ndarray]:
        """Those of the pairs' users (0) or items (1), and each pair's row in them."""
        if side == self.side:
            return self.queries.shared(query_residuals, self.model, side), self.rows
        return self.model.shared(_stored_residuals, side), self.others

    def predictions(self) -> dict[str, np.ndarray]:
        """`prediction` and, if the model has a posterior, the interval from `low` to `high`."""
        site, noise_precisions = self.model.sites[0], self._estimates[0].noise_precisions
        ratings = site.rating(self.latent())
        if noise_precisions is None:
            return {"prediction": ratings}
        means, spreads = self._operands("vectors", 1), self._operands("variances", 0)
        variance = dots(spreads[0], means[1] ** 2 + spreads[1], *self._places)
        variance += dots(means[0] ** 2, spreads[1], *self._places)
        slope = site.slope(site.expected(dots(*means, *self._places)))
        noise = site.noise(slope) / (site.precision * noise_precisions[self._places[0]])
        reach = self.model.config.interval_z * site.spread * np.sqrt(noise + slope**2 * variance)
        low, high = (np.clip(ratings + way * reach, site.low, site.high) for way in (-1, 1))
        return {"prediction": ratings, "low": low, "high": high}

    def _neighbourhoods(self) -> Iterator[Neighbourhood | TimeNeighbourhood]:
        yield from self.model.neighbourhoods
        yield from () if self.times is None else self.model.time_neighbourhoods

    def _operands(self, field: str, one: int) -> tuple[np.ndarray, np.ndarray]:
        users, items = (getattr(each, field) for each in self._estimates)
        return self.model.operand(0, users, one), self.model.operand(1, items, one)


def query_residuals(queries: Queries, model: Factorisation, side: int) -> Residuals:
    site, edges = model.sites[0], rated_edges(queries, model.path_from(side))
    own = model.operand(side, queries.shared(estimates, model, side).vectors)
    expected = site.expected(dots(own, model.operands[1 - side], edges.rows, edges.indices))
    return Residuals(
        edges.weighted(site.standardised(edges.values["rating"]) - expected), edges.time
    )


def _stored_residuals(model: Factorisation, side: int) -> Residuals:
    return query_residuals(model.nodes(side), model, side)

"""`Mfhlt`: a fitted model. Its scores are ratings."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from hinrec.graph.network import Network
from hinrec.memo import cached_property
from hinrec.mfhlt.data.ratings import NOISE_POWER
from hinrec.mfhlt.data.sites import Site, ratings_of
from hinrec.mfhlt.interpretation import explanations as reasons
from hinrec.mfhlt.interpretation import tables as interpretation
from hinrec.mfhlt.kernels.ridge import dots
from hinrec.mfhlt.model.fold_in import fold_in
from hinrec.mfhlt.model.neighbourhood import Circle, Misses
from hinrec.mfhlt.model.sides import Side
from hinrec.model.base import Model, pair_ids
from hinrec.model.explanation import Part
from hinrec.model.file import stored

_NINE_IN_TEN = 1.645


@stored("mfhlt")
@dataclass(frozen=True, eq=False, repr=False)
class Mfhlt(Model):
    sites: tuple[Site, ...]
    """The target's first."""
    sides: tuple[Side, ...]
    """The users, then each site's items."""
    notes: Mapping[str, str | float]
    """What the fit chose and measured."""
    circles: tuple[Circle, ...] = ()

    # The three tasks of interpretation (sections 3 and 4.2).

    def features(self) -> pd.DataFrame:
        """A row per feature: its kind, its topics, the nodes that have it, and how far it moves
        their ratings (`strength`, a standard deviation on the rating scale)."""
        return interpretation.features(self)

    def topics(self, feature: str, n: int = 8) -> pd.DataFrame:
        """The `n` likeliest words of each of a feature's topics, the commonest topic first."""
        return interpretation.topics(self, feature, n)

    def matches(
        self,
        feature: str,
        other: str,
        *,
        word: str | None = None,
        n: int | None = None,
        most: int | None = None,
    ) -> pd.DataFrame:
        """Which topics of a user feature go with which of an item feature, the strongest first.

        `strength` is (A θ̃)ᵀ(A θ̃) in rating points. With `word`, it is for those who have that word
        of `feature`. `most` keeps each feature's commonest topics, and `n` the strongest rows.
        """
        return interpretation.matches(self, feature, other, word, n, most)

    def tastes(
        self, id: object, feature: str | None = None, *, label: str | None = None, n: int = 10
    ) -> pd.DataFrame:
        """The topics that one source (or, given its `label`, one item) matches best.

        `strength` is qᵀ(A θ̃), and `personal` the paper's εᵀ(A θ̃): what its features do not tell.
        """
        return interpretation.tastes(self, id, feature, label or self.target.start, n)

    def reasons(self, pairs: pd.DataFrame | Iterable[tuple[object, object]]) -> pd.DataFrame:
        """For each pair, the item's content topic that speaks most for it.

        `word` is the item's own word of that topic, and `top_word` the topic's likeliest.
        """
        source_ids, target_ids = pair_ids(pairs)
        users, items = self._ends(self.sources.locate(source_ids), self.targets.locate(target_ids))
        ends = pd.DataFrame({"source": source_ids, "target": target_ids}, dtype="str")
        return ends.join(reasons.strongest(self, users, items))

    # What every model provides.

    def score(self, sources: np.ndarray) -> np.ndarray:
        """Ratings not yet clipped to the scale, at whose top the best would tie."""
        return self.sites[0].unclipped(self.merits(sources))

    def merits(self, sources: np.ndarray) -> np.ndarray:
        """Latent scores, so that only those on a list go through the curve."""
        left, right = self._ends(*self._operands)
        latent = left[sources] @ right.T
        for circle in self.circles:
            circle.add(self.misses, int(self._backward), sources, latent)
        return latent

    def rank(
        self, sources: np.ndarray, n: int, allowed: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        columns, scores = super().rank(sources, n, allowed)
        rated = (sources >= 0)[:, None] & (columns >= 0)
        scores[rated] = self.sites[0].rating(scores[rated])
        return columns, scores

    def score_pairs(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return self.sites[0].rating(self.latent(*self._ends(sources, targets)))

    def pair_columns(self, sources: np.ndarray, targets: np.ndarray) -> dict[str, np.ndarray]:
        """With a posterior, also `low` and `high`: nine ratings in ten should lie between them."""
        columns = super().pair_columns(sources, targets)
        site, (users, items), pair = self.sites[0], self.sides[:2], self._ends(sources, targets)
        if users.variances is None or items.variances is None or users.steadiness is None:
            return columns
        means, spreads = self._operands, self._paired(users.variances, items.variances, 0)
        doubt = dots(spreads[0], means[1] ** 2 + spreads[1], *pair)
        doubt += dots(means[0] ** 2, spreads[1], *pair)
        _, slope = site.curve(dots(*means, *pair))
        noise = slope**NOISE_POWER / (site.precision * users.steadiness[pair[0]])
        reach = _NINE_IN_TEN * site.spread * np.sqrt(noise + slope**2 * doubt)
        low, high = (
            (columns["prediction"] + way * reach).clip(site.low, site.high) for way in (-1, 1)
        )
        return {**columns, "low": low, "high": high}

    def parts(self, source: int, target: int) -> list[Part]:
        served = float(self.score_pairs(np.array([source]), np.array([target]))[0])
        user, item = self._ends(np.array([source]), np.array([target]))
        return reasons.parts(self, int(user[0]), int(item[0]), served, self._backward)

    def similarity(self, label: str, position: int) -> np.ndarray:
        own = int((label == self.target.end) != self._backward)
        return interpretation.similarity(self, own, position)

    def extended(self, network: Network) -> Self:
        sides = fold_in(network, self.sites, self.sides)
        circles = tuple(each.extended(len(sides[each.side].vectors)) for each in self.circles)
        return replace(self, network=network, sides=sides, circles=circles)

    def summary(self) -> pd.DataFrame:
        rows: list[tuple[str, object]] = [*self.notes.items(), ("factors", self.factors)]
        rows += [
            (
                f"site {site.path.name(self.network.schema)}",
                f"{site.low:g} to {site.high:g}, γ {site.gamma:.3g}",
            )
            for site in self.sites
        ]
        rows += [
            (
                f"feature {row.feature}",
                f"{row.kind}, {row.topics} topics, strength {row.strength:.3f}",
            )
            for row in self.features().itertuples()
        ]
        rows += [(reasons.title(self, each), f"weight {each.weight:.2f}") for each in self.circles]
        texts = [
            (key, f"{value:.5g}" if isinstance(value, float) else str(value)) for key, value in rows
        ]
        return pd.DataFrame(texts, columns=["setting", "value"])

    @property
    def factors(self) -> int:
        return self.sides[1].vectors.shape[1] - 1

    def latent(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        """The pairs' scores, before the curve makes ratings of them."""
        nearby = (circle.at(self.misses, users, items) for circle in self.circles)
        return sum(nearby, dots(*self._operands, users, items))

    @cached_property
    def misses(self) -> Misses:
        site = self.sites[0]
        rated = ratings_of(self.network, site.path)
        expected, _ = site.curve(dots(*self._operands, *rated.tocoo().coords))
        missed = site.standardised(rated.data) - expected
        return Misses(csr_array((missed, rated.indices, rated.indptr), rated.shape))

    @property
    def degrees(self) -> tuple[np.ndarray, np.ndarray]:
        """How many ratings each user has, and each item."""
        return self._ends(*self._degrees)

    def noting(self, notes: Mapping[str, str | float]) -> Self:
        return replace(self, notes={**notes, **self.notes})

    @cached_property
    def _degrees(self) -> tuple[np.ndarray, np.ndarray]:
        """A blank rating is no history."""
        rated = ratings_of(self.network, self.target)
        return np.diff(rated.indptr), np.bincount(rated.indices, minlength=rated.shape[1])

    @cached_property
    def _operands(self) -> tuple[np.ndarray, np.ndarray]:
        return self._paired(self.sides[0].vectors, self.sides[1].vectors, 1)

    def _paired(
        self, users: np.ndarray, items: np.ndarray, one: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Users as (q, b, one) and items as (q, one, b)."""
        size = self.factors
        return np.insert(users[:, : size + 1], size + 1, one, 1), np.insert(items, size, one, 1)

    @property
    def _backward(self) -> bool:
        return self.target != self.sites[0].path

    def _ends(self, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From source and target to user and item, or back."""
        return (second, first) if self._backward else (first, second)

"""The default hybrid: a mixture scores every target, and a ranker reorders the best of them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hinrec.components.panel import Vectors
from hinrec.graph.metapath import Metapath
from hinrec.hybrid.mixture import bands
from hinrec.hybrid.model import Hybrid
from hinrec.hybrid.ranker import Ranker
from hinrec.linalg.kernels import largest
from hinrec.linalg.matrices import inverse
from hinrec.memo import cached_property
from hinrec.model.explanation import Part
from hinrec.model.file import stored

SHORTLIST = 200


@dataclass(frozen=True, eq=False)
class Shortlists:
    """The first stage's work on a block of sources."""

    sources: np.ndarray
    chances: np.ndarray
    """Sources × all targets, by the mixture."""
    targets: np.ndarray
    """Sources × candidates. A list that runs short ends in -1."""
    vectors: Vectors
    scales: np.ndarray
    """Sources × retrieving members: what the mixture multiplied each one's scores by."""


@dataclass(frozen=True, eq=False, repr=False)
class Shortlister(Hybrid):
    """The mixture alone. The members that retrieve come first."""

    mixture: np.ndarray
    """Activity bands × retrieving members."""

    def score(self, sources: np.ndarray) -> np.ndarray:
        return self.shortlists(sources).chances

    def shares(self, source: int, target: int) -> tuple[np.ndarray, list[Part]]:
        return self._mixed(self.shortlists(np.array([source])), target), []

    def shortlists(self, sources: np.ndarray) -> Shortlists:
        vectors = self.panel.vectors(sources)
        totals = self.panel.totals(vectors)
        weights = self.mixture[bands(self.task.activity[sources])] * (totals > 0)
        scales = (weights * inverse(totals * weights.sum(axis=1)[:, None])).astype(np.float32)
        chances = self.panel.mixed(vectors, scales)
        return Shortlists(sources, chances, _best(chances, self.unwanted(sources)), vectors, scales)

    def readings(self, lists: Shortlists) -> np.ndarray:
        """Sources × candidates × the mixture's score and then each member's."""
        scores = self.panel.at(lists.vectors, np.maximum(lists.targets, 0))
        scores *= (lists.targets >= 0)[:, None]
        mixed = lists.scales[:, None] @ scores[:, : self.retrievers]
        return np.concatenate([mixed, scores], axis=1).mT

    @property
    def retrievers(self) -> int:
        return self.mixture.shape[1]

    @cached_property
    def context(self) -> np.ndarray:
        """For each source, the logarithm of its degree in the target and in each other hop."""
        hops = self.network.schema.hops(self.target.start)
        steps = dict.fromkeys([self.target, *(Metapath((hop,)) for hop in hops)])
        degrees = [np.diff(self.task.links(step).indptr) for step in steps]
        return np.log1p(np.column_stack(degrees), dtype=np.float32)

    def _mixed(self, lists: Shortlists, target: int) -> np.ndarray:
        """What each member adds to the mixture's score of one target, for the first source."""
        scores = self.panel.at(lists.vectors, np.array([[target]], np.int32))[0, :, 0]
        return scores * np.pad(lists.scales[0].astype(float), (0, len(scores) - self.retrievers))


@stored("ranked-hybrid")
@dataclass(frozen=True, eq=False, repr=False)
class RankedHybrid(Shortlister):
    """A shortlisted target scores 1 or more, by the ranker. The rest keep their chance, under 1."""

    ranker: Ranker
    typical: np.ndarray
    """The mean size of the mixture's scores on a shortlist, and then of each member's."""
    task_gains: np.ndarray
    """The bits that each member saves on a held-out pair beside popularity, if it retrieves."""

    def score(self, sources: np.ndarray) -> np.ndarray:
        lists = self.shortlists(sources)
        listed = lists.targets >= 0
        scores = self.ranker.scores(self._features(lists), self.context[sources])
        scores -= scores.min(axis=1, keepdims=True, where=listed, initial=np.inf) - 1
        lists.chances[np.nonzero(listed)[0], lists.targets[listed]] = scores[listed]
        return lists.chances

    def _features(self, lists: Shortlists) -> np.ndarray:
        readings = self.readings(lists)
        return features(readings, mean_sizes(readings), self.typical)

    def shares(self, source: int, target: int) -> tuple[np.ndarray, list[Part]]:
        sources = np.array([source])
        lists = self.shortlists(sources)
        mixed = self._mixed(lists, target)
        if target not in lists.targets:
            return mixed, []
        listed = self._features(lists)[lists.targets >= 0]
        own = listed[lists.targets[lists.targets >= 0] == target][None]
        least = listed.min(axis=0).clip(min=0)[None, None]
        by_feature = self.ranker.shares(own, self.context[sources], least)[0, 0]
        shares = by_member(by_feature, mixed)
        rest = float(self.score(sources)[0, target]) - shares.sum()
        return shares, [Part("baseline", rest, "The same for every target on this shortlist")]

    def summary(self) -> pd.DataFrame:
        table = super().summary().assign(task_gain=self.task_gains)
        return table.sort_values("weight", ascending=False, kind="stable", ignore_index=True)


def features(readings: np.ndarray, sizes: np.ndarray, typical: np.ndarray) -> np.ndarray:
    """±log(1 + |x|), for each reading x over its mean size on its list, then over `typical`."""
    both = np.concatenate([readings * inverse(sizes)[:, None], readings * inverse(typical)], axis=2)
    return np.copysign(np.log(np.abs(both) + 1), both, out=both)


def mean_sizes(readings: np.ndarray) -> np.ndarray:
    """Sources × readings: the mean absolute value over the source's candidates."""
    listed = np.count_nonzero(readings[..., 0], axis=1).astype(np.float32)
    return np.abs(readings).sum(axis=1) / np.maximum(listed, 1)[:, None]


def by_member(by_feature: np.ndarray, mixed: np.ndarray) -> np.ndarray:
    """Add up each member's two features' shares, and deal out the mixture's as it is `mixed`."""
    shares = np.add(*np.split(by_feature, 2, axis=-1))
    return shares[..., 1:] + shares[..., :1] * mixed / mixed.sum()


def _best(chances: np.ndarray, unwanted: np.ndarray) -> np.ndarray:
    """The `SHORTLIST` likeliest targets of each row that have any chance, in no special order."""
    own, chances.flat[unwanted] = chances.flat[unwanted], 0
    best = largest(chances, SHORTLIST)
    chances.flat[unwanted] = own
    targets = np.full((len(chances), min(SHORTLIST, best.width)), -1, np.int32)
    targets[np.arange(targets.shape[1]) < np.diff(best.starts)[:, None]] = best.columns
    return targets

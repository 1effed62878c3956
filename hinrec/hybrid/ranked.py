"""The default hybrid: a mixture scores every target, and a ranker reorders the best of them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from hinrec.components.kernels import largest
from hinrec.components.matrices import inverse
from hinrec.graph.metapath import Metapath
from hinrec.hybrid.mixture import bands
from hinrec.hybrid.model import Hybrid
from hinrec.hybrid.ranker import Ranker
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
    vectors: list[Any]
    scales: np.ndarray
    """Retrieving members × sources: what the mixture multiplied each one's scores by."""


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
        retrievers = self.scorers[: self.mixture.shape[1]]
        vectors = [scorer.vectors(sources) for scorer in retrievers]
        totals = np.array([s.totals(own) for s, own in zip(retrievers, vectors, strict=True)])
        weights = self.mixture[bands(self.task.activity[sources])].T * (totals > 0)
        scales = np.ascontiguousarray(weights * inverse(totals * weights.sum(axis=0)), np.float32)
        chances = np.zeros((len(sources), len(self.targets)), np.float32)
        for scorer, own, scale in zip(retrievers, vectors, scales, strict=True):
            scorer.add(own, scale, chances)
        targets = _best(chances, self.unwanted(sources))
        return Shortlists(sources, chances, targets, vectors, scales)

    def readings(self, lists: Shortlists) -> np.ndarray:
        """Sources × candidates × the mixture's score and then each member's."""
        targets = np.maximum(lists.targets, 0)
        others = [scorer.vectors(lists.sources) for scorer in self.scorers[len(lists.vectors) :]]
        scores = [np.take_along_axis(lists.chances, targets, axis=1)]
        for scorer, own in zip(self.scorers, lists.vectors + others, strict=True):
            scores.append(scorer.at(own, targets))
        return np.stack(scores, axis=2) * (lists.targets >= 0)[..., None]

    @cached_property
    def context(self) -> np.ndarray:
        """For each source, the logarithm of its degree in the target and in each other hop."""
        hops = self.network.schema.hops(self.target.start)
        steps = dict.fromkeys([self.target, *(Metapath((hop,)) for hop in hops)])
        degrees = [np.diff(self.task.links(step).indptr) for step in steps]
        return np.log1p(np.column_stack(degrees), dtype=np.float32)

    def _mixed(self, lists: Shortlists, target: int) -> np.ndarray:
        """What each member adds to the mixture's score of one target, for the first source."""
        shares, wanted = np.zeros(len(self.members)), np.array([[target]], np.int32)
        for place, own in enumerate(lists.vectors):
            shares[place] = self.scorers[place].at(own, wanted)[0, 0] * lists.scales[place, 0]
        return shares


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

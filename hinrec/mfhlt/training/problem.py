"""What a solver learns from: the sites' ratings and the features of each side."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.sparse import csr_array

from hinrec import compute
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.linalg.svd import main_directions
from hinrec.memo import cached_property
from hinrec.mfhlt.data.features import Feature
from hinrec.mfhlt.data.ratings import Ratings
from hinrec.mfhlt.data.sites import Site, ratings_of
from hinrec.mfhlt.kernels.plsi import Corpus
from hinrec.mfhlt.model.topics import Topics, counts_of
from hinrec.mfhlt.training.biases import Biases


@dataclass(frozen=True, eq=False)
class Problem:
    """Side 0 is the users, side 1 the target's items, and the other sites' items follow."""

    network: Network
    target: Metapath
    gammas: Mapping[Metapath, float]
    """The sites, the target's first."""
    features: list[Feature]
    seed: int
    topic_count: int = 16
    alpha: float = 0.1
    beta: float = 0.01
    standardised: bool = True
    """Whether each site's ratings are divided by their standard deviation."""
    curved: bool = False
    part: Problem | None = field(default=None, repr=False)
    """This problem less a few ratings, whose topics are a head start."""

    @cached_property
    def labels(self) -> list[str]:
        return [next(iter(self.gammas)).start, *(path.end for path in self.gammas)]

    @cached_property
    def sites(self) -> tuple[Site, ...]:
        def site(path: Metapath, given: np.ndarray) -> Site:
            given = given if len(given) else np.zeros(1)
            spread = given.std() if self.standardised and np.ptp(given) else 1
            mean, low, high = float(given.mean()), float(given.min()), float(given.max())
            curved = self.curved and low < high
            return Site(path, float(self.gammas[path]), mean, float(spread), low, high, curved)

        return tuple(site(path, matrix.data) for path, matrix in self._matrices.items())

    @cached_property
    def ratings(self) -> Ratings:
        """On the latent scale."""
        return Ratings.of(list(self._matrices.values()), self.sites)

    @cached_property
    def item_gammas(self) -> np.ndarray:
        return np.array(list(self.gammas.values()), dtype=np.float32)[self.ratings.item_sites]

    @cached_property
    def corpora(self) -> dict[Feature, Corpus]:
        def corpus(feature: Feature) -> Corpus:
            rows = np.arange(len(self.network.nodes[feature.label]))
            return Corpus(counts_of(feature, self.network, rows), self.alpha, self.beta)

        return {feature: corpus(feature) for feature in self.features}

    @cached_property
    def topics(self) -> dict[Feature, Topics]:
        """Each feature's topics, from its words alone."""
        size = sum(sum(corpus.counts.shape) for corpus in self.corpora.values())
        compute.require(24 * self.topic_count * size, "Finding these features' topics")
        earlier = self.part.topics if self.part else {}
        work = [(*each, earlier.get(each[0])) for each in self.corpora.items()]
        found = compute.map_blocks(_topics, (self.topic_count, self.seed), work)
        return dict(zip(self.corpora, found, strict=True))

    def side_topics(self, side: int, width: int) -> list[Topics]:
        """The topics of one side's features, with A at zero."""
        return [
            replace(each, transform=np.zeros((each.theta.shape[1], width), dtype=np.float32))
            for each in self.topics.values()
            if each.feature.label == self.labels[side]
        ]

    def main_tastes(self, biases: Biases, factors: int) -> np.ndarray:
        """Factors for users to start from: the main directions of what biases miss."""
        ratings, random = self.ratings, np.random.default_rng(self.seed)
        missed = ratings.values - biases.of(ratings.users, ratings.items, ratings.sites)
        users = main_directions(ratings.matrix(missed), factors, random)
        users /= np.linalg.norm(users, axis=1, keepdims=True) + 1e-20
        return 0.15 * factors**0.5 * users + 0.05 * random.standard_normal(users.shape, np.float32)

    def size(self, side: int) -> int:
        return len(self.network.nodes[self.labels[side]])

    @cached_property
    def _matrices(self) -> dict[Metapath, csr_array]:
        return {path: ratings_of(self.network, path) for path in self.gammas}


def _topics(shared: tuple[int, int], work: tuple[Feature, Corpus, Topics | None]) -> Topics:
    feature, corpus, earlier = work
    return earlier.reread(corpus) if earlier else Topics.start(feature, corpus, *shared)

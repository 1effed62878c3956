"""What a solver learns from: the sites' ratings and the features of each side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.sparse import csr_array

from hinrec import compute
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.linalg.svd import main_directions
from hinrec.memo import cached_property
from hinrec.mfhlt.config import FeatureConfig, MfhltConfig
from hinrec.mfhlt.data.features import Feature, stored_nodes
from hinrec.mfhlt.data.ratings import Ratings
from hinrec.mfhlt.data.sites import Site, ratings_of
from hinrec.mfhlt.kernels.plsi import Corpus
from hinrec.mfhlt.model.factorisation import Factorisation
from hinrec.mfhlt.model.sides import Side
from hinrec.mfhlt.model.topics import Topics
from hinrec.mfhlt.training.biases import Biases
from hinrec.model.training import Training


@dataclass(frozen=True, eq=False)
class Problem:
    """Side 0 is the users, side 1 the target's items, and the other sites' items follow."""

    training: Training
    gammas: Mapping[Metapath, float]
    """The sites and their weights, the target's first."""
    features: Sequence[Feature]
    config: MfhltConfig
    standardised: bool = True
    """Whether each site's ratings are divided by their standard deviation."""
    linked: bool = False
    """Whether ratings follow latent scores through the logistic link."""
    trial: Problem | None = field(default=None, repr=False)
    """This problem less its held-out ratings, whose topics are a head start."""

    @property
    def network(self) -> Network:
        return self.training.network

    @cached_property
    def labels(self) -> list[str]:
        return [next(iter(self.gammas)).start, *(path.end for path in self.gammas)]

    def size(self, side: int) -> int:
        return len(self.network.nodes[self.labels[side]])

    @cached_property
    def sites(self) -> tuple[Site, ...]:
        def site(path: Metapath, given: np.ndarray) -> Site:
            given = given if len(given) else np.zeros(1)
            mean, low, high = float(given.mean()), float(given.min()), float(given.max())
            spread = float(given.std()) if self.standardised and low < high else 1.0
            link = self.config.link if self.linked and low < high else None
            return Site(path, float(self.gammas[path]), mean, spread, low, high, link)

        return tuple(site(path, matrix.data) for path, matrix in self._matrices.items())

    @cached_property
    def ratings(self) -> Ratings:
        return Ratings.of(list(self._matrices.values()), self.sites)

    @cached_property
    def item_gammas(self) -> np.ndarray:
        return np.array(list(self.gammas.values()), dtype=np.float32)[self.ratings.item_sites]

    @cached_property
    def corpora(self) -> dict[Feature, Corpus]:
        nodes = {label: stored_nodes(self.network, label) for label in self.labels}
        priors = self.config.features.alpha, self.config.features.beta
        return {each: Corpus(each.read(nodes[each.label]), *priors) for each in self.features}

    @cached_property
    def topics(self) -> dict[Feature, Topics]:
        """Each feature's topics, from its words alone."""
        size = sum(sum(corpus.counts.shape) for corpus in self.corpora.values())
        compute.require(24 * self.config.features.topics * size, "Finding these features' topics")
        earlier = self.trial.topics if self.trial else {}
        work = [(*each, earlier.get(each[0])) for each in self.corpora.items()]
        found = compute.map_blocks(_topics, (self.config.features, self.training.seed), work)
        return dict(zip(self.corpora, found, strict=True))

    def side_topics(self, side: int, width: int) -> list[Topics]:
        """The topics of one side's features, with A at zero."""
        return [
            replace(each, transform=np.zeros((each.count, width), dtype=np.float32))
            for each in self.topics.values()
            if each.feature.label == self.labels[side]
        ]

    def initial_users(self, biases: Biases, factors: int) -> np.ndarray:
        """Small factors along the leading singular vectors of what the biases leave, plus noise."""
        ratings, random = self.ratings, np.random.default_rng(self.training.seed)
        users = main_directions(ratings.matrix(biases.residuals(ratings)), factors, random)
        users /= np.linalg.norm(users, axis=1, keepdims=True) + 1e-20
        return 0.15 * factors**0.5 * users + 0.05 * random.standard_normal(users.shape, np.float32)

    def solution(self, sides: Sequence[Side], sites: Sequence[Site] = ()) -> Factorisation:
        return Factorisation(self.network, self.config, tuple(sites or self.sites), tuple(sides))

    @cached_property
    def _matrices(self) -> dict[Metapath, csr_array]:
        return {path: ratings_of(self.network, path) for path in self.gammas}


def _topics(
    shared: tuple[FeatureConfig, int], work: tuple[Feature, Corpus, Topics | None]
) -> Topics:
    feature, corpus, earlier = work
    return earlier.continued(corpus) if earlier else Topics.start(feature, corpus, *shared)

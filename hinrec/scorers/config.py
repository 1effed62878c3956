"""The settings of every kind of component, with the reason for each default."""

from typing import Annotated

from annotated_types import Ge, Gt, Le

from hinrec.model.config import Config

type Count = Annotated[int, Ge(1), Le(1_000_000)]
type Positive = Annotated[float, Gt(0)]
type Growth = Annotated[float, Gt(1)]
type Share = Annotated[float, Ge(0), Le(1)]


class KnnConfig(Config):
    neighbours: Count = 100
    """The WHyLDR paper gives no k. This is the usual choice for top-n lists."""
    exact_work: Positive = 4e9
    """The additions that an exact search may take, a few seconds' worth. Past them it is pruned."""
    holders: Count = 2000
    """A new query is compared with so many sources per entry of its profile. It bounds the cost."""
    stale_growth: Growth = 1.25
    """An update searches a node's neighbours again each time its degree grows by this factor."""


class ContentKnnConfig(Config):
    neighbours: Count = 100
    """As for the other kNN components."""
    max_votes: Count = 1000
    """The most targets that one target votes for. It bounds the cost of those near to many."""
    exponent: Positive = 2.0
    """Of the cosines, so that one near copy counts for more than several faint likenesses."""


class PopularityConfig(Config):
    activity_discount: Share = 0.0
    """A source with n targets counts for (n + 2)^-discount. 0 is the paper's plain count."""


class SegmentPopularityConfig(Config):
    factors: Count = 8
    """So few can be estimated from a target's handful of sources."""
    damping: Positive = 15
    """A target's mean is shrunk to 0 as if by this many average sources."""
    max_norm: Positive = 3.0
    """Longer source vectors are shortened, so that outliers cannot make a score negative."""
    activity_discount: Share = 0.5
    """As for popularity. Very active sources choose less typical targets."""


class StatisticConfig(Config):
    damping: Positive = 4
    """A mean over few sources is shrunk to the overall mean as if by this many more."""
    min_age: Positive = 0.02
    """Added to an item's age, so that the newest do not get an unbounded score."""


class WalkConfig(Config):
    beam: Count = 200
    """The nodes kept after each hop. It bounds the cost of a walk through hubs."""
    max_edges: Count = 2000
    """The edges followed out of one node, the likeliest. It bounds the same cost."""
    max_peers: Annotated[int, Ge(0)] = 100
    """A walk whose last hop is from other sources to their targets keeps only so many of those
    sources, like the k of user kNN. With 0, `beam` and `max_edges` apply instead."""
    max_hops: Annotated[int, Ge(1), Le(6)] = 4
    """Longer walks come close to popularity."""
    max_walks: Count = 32
    """How many metapaths are tried at a budget of 1."""
    work: Positive = 2e6
    """The estimated additions that all those may take for one source, at a budget of 1."""
    popularity_prior: Positive = 0.3
    """The popularity that a target has before anyone chooses it, so that walks reach new ones."""


class EaseConfig(Config):
    exact_items: Count = 4000
    """Up to so many targets one matrix is inverted, which takes a second or two."""
    block: Count = 400
    """Past them, the targets regressed together. Larger blocks cost more and gain little."""
    surroundings: Count = 800
    """The further targets that a block is regressed on."""
    max_items: Count = 100_000
    """Only the most popular take part. It bounds the fit's time."""
    min_popularity: Count = 3
    """Coefficients of rarer targets are mostly noise."""
    exact_coefficients: Count = 400
    """The largest coefficients kept per target. More change the lists very little."""
    coefficients: Count = 100
    """The same in blocks, where the data is sparser."""
    penalty: Positive = 35
    """λ, as a multiple of the root of the mean popularity, so that it follows the data's size."""
    popularity_power: Share = 0.45
    """A target's λ grows with this power of its popularity."""
    activity_discount: Share = 0.7
    """As for popularity. A very active source says little about which targets go together."""


class SequenceConfig(Config):
    transition_reach: Positive = 1.5
    """A later event counts as a transition with the weight exp(-distance / reach)."""
    transitions: Count = 100
    """The strongest kept per target."""
    transition_memories: tuple[Positive, ...] = (0.15, 3)
    """The latest event alone, and the latest few."""
    ridge_memories: tuple[Positive, ...] = (1.5, 8)
    """A short and a long memory."""
    max_items: Count = 3000
    """The regression solves a system of this size, over the most popular targets."""
    min_popularity: Count = 20
    """Rarer targets have too few transitions to regress on."""
    coefficients: Count = 400
    """The largest kept per target."""
    penalty: Positive = 30
    """λ, as a multiple of the root of a target's popularity."""
    popularity_discount: Share = 0.25
    """A target's coefficients shrink with this power of its popularity, which is scored apart."""


class FactorisationConfig(Config):
    factors: Count = 128
    """For iALS; SVD takes half. Matrices of under 250,000 entries get fewer."""
    grow_from_targets: Count = 16_384
    """A larger catalogue has more niches. Factors grow in step, up to twice, and sweeps shrink."""
    max_pairs_to_grow: Annotated[int, Ge(0)] = 3_000_000
    """With more pairs they do not grow, which bounds the fit's time and memory."""
    side_weight: Share = 0.5
    """What an edge of another relation counts for, at most. A larger relation counts for less."""
    confidence: Positive = 15.0
    """iALS's α: the extra weight of an observed pair."""
    penalty: Positive = 0.5
    """iALS's λ, as a multiple of (1 + α) times the smallest singular value kept."""
    sweeps: Count = 4
    """Few suffice, because the fit starts from the singular vectors."""
    stale_growth: Growth = 1.25
    """An update solves for a target again each time its popularity grows by this factor."""


class SpectralConfig(Config):
    factors: Count = 16
    """Higher ranks are left to SVD and iALS."""
    passes: Count = 20
    """Of subspace iteration. On sparse data, the directions barely stand out from the noise."""
    regularisation: Positive = 0.5
    """The share of the mean degree that is added to each, or tiny cliques would come first."""
    attribute_weight: Share = 0.5
    """What all of a target's attributes together count for, beside one of its sources."""


class TimeConfig(Config):
    spans: tuple[Positive, ...] = (0.3, 0.05, 0.01)
    """Time-decayed popularity: the shares of later edges over which an edge fades by e."""
    cold_start_span: Positive = 0.1
    """The same, for sources with no dated edge under a random split."""
    periods: tuple[Count, ...] = (32, 256)
    """Time-local popularity: coarse and fine numbers of periods with equally many edges."""
    latest_periods: Count = 64
    """The same, where only the source's latest event counts."""
    smoothing: Annotated[int, Ge(0), Le(100)] = 2
    """A period also counts for so many on each side, less and less, as its ends are arbitrary."""
    window: Annotated[int, Ge(2)] = 10
    """Co-occurrence: so many consecutive events of a source stand for one session."""
    memories: tuple[Positive, ...] = (2, 10)
    """Sequential kNN: the numbers of later events over which one fades by e."""
    horizon: Positive = 6
    """An event is left out after so many memories, when it weighs a quarter of a percent."""
    activity_discount: Share = 0.5
    """As for popularity."""
    knn: KnnConfig = KnnConfig()
    walk: WalkConfig = WalkConfig()


class ComponentsConfig(Config):
    knn: KnnConfig = KnnConfig()
    user_knn_powers: tuple[Positive, ...] = (1, 3)
    """The default hybrid's user kNNs share one search, and weigh its results in these ways."""
    two_hop_beam: Positive = 0.5
    """The targets kept before each hop of two-hop kNN, as a multiple of the neighbours."""
    closest_neighbours: Count = 5
    """Of an item's neighbours, so many are also scored on their own."""
    many_new: Share = 0.02
    """From this share of new targets, they also get a component that costs every list some time."""
    popularity: PopularityConfig = PopularityConfig(0.5)
    """For the default hybrid. The paper's hybrids count plainly."""
    segment_popularity: SegmentPopularityConfig = SegmentPopularityConfig()
    statistics: StatisticConfig = StatisticConfig()
    walk: WalkConfig = WalkConfig()
    content: ContentKnnConfig = ContentKnnConfig()
    ease: EaseConfig = EaseConfig()
    factorisation: FactorisationConfig = FactorisationConfig()
    spectral: SpectralConfig = SpectralConfig()
    time: TimeConfig = TimeConfig()
    sequence: SequenceConfig = SequenceConfig()

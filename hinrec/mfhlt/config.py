"""Every setting of MFHLT. A fitted model stores its config, so later defaults do not change it."""

from typing import Annotated

from annotated_types import Ge, Gt, Interval, MinLen

from hinrec.model.config import Config

type Count = Annotated[int, Interval(ge=1, le=1_000_000_000)]
type Size = Annotated[int, Interval(ge=1, le=256)]
type Iterations = Annotated[int, Interval(ge=1, le=10_000)]
type Positive = Annotated[float, Interval(ge=1e-6, le=1e12)]
type Share = Annotated[float, Interval(gt=0, lt=1)]
type Fraction = Annotated[float, Interval(ge=0, le=1)]
type Choices = Annotated[tuple[Positive, ...], MinLen(1)]


class FeatureConfig(Config):
    """How a feature becomes topic proportions θ."""

    topics: Size = 16
    """Per word-like feature. The paper uses 10 to 20."""
    alpha: Positive = 0.1
    """The pseudo-count of θ. The paper's 1 drowns short documents."""
    beta: Positive = 0.01
    """The pseudo-count of φ, small because vocabularies are large."""
    em_steps: Iterations = 15
    """From a spectral start, topics change little after so many."""
    fold_in_steps: Iterations = 30
    """More than `em_steps`, since a new node's θ starts uniform."""
    refresh_steps: Iterations = 3
    """For θ and q of a known node with new edges, which start from their fitted values."""
    length_prior: Positive = 5.0
    """Added to the squared length of a node's words, so that one word does not count as many."""
    profile_penalty: Positive = 2.0
    """Shrinks the profile of a topic that few nodes have. It affects matches, not scores."""
    quantiles: Annotated[tuple[Fraction, ...], MinLen(2)] = (0, 0.05, 0.2, 0.4, 0.6, 0.8, 0.95, 1)
    """Where a number has its knots: closer in the tails, where effects bend most."""
    vocabulary: Count = 20_000
    """The commonest words kept of free text. Rarer ones meet too few ratings to be learned."""
    components: Size = 24
    """The principal components kept of an embedding. Its neighbourhood uses all dimensions."""


class LeakageConfig(Config):
    """When a feature is taken to have been computed from the ratings."""

    max_variance_ratio: Share = 0.8
    """A feature that knows nothing of the noise has 1 or more. An average over the training and
    the held-out ratings has the held-out share, such as 0.2."""
    significance: Share = 1e-4
    """Small, because each feature is tested on several groups of nodes."""
    rating_counts: tuple[Count, ...] = (1, 3, 10, 30)
    """Nodes with at most so many ratings are also tested apart: there a leak outweighs rounding."""
    words: Size = 64
    """The commonest words that are tested. A rating scale has fewer levels."""
    nodes: Count = 2000
    """Of each group, those that are tested: enough to tell 0.8 from 1."""
    correlation: Share = 0.9
    """With the mean ratings, above which a number is one of them. Real attributes stay below."""
    correlation_on_scale: Share = 0.5
    """The same for a number on the rating scale, which needs less proof."""


class LinkConfig(Config):
    """The logistic link from latent scores to ratings."""

    margin: Positive = 0.06
    """How far past each end of the scale it levels off, so that the ends can be reached."""
    easing: Annotated[float, Interval(gt=0, le=0.5)] = 0.04
    """The share at each end in which predictions are squeezed into the scale, in their order."""
    min_slope: Share = 0.05
    """Bounds the Gauss-Newton step of a rating that lies far out on the curve."""
    noise_power: Annotated[float, Interval(ge=0, le=2)] = 0.75
    """A rating's variance goes with this power of the slope: ratings vary least at the ends."""


class ValidationConfig(Config):
    """Which of the target's ratings are held out of the trial fit."""

    share: Share = 0.1
    """Small enough that what suits the trial fit suits the final one."""
    max_share: Share = 0.25
    """Taken where `share` would hold out too few."""
    min_ratings: Count = 20
    """With fewer held out, nothing is chosen by validation."""
    max_ratings: Count = 30_000
    """More would sharpen no choice."""
    dampings: Choices = (2.0, 4.0, 8.0, 16.0, 32.0)
    """The penalties that are tried for the biases."""
    damping: Positive = 4.0
    """The one used without validation."""
    tolerance: Share = 2e-4
    """An iteration that lowers the error by less than this share of it is the last."""
    max_iterations: Iterations = 20
    """The paper's solver converges in about ten."""


class StartConfig(Config):
    """A starting point. Variational Bayes can settle with no factors at all, or with too many."""

    loading_variance: Positive = 0.005
    """The prior variance of A and B. A small one suits sparse ratings."""
    map_steps: Annotated[int, Ge(0)] = 0
    """For so many steps vectors are point estimates, which lets weak factors grow."""


class VariationalConfig(Config):
    """The solver of the preset `default`. Variances are for ratings of variance 1."""

    factors: tuple[Size, Size, Size] = (7, 15, 31)
    """For sparse, middling and dense ratings. With a bias, these fill whole vector registers."""
    densities: tuple[Positive, Positive] = (6.0, 50.0)
    """The ratings per node from which the second and the third can be told apart."""
    factor_variance: Positive = 0.1
    """The prior variance of a factor's ε, before it is learned."""
    bias_variance: Positive = 0.15
    """That of a bias. Users and items each explain about this share of ratings' variance."""
    variance_prior_nodes: Positive = 30.0
    """How many nodes those two priors are worth, at most: they matter only on tiny graphs."""
    loading_prior_count: Positive = 2.0
    """How many loadings `loading_variance` is worth, so that a useless feature can fade out."""
    noise_precision: Positive = 1.5
    """At the start. A fit explains about a third of the variance."""
    max_precision_ratio: Annotated[float, Ge(1)] = 2.0
    """Of another site to the target's. A site of nearly equal ratings would else drown it."""
    noise_prior_ratings: Positive = 16.0
    """How many ratings it takes to move a user's noise level halfway from the site's."""
    joint_steps: tuple[Iterations, ...] = (3, 6)
    """The iterations after which ratings move the topics. Each costs as much as several others."""
    shrunk_start: StartConfig = StartConfig()
    """Always tried."""
    loose_start: StartConfig = StartConfig(0.02, 3)
    """Kept if it validates clearly better."""
    two_starts_below: Annotated[int, Ge(0)] = 50_000
    """With fewer ratings the start matters, and a second trial is cheap."""
    penalty_multipliers: Choices = (0.8, 2.0, 4.0, 8.0)
    """Of the learned penalties, tried in turn. Variational Bayes shrinks a little too much."""
    min_iterations: Iterations = 8
    """The error can stall before the topics have moved."""
    final_iterations: Iterations = 3
    """On all ratings, continuing from the trial fit, which is already close."""


class AscentConfig(Config):
    """The paper's solver, as the preset `tuned` and the baselines use it."""

    factors: Size = 10
    """Point estimates overfit with more."""
    penalties: Choices = (64.0, 32.0, 16.0, 8.0, 4.0, 2.0)
    """The values of λ that are tried in turn, until the error has clearly risen."""
    penalty: Positive = 8.0
    """The λ used without validation."""
    min_iterations: Iterations = 4
    """The error can rise at first, while A and f leave their starting values."""
    own_taste: Fraction = 0.4
    """The α of the baselines ExSoc and ImSoc, as their authors set it."""
    implied_ties: Count = 10
    """The most correlated users that ImSoc mixes into a taste, about as many as users follow."""
    full_overlap: Count = 10
    """A correlation over fewer shared items is scaled down in proportion."""


class PaperConfig(Config):
    """The preset `paper`, with the values of section 6.2.1."""

    factors: Size = 30
    penalty: Positive = 5.0
    """λ."""
    feature_penalty: Positive = 2.0
    """λ_f and λ_A."""
    pseudo_count: Positive = 1.0
    """α and β."""
    iterations: Iterations = 10
    damping: Positive = 5.0
    """Of the biases, for which the paper gives no value."""


class ResidualConfig(Config):
    """Neighbourhood residuals (Koren, 2008), and those of ratings made at nearby times."""

    neighbours: Count = 100
    """Per node. Further ones are too dissimilar to count."""
    damping: Positive = 1.0
    """Added to the sum of similarities, so that one distant neighbour moves a score little."""
    cosine_power: Positive = 2.0
    """Sharpens the cosine of words and of content vectors."""
    factor_power: Positive = 8.0
    """Sharpens that of factors: in so few dimensions only a close match tells."""
    max_links: Count = 1000
    """A hub keeps so many of its friends, those with the most ratings."""
    max_words: Count = 64
    """A node is compared by its rarest words, which bounds the search."""
    max_dense_candidates: Count = 5000
    """Neighbours by factors are among the most rated items, whose factors are certain."""
    search_work: Positive = 1e9
    """The additions that an exact search may take, about a second's worth. Past it, it prunes."""
    user_days: tuple[Annotated[float, Gt(0)], ...] = (0.005, 1.0, 100.0)
    """Time scales of a user's residuals: one sitting, one day's mood, and slow drift."""
    item_days: tuple[Annotated[float, Gt(0)], ...] = (365.0,)
    """Those of an item's, whose standing changes slowly."""
    min_z: Positive = 2.0
    """The standard errors of held-out ratings that a neighbourhood must explain to be kept."""
    min_held_out: Count = 500
    """With fewer held-out ratings, one that passed by luck would do real harm."""


class ChoiceConfig(Config):
    """The model of what a user chooses to rate, which lists blend with the predicted rating."""

    weights: tuple[Positive, ...] = (0.25, 0.5, 1.0, 2.0)
    """Those tried for the log lift, in standard deviations of ratings. [] lists by rating."""
    walk_shares: Annotated[tuple[Fraction, ...], MinLen(1)] = (0.5, 0.9)
    """Those tried for RP3beta's part of the probability. Popularity does better on thin data."""
    neighbours: Count = 50
    """Per item. More add little to a top ten."""
    activity_power: Fraction = 0.5
    """Discounts walks through active users, whose items have less in common."""
    popularity_power: Fraction = 0.15
    """The β of RP3beta. Sparse data does best near 0, and dense data above 0.25."""
    max_history: Count = 500
    """The items that walks reach through one user, which bounds the work that a hub causes."""
    uniform_share: Share = 0.02
    """Of the probability, spread over all items, so that one with no ratings can be listed."""
    refresh_change: Positive = 0.2
    """An update finds an item's neighbours anew once its popularity has changed by this share."""
    sources: Count = 2000
    """Whose lists are validated. It bounds the time, and is enough to tell the weights apart."""
    max_scores: Count = 10_000_000
    """Fewer sources are taken where they would have more scores than this between them."""
    min_sources: Count = 30
    """With fewer, lists go by rating alone."""
    min_z: Positive = 2.0
    """The standard errors by which held-out choices must be predictable, lest noise enter lists."""
    cutoff: Count = 20
    """The length of the lists that are validated."""


class MfhltConfig(Config):
    """The settings of `fit_mfhlt`. In a TOML file, each nested config is a table."""

    factors: Size | None = None
    """The length of q. By default the preset chooses."""
    joint: bool = True
    """Whether ratings move the topics, which is the paper's contribution."""
    iterations: Iterations | None = None
    """Of the final fit. By default the preset chooses."""
    fold_in_steps: Annotated[tuple[Positive, ...], MinLen(1)] = (1, 0.5, 0.5, 0.5, 0.5, 0.5)
    """Gauss-Newton step sizes for a new node. Whole steps can swing between the scale's ends."""
    moment_nodes: Count = 20_000
    """A sample of so many gives each feature's mean and variance, to about 1%."""
    content_ratings: Positive = 5.0
    """In `similar`, text and vectors count for as much as the factors of so many ratings."""
    interval_z: Positive = 1.645
    """Half the width of `low` to `high` in standard deviations, which holds nine ratings in ten."""
    features: FeatureConfig = FeatureConfig()
    leakage: LeakageConfig = LeakageConfig()
    link: LinkConfig = LinkConfig()
    validation: ValidationConfig = ValidationConfig()
    variational: VariationalConfig = VariationalConfig()
    ascent: AscentConfig = AscentConfig()
    paper: PaperConfig = PaperConfig()
    residuals: ResidualConfig = ResidualConfig()
    choice: ChoiceConfig = ChoiceConfig()

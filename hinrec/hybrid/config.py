"""The settings of a hybrid, with the reason for each default."""

from typing import Annotated, Literal

from annotated_types import Ge, Gt, Le

from hinrec.model.config import Config
from hinrec.model.training import TrainingConfig
from hinrec.scorers.config import ComponentsConfig, Count, Positive, Share


class FoldsConfig(Config):
    pairs: Count = 30_000
    """Folds are added until they hold out about this many pairs. More add little."""
    max_ordered: Count = 5
    """The most folds in order of time. Each reaches further into the past."""
    latest_share: Annotated[float, Gt(0), Le(0.5)] = 0.1
    """What a fold in time holds out: about as much as arrives between two fits."""
    short_histories: tuple[int, ...] = (0, 1, 2, 4)
    """Some sources are cut down to these lengths, where the data has few such cold-start users."""
    short_share: Share = 0.02
    """The share of a fold's sources that should have each of those lengths."""
    new_item_share: Annotated[float, Ge(0), Le(0.5)] = 0.08
    """The share of the described targets that lose all their edges, to stand in for new ones."""
    stand_ins_per_new: Annotated[float, Ge(0), Le(2)] = 2.0
    """Where many targets are new, a random fold has so many stand-ins for each, if that is more."""
    new_item_odds: Annotated[float, Ge(1)] = 5.0
    """A random fold lacks a fifth of an old target's pairs, but a new target lacks all of its."""
    max_new_share: Share = 0.15
    """The most targets that count as new, as a share of those with a pair. Others are unwanted."""
    shared_fit_share: Share = 0.1
    """Folds of last events share one fit of the components while they differ by no more edges."""
    sources: Count = 20_000
    """The most sources whose candidates the ranker learns from. It bounds the fit's time."""


class SelectionConfig(Config):
    sources: Count = 5000
    """The sources on which components are compared. Mixture weights need no more."""
    pairs_per_source: Count = 12
    """So that very active sources do not dominate."""
    retrievers: Count = 20
    """The most components that score all targets. It bounds the cost of a list."""
    min_weight: Share = 0.03
    """The mixture weight that a longest walk must earn, as those cost the most."""
    clear_gain: Positive = 0.02
    """The bits per held-out pair at which a path clearly knows more than popularity."""
    useful_share: Share = 0.005
    """The part of the best gain that some path must reach for its relations to be used."""
    many_sources: Count = 50_000
    """From so many, the ranker is also tried without user kNN, whose scattered reads are slow."""
    gain_work: Positive = 5e6
    """The multiplications spent on each information gain, which only `summary` shows."""


class RankerConfig(Config):
    hidden: Count = 32
    """Hidden units per run. Larger rankers did no better."""
    runs: Count = 2
    """Independent runs, averaged."""
    sampled_candidates: Count = 72
    """A training list is thinned to this many by importance sampling, for speed."""
    batch: Count = 32
    """Lists per step of Adam."""
    epochs: Positive = 20
    """Passes over the lists, within the bounds on steps."""
    min_steps: Count = 100
    max_steps: Count = 6000
    """About four seconds."""
    rate: Positive = 0.01
    """Adam's rate at the start. It falls to 0."""
    linear_penalty: Positive = 60.0
    """Draws the linear weights to the mixture's order, more so where lists are few."""
    hidden_penalty: Positive = 5.0
    """Draws the hidden layer to 0 in the same way."""
    ample_lists: Count = 12_000
    """With fewer, the epochs shrink and the hidden penalty grows, by up to a factor of 2. A ranker
    that fits few lists closely misjudges queries unlike them, such as very short ones."""
    caution: Positive = 60.0
    """Multiplies both penalties where no path clearly beats popularity."""
    min_dislike_weight: Positive = 0.05
    """Likeness to a dislike always lowers a score, by at least this per standard deviation."""
    new_item_weight: Annotated[float, Ge(0)] = 1.0
    """What a list of new targets alone counts for, beside an ordinary one."""
    min_lists: Count = 20
    """With fewer, the mixture's order is kept."""


class SwarmConfig(Config):
    """The WHyLDR paper gives none of these."""

    particles: Count = 20
    steps: Count = 30
    """With the particles, 600 trials. Recall has levelled off by then."""
    list_length: Count = 10
    """The cut-off of the recall that is maximised."""
    sources: Count = 6000
    """The most sources whose candidates' scores are cached."""
    max_speed: Positive = 0.15
    """Without it, particles pile up on the bounds."""


class HybridConfig(Config):
    weights: Literal["learned", "pso", "gain"] = "learned"
    """A learned ranker, or the paper's HM-1 (`pso`) or HM-IGW (`gain`)."""
    kinds: tuple[str, ...] = ()
    """Build only these kinds of component. By default they are chosen by validation."""
    threshold: Share = 0.0
    """Leave out components whose gain over H(A) is lower (HM-T0.1, HM-T0.2)."""
    budget: Annotated[float, Gt(0), Le(10)] = 1.0
    """Multiplies the metapaths tried and the examples that the ranker learns from."""
    split: Literal["auto", "random", "time", "last"] = "auto"
    """What to predict. `auto` is both `time` and `last` where edges have times, else `random`."""
    objective: Literal["liked", "any"] = "liked"
    """Whether only a high rating is a hit and a low one a dislike, or every pair is a hit."""
    repeats: bool | None = None
    """Whether to recommend what a source already has. By default, if the data shows repeats."""
    seed: Annotated[int, Ge(0)] = 0
    """Picks the held-out edges."""
    candidates: Count = 200
    """How many targets the mixture retrieves for the ranker."""
    retrieved_per_row: Annotated[int, Ge(0)] = 256
    """Retrieval reads so many of a hub's likeliest targets, or with 0 all. The ranker sees all."""
    retrieved_popular: Annotated[int, Ge(0)] = 1000
    """So many further popular targets compete with those that a query reaches, or with 0 all."""
    new_candidates: Annotated[int, Ge(0)] = 48
    """How many more are targets that nobody has yet, which the mixture would seldom retrieve."""
    new_item_likeness: Positive = 3.0
    """In choosing those, a cosine of 1 counts for so many times an average target's probability."""
    activity_bands: tuple[int, ...] = (1, 2, 8, 24, 64)
    """The history lengths at which the mixture's weights change."""
    component_refit_share: Positive = 0.03
    """Once updates have changed this share of the edges, the next fits the components again."""
    training: TrainingConfig = TrainingConfig()
    components: ComponentsConfig = ComponentsConfig()
    folds: FoldsConfig = FoldsConfig()
    selection: SelectionConfig = SelectionConfig()
    ranker: RankerConfig = RankerConfig()
    swarm: SwarmConfig = SwarmConfig()

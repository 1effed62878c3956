"""The held-out edges that the default hybrid learns from."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from hinrec import progress
from hinrec.errors import RequestError
from hinrec.graph.network import Network
from hinrec.hybrid.config import FoldsConfig
from hinrec.model import splits
from hinrec.model.lists import pair_counts
from hinrec.model.queries import Queries
from hinrec.model.scorer import Scorer
from hinrec.model.splits import Split
from hinrec.model.training import Training
from hinrec.model.validation import HeldOut
from hinrec.scorers.neighbourhood.new_items import described, is_new
from hinrec.scorers.temporal import clock

SPLITS = ("random", "time", "last")


@dataclass(frozen=True, eq=False)
class QuerySource:
    """Where a fold's queries come from."""

    training: Training
    observable: np.ndarray | None
    """Marks the targets that could be hits. One that is new in the whole network never is."""
    new_pairs: csr_array | None = None
    """Sources × targets: the hits that the stand-ins for new targets lost."""
    new_item_odds: float = 1.0
    """How many times likelier a new target of the whole network is than its stand-ins here."""
    later: bool = False
    """Whether the queries have events that the fold's components were not fitted on."""

    def queries(self, sources: np.ndarray) -> Queries:
        return Queries(
            self.training, sources, hidden=np.full(len(sources), -1) if self.later else None
        )


@dataclass(frozen=True, eq=False)
class Fold:
    held_out: HeldOut
    split: str
    source: QuerySource
    fitted_on: Training
    """The training data of this fold, or of an earlier one whose components it shares."""

    def fitted(self, scorer: Scorer) -> Scorer:
        return self.fitted_on.once(scorer, lambda: scorer.fit(self.fitted_on))


def splits_for(training: Training, split: str) -> tuple[str, ...]:
    """The splits to learn from. `auto` is in order of time if most sources' edges have one."""
    hop = training.target.hops[0]
    edges = training.network[hop]
    if split != "auto":
        if split != "random" and edges.time is None:
            raise RequestError(f"{hop.relation} has no times. Choose a random split.")
        return (split,)
    if edges.time is None or np.isnan(edges.time).mean() > 0.5:
        return ("random",)
    return ("time", "last") if np.nanmin(edges.time) < np.nanmax(edges.time) else ("random",)


def folds_of(training: Training, kinds: tuple[str, ...], config: FoldsConfig) -> list[Fold]:
    if "random" not in kinds:
        shared = replace(config, pairs=config.pairs // len(kinds))
        if folds := [fold for kind in kinds for fold in _in_order(training, kind, shared)]:
            return folds
        progress.note("No pairs came after others, so random ones are held out instead.")
    return _at_random(training, config)


def _at_random(training: Training, config: FoldsConfig) -> list[Fold]:
    """Where edges have times, the first fold ends a little early, and sees who arrives next."""
    target, edges = training.target, len(training.network[training.target.hops[0]])
    parts = 10 if edges > 2 * config.pairs else 5
    wanted, folds = max(round(config.pairs * parts / edges), 1), []
    if arrivals := _arrivals(training, config):
        past = replace(training, network=arrivals.train)
        held = splits.partitions(past.network, target, parts, training.seed) == 0
        folds.append(_fold(training, past, "random", config, parts, held, arrivals))
    partition = splits.partitions(training.network, target, parts, training.seed)
    turns = range(min(wanted - len(folds), parts))
    return folds + [
        _fold(training, training, "random", config, part, partition == part) for part in turns
    ]


def _in_order(training: Training, kind: str, config: FoldsConfig) -> list[Fold]:
    """Each fold holds out the latest of what the one before it kept."""
    target, edges = training.target, len(training.network[training.target.hops[0]])
    cuts: list[Split] = []
    network, pairs = training.network, 0
    while pairs < config.pairs:
        times = network[target.hops[0]].time
        shared = kind == "last" and pairs < config.shared_fit_share * edges
        if times is None or np.isnan(times).all() or len(cuts) >= config.max_ordered * (1 + shared):
            break
        if kind == "time":
            later = splits.by_time(network, target, config.latest_share, training.repeats, True)
        else:
            later = splits.leave_last_out(network, target, training.repeats, True)
        if not len(later.sources) or not replace(training, network=later.train).history.nnz:
            break
        cuts.append(later)
        network, pairs = later.train, pairs + len(later.sources)
    folds: list[Fold] = []
    for number, later in reversed(list(enumerate(cuts))):
        past, base = replace(training, network=later.train), folds[-1].fitted_on if folds else None
        if kind == "last" and base and _nearly_same(base, past, config.shared_fit_share):
            held_out = HeldOut.from_splits(past, [later])
            source = QuerySource(held_out.training, _observable(training), later=True)
            folds.append(Fold(held_out, kind, source, base))
        else:
            nothing = np.zeros(len(later.train[target.hops[0]]), dtype=bool)
            folds.append(_fold(training, past, kind, config, number, nothing, later))
    return folds


def _nearly_same(earlier: Training, later: Training, share: float) -> bool:
    same_nodes = earlier.network.schema.labels == later.network.schema.labels
    return same_nodes and earlier.history.nnz >= (1 - share) * later.history.nnz


def _observable(whole: Training) -> np.ndarray | None:
    new = whole.shared(is_new)
    return ~new if new.any() else None


def _arrivals(training: Training, config: FoldsConfig) -> Split | None:
    """The latest pairs of those sources that had no dated edge before them, if there are any."""
    if not clock.is_timed(training):
        return None
    later = splits.by_time(training.network, training.target, config.latest_share)
    past = Queries.everyone(replace(training, network=later.train))
    new = np.isinf(clock.last_seen(past))[later.sources]
    ratings = None if later.ratings is None else later.ratings[new]
    return (
        Split(later.train, later.sources[new], later.targets[new], ratings) if new.any() else None
    )


def _fold(
    whole: Training,
    past: Training,
    kind: str,
    config: FoldsConfig,
    number: int,
    held: np.ndarray,
    *later: Split,
) -> Fold:
    """Hold out the `held` edges of `past`, beside any `later` pairs that it already lacks."""
    random = np.random.default_rng([whole.seed, number])
    held = held | _cold_start_edges(past, kind, config, random)
    split = splits.hold_out(past.network, past.target, held, keep_undated=True)
    described_count, unchosen, new = _new_item_counts(whole, config)
    share, odds = config.new_item_share, 1.0
    if kind == "random":
        odds += (config.new_item_odds - 1) * new / max(unchosen, 1)
        if share:
            share = max(share, config.stand_ins_per_new * new / max(described_count, 1))
    network, new_pairs = _with_new_items(replace(past, network=split.train), share, random)
    held_out = HeldOut.from_splits(past, [replace(split, train=network), *later])
    source = QuerySource(held_out.training, _observable(whole), new_pairs, odds)
    return Fold(held_out, kind, source, held_out.training)


def _new_item_counts(whole: Training, config: FoldsConfig) -> tuple[int, int, float]:
    """The described targets, those of them with no pair, and about how many of those are new.

    The others are unwanted, or so rare that their few pairs are all missing. The rare are estimated
    from the targets with one pair (Good and Turing).
    """
    counts = whole.shared(pair_counts)[described(whole)]
    unchosen, rare = (
        int((counts == 0).sum()),
        (counts == 1).sum() / max(config.new_item_odds - 1, 1),
    )
    new = np.clip(unchosen - rare, 0, config.max_new_share * (counts > 0).sum())
    return len(counts), unchosen, float(new)


def _with_new_items(
    training: Training, share: float, random: np.random.Generator
) -> tuple[Network, csr_array | None]:
    """The network in which some described targets have lost all their edges, and the lost hits."""
    network, target = training.network, training.target
    chosen = described(training) & (random.random(training.shape[1]) < share)
    if len(target) > 1 or not chosen.any():
        return network, None
    lost = splits.hold_out(network, target, chosen[network[target.hops[0]].targets])
    hit = slice(None) if lost.ratings is None else ~(lost.ratings < training.liked_from)
    pairs = lost.sources[hit], lost.targets[hit]
    return lost.train, csr_array((np.ones(len(pairs[0]), bool), pairs), training.shape)


def _cold_start_edges(
    training: Training, kind: str, config: FoldsConfig, random: np.random.Generator
) -> np.ndarray:
    """A mask of the edges that a few light sources lose, to stand in for cold-start users.

    Many data sets keep only sources with long histories, and would teach nothing about short ones.
    To predict the future, those are taken that were active last.
    """
    starts = training.network[training.target.hops[0]].matrix.indptr
    degrees, lost = np.diff(starts), np.zeros(starts[-1], dtype=bool)
    active = degrees[degrees > 0]
    quota = round(config.short_share * len(active))
    lacking = [length for length in config.short_histories if (active <= length + 1).sum() < quota]
    light = np.flatnonzero((degrees > 0) & (degrees <= np.median(active)))
    if kind == "time":
        latest = clock.last_seen(Queries(training, light))
        light = light[np.argsort(-latest)[: quota * len(lacking)]]
    chosen = random.permutation(light)[: quota * len(lacking)]
    for source, length in zip(chosen, np.repeat(lacking, quota), strict=False):
        lost[starts[source] + random.permutation(degrees[source])[length:]] = True
    return lost

"""The held-out edges that the default hybrid learns from."""

from dataclasses import dataclass, field, replace

import numpy as np

from hinrec import progress
from hinrec.errors import RequestError
from hinrec.hybrid.config import FoldsConfig
from hinrec.model import splits
from hinrec.model.queries import Queries
from hinrec.model.scorer import Scorer
from hinrec.model.splits import Split
from hinrec.model.training import Training
from hinrec.model.validation import HeldOut
from hinrec.scorers.temporal import clock

SPLITS = ("random", "time", "last")


@dataclass(frozen=True, eq=False)
class Fold:
    held_out: HeldOut
    split: str
    _fitted: dict[Scorer, Scorer] = field(default_factory=dict)

    def fitted(self, scorer: Scorer) -> Scorer:
        if scorer not in self._fitted:
            self._fitted[scorer] = scorer.fit(self.held_out.training)
        return self._fitted[scorer]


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
        folds.append(_fold(past, "random", config, parts, held, arrivals))
    partition = splits.partitions(training.network, target, parts, training.seed)
    turns = range(min(wanted - len(folds), parts))
    return folds + [_fold(training, "random", config, part, partition == part) for part in turns]


def _in_order(training: Training, kind: str, config: FoldsConfig) -> list[Fold]:
    """Each fold holds out the latest of what the one before it kept."""
    folds: list[Fold] = []
    target, pairs = training.target, 0
    while len(folds) < config.max_ordered and pairs < config.pairs:
        times = training.network[target.hops[0]].time
        if times is None or np.isnan(times).all():
            break
        if kind == "time":
            later = splits.by_time(
                training.network, target, config.latest_share, training.repeats, True
            )
        else:
            later = splits.leave_last_out(training.network, target, training.repeats, True)
        training = replace(training, network=later.train)
        if not len(later.sources) or not training.history.nnz:
            break
        nothing = np.zeros(len(training.network[target.hops[0]]), dtype=bool)
        folds.append(_fold(training, kind, config, len(folds), nothing, later))
        pairs += folds[-1].held_out.truth.nnz
    return folds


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
    whole: Training, kind: str, config: FoldsConfig, number: int, held: np.ndarray, *later: Split
) -> Fold:
    """Hold out the `held` edges, beside any `later` pairs that the network already lacks."""
    random = np.random.default_rng([whole.seed, number])
    held = held | _cold_start_edges(whole, kind, config, random)
    split = splits.hold_out(whole.network, whole.target, held, keep_undated=True)
    return Fold(HeldOut.from_splits(whole, [split, *later]), kind)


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

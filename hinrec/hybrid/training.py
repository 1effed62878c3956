"""Fitting the default hybrid: choose components, mix them and train the ranker, all on held-out
edges, then rebuild the components on the whole network."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from hinrec import compute, progress
from hinrec.components.base import Component, Task
from hinrec.components.classic import TEMPERING, Popularity
from hinrec.components.panel import Panel
from hinrec.graph.schema import Relation
from hinrec.hybrid import ranked, ranker, weighted
from hinrec.hybrid.folds import Fold, folds_of
from hinrec.hybrid.mixture import Evidence
from hinrec.hybrid.ranked import RankedHybrid, Shortlister
from hinrec.hybrid.ranker import Lists
from hinrec.model.metrics import hits

MOST_SOURCES = 12_000
SCREENED_SOURCES = 5000
MOST_RETRIEVERS = 20
LEAST_SPECULATIVE_WEIGHT = 0.03
TELLING_BITS = 0.02
"""The task gain at which a path clearly knows more than popularity does."""
USEFUL_SHARE = 0.005
"""The part of the best task gain that some path must reach for its relations to count."""
CAUTION = 60
"""How much harder the ranker is held back where no path does."""
SAMPLED_CANDIDATES = 72
GAIN_WORK = 5e6


def train(task: Task, components: Sequence[Component], choose: bool) -> RankedHybrid:
    """Use all the components, or `choose` among them. Popularity always takes part."""
    personal = [each for each in components if each.paths and each.retrieves]
    retrievers = [Popularity((), TEMPERING), *personal]
    others = [each for each in components if not each.retrieves]
    folds = folds_of(task)
    evidence = _evidence(folds, retrievers)
    gains = evidence.task_gains()
    useful = _useful(task, retrievers, gains) if choose else set(task.network.edges)
    if choose:
        kept = _worth_keeping(retrievers, evidence, gains, useful)
        retrievers, evidence, gains = (
            [retrievers[j] for j in kept],
            evidence.only(kept),
            gains[kept],
        )
        others = [rest for each in others if (rest := each.narrowed(useful))]
    chosen, mixture = retrievers + others, evidence.weights()
    lists, typical = _lists(folds, chosen, mixture)
    heeded = [True, *(len(each.paths) != 1 or each.within(useful) for each in chosen)]
    caution = 1 if gains.max() >= TELLING_BITS else CAUTION
    with progress.task("Learning to rank"):
        learned = ranker.train(lists, task.seed, caution, np.tile(heeded, 2))
    mixed = np.pad(mixture[evidence.bands].sum(axis=0) + mixture[0], (0, len(others)))
    return RankedHybrid(
        task.network,
        task.target,
        weighted.build_members(task, chosen, weighted.gains(task, chosen, GAIN_WORK)),
        _influence(learned, lists, mixed),
        mixture,
        learned,
        typical,
        np.pad(gains, (0, len(others)), constant_values=np.nan),
    )


def _evidence(folds: list[Fold], retrievers: list[Component]) -> Evidence:
    found = [Evidence.empty(len(retrievers))]
    for fold in progress.track(folds, "Choosing metapaths"):
        scorers = [each.scorer(fold.task, fold.member(each).learned) for each in retrievers]
        shared = Panel(scorers, fold.task.shape[1]), fold.task.activity
        blocks = fold.blocks(SCREENED_SOURCES // len(folds))
        found += compute.map_blocks(_evidence_block, shared, blocks)
    return Evidence.joined(found)


def _evidence_block(
    shared: tuple[Panel, np.ndarray], block: tuple[np.ndarray, csr_array]
) -> Evidence:
    return Evidence.of(shared[0], *block, shared[1])


def _useful(task: Task, retrievers: list[Component], gains: np.ndarray) -> set[Relation]:
    """The relations on short paths with some task gain. If no path has much, none is ruled out."""
    least = gains.max() * USEFUL_SHARE if gains.max() >= TELLING_BITS else -np.inf
    paths = [
        each.paths[0]
        for each, gain in zip(retrievers, gains, strict=True)
        if gain >= least and len(each.paths) == 1 and not each.speculative
    ]
    return {hop.relation for path in [task.target, *paths] for hop in path.hops}


def _worth_keeping(
    retrievers: list[Component], evidence: Evidence, gains: np.ndarray, useful: set[Relation]
) -> list[int]:
    """Popularity, and the best by task gain. A speculative one must also earn a weight."""
    weights = evidence.weights()[evidence.bands].sum(axis=0) / max(len(evidence.bands), 1)
    earned = (weights >= LEAST_SPECULATIVE_WEIGHT) & (gains >= TELLING_BITS)
    passed = [
        place
        for place in (np.argsort(-gains[1:], kind="stable") + 1).tolist()
        if retrievers[place].narrowed(useful)
        and (earned[place] or not retrievers[place].speculative)
    ]
    passed.sort(key=lambda place: not retrievers[place].indispensable)
    return [0, *sorted(passed[: MOST_RETRIEVERS - 1])]


def _lists(
    folds: list[Fold], components: list[Component], mixture: np.ndarray
) -> tuple[Lists, np.ndarray]:
    """The ranker's examples, and the typical size of each reading. It uses up the folds."""
    found: list[tuple[Lists, np.ndarray]] = []
    share = MOST_SOURCES // len(folds)
    for _ in progress.track(range(len(folds)), "Scoring held-out pairs"):
        fold = folds.pop()
        members = tuple(map(fold.member, components))
        first = Shortlister(fold.task.network, fold.task.target, members, np.zeros(0), mixture)
        first.prepare(fold.task)
        blocks = fold.blocks(share) or [(fold.sources, fold.truth)]
        found += compute.map_blocks(_lists_block, (first, fold.task.seed), blocks)
    lists = Lists.joined([each for each, _ in found])
    sizes = np.concatenate([each for _, each in found])
    typical = sizes.sum(axis=0) / np.float32(max(len(sizes), 1))
    return replace(lists, features=ranked.features(lists.features, sizes, typical)), typical


def _lists_block(
    shared: tuple[Shortlister, int], block: tuple[np.ndarray, csr_array]
) -> tuple[Lists, np.ndarray]:
    """The shortlists that hold a held-out target, with raw readings, and their mean sizes."""
    (first, seed), (sources, truth) = shared, block
    shortlists = first.shortlists(sources)
    held = hits(shortlists.targets, truth)
    rows = np.flatnonzero(held.any(axis=1))
    readings = first.readings(shortlists)[rows]
    ideal = np.cumsum(1 / np.log2(np.arange(2, 12)))[np.diff(truth.indptr)[rows].clip(max=10) - 1]
    places, offsets = _sample(readings[..., 0], held[rows], np.random.default_rng([seed, *sources]))
    lists = Lists(
        np.take_along_axis(readings, places[..., None], axis=1),
        first.context[sources[rows]],
        np.take_along_axis(held[rows] / ideal[:, None], places, axis=1).astype(np.float32),
        offsets.astype(np.float32),
    )
    return lists, ranked.mean_sizes(readings)


def _sample(
    chances: np.ndarray, held: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Priority sampling: the held-out candidates and likely others, with their log weights."""
    chances = np.where(held & (held.sum(axis=1, keepdims=True) < SAMPLED_CANDIDATES), 1e9, chances)
    priorities = chances / (1 - random.random(chances.shape))
    places = np.argsort(-priorities, axis=1)[:, :SAMPLED_CANDIDATES]
    kept = np.take_along_axis(chances, places, axis=1)
    np.put_along_axis(priorities, places, 0, axis=1)
    stands_for = np.maximum(priorities.max(axis=1, keepdims=True) / np.maximum(kept, 1e-30), 1)
    return places, np.where(kept > 0, np.log(stands_for), -np.inf)


def _influence(learned: ranker.Ranker, lists: Lists, mixed: np.ndarray) -> np.ndarray:
    """Each member's share of what sets the candidates on a list apart."""
    some = slice(None, None, 1 + len(lists.credit) // 500)
    own = lists.features[some]
    shares = learned.shares(own, lists.context[some], own.mean(axis=1, keepdims=True))
    sizes = np.abs(ranked.by_member(shares, mixed)).sum(axis=(0, 1))
    return weighted.normalised(sizes if sizes.any() else mixed)

"""The ranker's training examples: candidate lists of held-out sources, with their features."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from hinrec import compute, progress
from hinrec.graph.metapath import Metapath
from hinrec.hybrid.config import HybridConfig
from hinrec.hybrid.features import context_of, features_of, mean_sizes
from hinrec.hybrid.folds import Fold, QuerySource
from hinrec.hybrid.ranker import Ranker
from hinrec.hybrid.ranker_training import Lists
from hinrec.hybrid.retrieval import Retriever
from hinrec.hybrid.selection import Selection
from hinrec.linalg.ranking import top
from hinrec.model import validation
from hinrec.model.metrics import hits

type Context = tuple[tuple[Metapath, ...], bool]
"""The arguments of `context_of` after the queries."""


@dataclass(frozen=True, eq=False)
class Block:
    """What some sources of one fold contribute."""

    lists: Lists
    """Those that hold a held-out target, with raw scores for features."""
    sizes: np.ndarray
    among_new: np.ndarray
    """Marks the lists of new targets alone."""
    test: Test | None


@dataclass(frozen=True, eq=False)
class Test:
    """Whole candidate lists, on which a ranker that has not seen them is measured."""

    candidates: np.ndarray
    scores: np.ndarray
    context: np.ndarray
    truth: csr_array
    popularity_ndcg: np.ndarray

    def ndcgs(self, ranker: Ranker, typical: np.ndarray) -> np.ndarray:
        features = features_of(self.scores, mean_sizes(self.scores), typical)
        scores = ranker.scores(features, self.context)
        places, _ = top(scores, validation.CUTOFF, allowed=self.candidates >= 0)
        lists = np.take_along_axis(self.candidates, places, axis=1)
        return np.array([validation.ndcg(lists, self.truth), self.popularity_ndcg])


@dataclass(frozen=True, eq=False)
class Examples:
    lists: Lists
    typical: np.ndarray
    """The mean size of each score."""
    tested: np.ndarray
    """Marks the lists of the sources that are in `tests`."""
    among_new: np.ndarray
    tests: list[Test]

    def ndcgs(self, ranker: Ranker) -> np.ndarray:
        """Two rows: the NDCG of each tested list, and that of popularity's."""
        found = (test.ndcgs(ranker, self.typical) for test in self.tests)
        return np.hstack([np.zeros((2, 0)), *found])


def examples_of(
    folds: list[Fold],
    selection: Selection,
    context: Context,
    config: HybridConfig,
) -> Examples:
    """It empties `folds`, so that each one's components are freed once they have been used."""
    blocks: list[Block] = []
    fitted_on = None
    share = round(config.folds.sources * config.budget) // len(folds)
    for _ in progress.track(range(len(folds)), "Scoring held-out pairs"):
        fold = folds.pop()
        if fold.fitted_on is not fitted_on:
            fitted_on, components = fold.fitted_on, [fold.fitted(c) for c in selection.components]
            retriever = Retriever(fitted_on, components, selection.mixture, config)
        seen, tested = fold.held_out[:share].halves()
        work = [(*block, False) for block in seen.blocks() or [(seen.sources, seen.truth)]]
        work += [(*block, True) for block in tested.blocks()]
        blocks += compute.map_blocks(_block, (retriever, fold.source, context), work)
    lists = Lists.joined([block.lists for block in blocks])
    sizes = np.concatenate([block.sizes for block in blocks])
    typical = sizes.sum(axis=0) / np.float32(max(len(sizes), 1))
    return Examples(
        replace(lists, features=features_of(lists.features, sizes, typical)),
        typical,
        np.concatenate([np.full(len(block.sizes), bool(block.test)) for block in blocks]),
        np.concatenate([block.among_new for block in blocks]),
        [block.test for block in blocks if block.test],
    )


def _block(
    shared: tuple[Retriever, QuerySource, Context],
    work: tuple[np.ndarray, csr_array, bool],
) -> Block:
    """A source gives a list of all its candidates, and a second of the new ones among them.

    The first has only the held-out pairs as hits, so it teaches how often a new target is chosen.
    The second also has the pairs that those lost, so it teaches which of them is.
    """
    (retriever, source, context_settings), (sources, truth, tested) = shared, work
    queries = source.queries(sources)
    found = retriever.retrieve(queries, source.observable)
    scores, context = (
        retriever.scores(found, found.candidates),
        context_of(queries, *context_settings),
    )
    random = np.random.default_rng([retriever.training.seed, *sources])
    config, listed = retriever.config.ranker, found.candidates >= 0
    tasks, is_new = [(listed, truth, 1.0)], listed & retriever.is_new[found.candidates]
    if source.new_pairs is not None:
        tasks.append((is_new, truth + source.new_pairs[sources], config.new_item_weight))
    parts, sizes = [], mean_sizes(scores)
    for among, relevant, weight in tasks:
        held = hits(found.candidates, relevant) & among
        rows = np.flatnonzero(held.any(axis=1) & (weight > 0))
        gains = weight * held[rows] / _ideal_gains(np.diff(relevant.indptr)[rows])[:, None]
        mixed = scores[rows, :, 0]
        chances = (mixed + 0.2 * mixed.mean(axis=1, keepdims=True) + 1e-20) * among[rows]
        places, offsets = _sample(chances, held[rows], config.sampled_candidates, random)
        offsets -= np.log(source.new_item_odds) * is_new[rows[:, None], places]
        gains = np.take_along_axis(gains, places, axis=1).astype(np.float32)
        lists = Lists(
            scores[rows[:, None], places], context[rows], gains, offsets.astype(np.float32)
        )
        parts.append((lists, sizes[rows]))
    test = None
    if tested:
        test = Test(
            found.candidates, scores, context, truth, validation.popularity_ndcg(queries, truth)
        )
    all_lists, all_sizes = zip(*parts, strict=True)
    among_new = np.arange(sum(map(len, all_sizes))) >= len(all_sizes[0])
    return Block(Lists.joined(list(all_lists)), np.vstack(all_sizes), among_new, test)


def _ideal_gains(counts: np.ndarray) -> np.ndarray:
    """The discounted cumulative gain of a perfect list, for each count of hits."""
    discounts = 1 / np.log2(np.arange(validation.CUTOFF) + 2)
    return np.cumsum(discounts)[counts.clip(max=validation.CUTOFF) - 1]


def _sample(
    probabilities: np.ndarray, held: np.ndarray, size: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Priority sampling: the held-out candidates and likely others, with their log weights."""
    weights = np.where(held & (held.sum(axis=1, keepdims=True) < size), 1e9, probabilities)
    priorities = weights / (1 - random.random(weights.shape))
    places = np.argsort(-priorities, axis=1)[:, :size]
    kept = np.take_along_axis(weights, places, axis=1)
    np.put_along_axis(priorities, places, 0, axis=1)
    stands_for = np.maximum(priorities.max(axis=1, keepdims=True) / np.maximum(kept, 1e-30), 1)
    return places, np.where(kept > 0, np.log(stands_for), -np.inf)

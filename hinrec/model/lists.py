"""Making lists by position: for many sources, for a group, and from a vector of scores."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from hinrec import compute, progress
from hinrec.graph.projection import pairs
from hinrec.linalg.ranking import top
from hinrec.model.constraints import Constraints
from hinrec.model.events import Profile
from hinrec.model.queries import Queries
from hinrec.model.reranking import Ranked, Ranking, arranged
from hinrec.model.scorer import Scorer
from hinrec.model.state import ModelState, unknown
from hinrec.model.training import Training

GROUP_CANDIDATES = 200
"""Each member of a group proposes at least so many, so that a compromise is among them."""
STRATEGIES: dict[str, Callable[..., np.ndarray]] = {"average": np.mean, "least_misery": np.min}
"""How a group's scores become one (Masthoff, 2004)."""

type Limits = Constraints | np.ndarray | None
"""Rules, or just a mask of the targets."""


def for_sources(
    model: ModelState, queries: Queries, ids: np.ndarray, n: int, limits: Limits
) -> Ranked:
    """A row per query. `ids` are those of the queries, by which rules name them."""
    n = min(n, model.training.shape[1])
    blocks = compute.row_blocks(len(queries), 4 * model.training.shape[1], 512)
    if len(blocks) == 1 and len(queries) <= model.scorer.queries_at_once(n):
        return _few(model.scorer, queries, ids, n, limits)
    targets = np.empty((len(queries), n), dtype=np.int32)
    scores = np.empty((len(queries), n), dtype=np.float32)
    parts = ((queries[block], ids[block]) for block in blocks)
    work = [(part.sources, part.profiles, own, n, limits) for part, own in parts]
    lists = compute.map_blocks(_block, model, work)
    shown = progress.track(blocks, "Recommending") if len(blocks) > 1 else blocks
    for block, best in zip(shown, lists, strict=True):
        targets[block], scores[block] = best
    return targets, scores


def for_group(
    scorer: Scorer,
    queries: Queries,
    ids: Sequence[str],
    n: int,
    strategy: str,
    rules: Constraints | None,
) -> Ranked:
    """One row, of targets that no member has and that every member's filters allow."""
    allowed = np.ones(queries.training.shape[1], bool)
    allowed[queries.seen.indices] = False
    if rules and (mask := rules.mask(queries, ids)) is not None:
        allowed &= np.atleast_2d(mask).all(axis=0)
    size = scorer.queries_at_once(len(allowed))
    members = [queries[rows] for rows in compute.row_blocks(len(queries), 0, most=size)]

    def ranking(k: int, mask: np.ndarray) -> Ranked:
        proposed = [scorer.retrieve(few, max(k, GROUP_CANDIDATES), mask)[0] for few in members]
        pool = np.setdiff1d(np.concatenate(proposed), -1).astype(np.int32)
        together = np.full(len(mask), -np.inf)
        if len(pool):
            scores = [scorer.score_candidates(few, np.tile(pool, (len(few), 1))) for few in members]
            together[pool] = STRATEGIES[strategy](np.concatenate(scores), axis=0)
        return _best(together, k, mask)

    return _one_list(ranking, n, allowed, rules, queries.training)


def from_scores(
    training: Training, scores: np.ndarray, n: int, allowed: np.ndarray, rules: Constraints | None
) -> Ranked:
    """One row, given a score for each node."""
    for mask in rules.filters.values() if rules else ():
        allowed = allowed & mask
    return _one_list(partial(_best, scores), n, allowed, rules, training)


def retrieve(scorer: Scorer, queries: Queries, k: int, allowed: np.ndarray | None) -> Ranked:
    """`Scorer.retrieve`, with the most popular targets for the queries of unknown sources."""
    if queries.sources.min() >= 0 or not (strangers := unknown(queries)).any():
        return scorer.retrieve(queries, k, allowed)
    counts = queries.training.shared(pair_counts)
    targets, scores = top(np.tile(counts, (len(queries), 1)), k, allowed=allowed)
    if len(known := np.flatnonzero(~strangers)):
        own = allowed if allowed is None or allowed.ndim == 1 else allowed[known]
        targets[known], scores[known] = scorer.retrieve(queries[known], k, own)
    return targets, scores


def pair_counts(training: Training) -> np.ndarray:
    """How many sources each target has, whatever their ratings."""
    return pairs(training.network, training.target).sum(axis=0)


def _block(
    model: ModelState, block: tuple[np.ndarray, Mapping[int, Profile], np.ndarray, int, Limits]
) -> Ranked:
    sources, profiles, ids, n, limits = block
    queries = Queries(model.training, sources, profiles)
    few = compute.row_blocks(len(queries), 0, most=model.scorer.queries_at_once(n))
    return _stacked([_few(model.scorer, queries[rows], ids[rows], n, limits) for rows in few])


def _few(scorer: Scorer, queries: Queries, ids: np.ndarray, n: int, limits: Limits) -> Ranked:
    if not isinstance(limits, Constraints):
        return retrieve(scorer, queries, n, limits)
    mask = limits.mask(queries, ids.tolist())
    if not limits.rearranges:
        return retrieve(scorer, queries, n, mask)
    shape = len(queries), queries.training.shape[1]
    masks = np.broadcast_to(True if mask is None else mask, shape)
    rankings = (partial(_of_query, scorer, queries[row : row + 1]) for row in range(len(queries)))
    return _stacked(
        [
            _one_list(ranking, n, own, limits, queries.training)
            for ranking, own in zip(rankings, masks, strict=True)
        ]
    )


def _one_list(
    ranking: Ranking, n: int, allowed: np.ndarray, rules: Constraints | None, training: Training
) -> Ranked:
    if rules and rules.rearranges:
        positions, scores = arranged(ranking, min(n, len(allowed)), allowed, rules, training)
    else:
        positions, scores = ranking(n, allowed)
    return positions[None], scores[None]


def _of_query(scorer: Scorer, query: Queries, k: int, allowed: np.ndarray) -> Ranked:
    positions, scores = retrieve(scorer, query, k, allowed)
    return positions[0], scores[0]


def _best(scores: np.ndarray, k: int, allowed: np.ndarray) -> Ranked:
    positions, values = top(scores[None], k, allowed=allowed)
    return positions[0], values[0]


def _stacked(rows: list[Ranked]) -> Ranked:
    positions, scores = map(np.concatenate, zip(*rows, strict=True))
    return positions, scores

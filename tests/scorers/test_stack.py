"""A stack against its scorers written out on dense matrices."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array, eye_array, random_array

from hinrec.linalg.kernels import ALL, Rows
from hinrec.model.queries import Queries
from hinrec.scorers.stack import Depth, Stack
from hinrec.scorers.weights import LinearScorer, SparseProduct
from tests.model.fixed import Fixed
from tests.networks import RATED
from tests.scorers.plain import training_of

SOURCES, TARGETS = 7, 9
TRAINING = training_of({RATED: [(f"u{b % SOURCES}", f"b{b}") for b in range(TARGETS)]})


class Sparse(LinearScorer):
    rows: csr_array
    factors: list
    beam: int = ALL

    def fit(self, training):
        return self

    def encode(self, queries):
        return Rows.of(self.rows[queries.sources])

    def weights(self):
        return SparseProduct(self.factors, self.beam)

    def score(self, queries):
        scores = self.rows[queries.sources].toarray()
        for factor in self.factors:
            places = np.argsort(np.argsort(-scores, axis=1), axis=1)
            scores = (scores * (places < self.beam)) @ factor.toarray()
        return scores


class Dense(LinearScorer):
    sources: np.ndarray
    targets: np.ndarray

    def fit(self, training):
        return self

    def encode(self, queries):
        return self.sources[queries.sources]

    def weights(self):
        return self.targets

    def score(self, queries):
        return self.sources[queries.sources] @ self.targets.T


random = np.random.default_rng(0)
HISTORY, FRIENDS, TAGS, TAGGED = (
    random_array(shape, density=0.5, rng=random, format="csr")
    for shape in [(SOURCES, TARGETS), (SOURCES, SOURCES), (TARGETS, 30), (30, TARGETS)]
)
SCORERS = [
    Sparse(HISTORY, [eye_array(TARGETS, format="csr")]),
    Sparse(FRIENDS, [HISTORY]),
    Sparse(FRIENDS, [FRIENDS, HISTORY], beam=3),
    Sparse(HISTORY, [TAGS, TAGGED], beam=2),
    Dense(random.normal(size=(SOURCES, 3)), random.normal(size=(TARGETS, 3))),
    Dense(np.ones((SOURCES, 1)), np.arange(TARGETS)[:, None]),
    Fixed(random.random(TARGETS)),
]


@given(
    st.lists(st.sampled_from(SCORERS), min_size=1, max_size=6),
    st.lists(st.integers(0, SOURCES - 1), max_size=4),
    st.integers(1, 6),
)
def test_every_way_of_asking_gives_each_scorers_own_scores(scorers, sources, retrievers):
    queries, retrievers = Queries(TRAINING, np.array(sources, int)), min(retrievers, len(scorers))
    expected = np.stack([scorer.score(queries) for scorer in scorers], axis=1)
    chance = np.random.default_rng(1)
    wanted = chance.integers(TARGETS, size=(len(sources), 5), dtype=np.int32)
    scales = chance.integers(3, size=(len(sources), retrievers)).astype(np.float32)
    stack = Stack(scorers, TARGETS, retrievers)
    encoded = stack.encode(queries)
    for found, plain in [
        (stack.at(encoded, wanted), np.take_along_axis(expected, wanted[:, None], axis=2)),
        (stack.totals(encoded), expected[:, :retrievers].sum(axis=2)),
        (stack.mixed(encoded, scales), np.einsum("sm,smt->st", scales, expected[:, :retrievers])),
    ]:
        assert found == pytest.approx(plain, abs=1e-4)


WIDE = training_of(
    {RATED: [(f"u{b % SOURCES}", f"b{b:03}") for b in range(600) if b % 3 or b < 60]}
)
WIDTH = WIDE.shape[1]
WIDE_SCORERS = [
    Sparse(random_array((SOURCES, 5), density=0.6, rng=random, format="csr"), [factor])
    for factor in (
        random_array((5, WIDTH), density=d, rng=random, format="csr") for d in (0.03, 0.5)
    )
] + [Dense(random.random((SOURCES, 1)), random.random((WIDTH, 1)) ** 8)]


def plain_best(scores, seen, groups, quotas):
    chosen, room = [], 0
    for group, quota in enumerate(quotas, 1):
        room += quota
        ranked = [t for t in np.argsort(-scores) if groups[t] == group and t not in seen]
        chosen += ranked[: room - len(chosen)]
    return sorted(chosen) + [-1] * (min(room, len(scores)) - len(chosen))


@given(st.lists(st.integers(1, 200), min_size=1, max_size=2), st.integers(0, 100))
def test_exact_retrieval_takes_each_groups_best_unseen_targets(quotas, seed):
    chance, queries = np.random.default_rng(seed), Queries.everyone(WIDE)
    groups = chance.integers(len(quotas) + 1, size=(SOURCES, WIDTH), dtype=np.uint8)
    scales = chance.random((SOURCES, 3), np.float32)
    stack = Stack(WIDE_SCORERS, WIDTH, depth=Depth(sparse=5, dense=5))
    found = stack.best(stack.encode(queries), scales, groups, quotas, exact=True)
    scores = sum(scales[:, [j]] * each.score(queries) for j, each in enumerate(WIDE_SCORERS))
    for row, history in enumerate(WIDE.history[[u]] for u in range(SOURCES)):
        assert found[row].tolist() == plain_best(scores[row], history.indices, groups[row], quotas)


def test_pruned_retrieval_reads_the_largest_entries_and_the_most_popular():
    queries, everything = Queries.everyone(WIDE), np.ones(WIDTH, np.uint8)
    stack = Stack(WIDE_SCORERS, WIDTH, depth=Depth(sparse=20, dense=30))
    found = stack.best(stack.encode(queries), np.ones((SOURCES, 3), np.float32), everything, [25])
    *sparse, dense = WIDE_SCORERS
    for row, history in enumerate(WIDE.history[[u]] for u in range(SOURCES)):
        scores = dense.score(queries)[row]
        scores[np.argsort(-scores)[30 + 25 + history.nnz :]] = 0
        for each in sparse:
            factor = each.factors[0].toarray()
            scores += each.rows.toarray()[row] @ (factor * (factor >= np.sort(factor)[:, [-20]]))
        assert found[row].tolist() == plain_best(scores, history.indices, everything, [25])


def test_a_factor_with_long_columns_scores_candidates_too():
    rows, factor = (
        random_array(s, density=0.9, rng=random, format="csr")
        for s in [(SOURCES, 40), (40, TARGETS)]
    )
    stack, queries = Stack([Sparse(rows, [factor])], TARGETS), Queries.everyone(TRAINING)
    wanted = np.tile(np.int32([4, 1, 4]), (SOURCES, 1))
    assert stack.at(stack.encode(queries), wanted)[:, 0] == pytest.approx(
        (rows @ factor).toarray()[:, [4, 1, 4]], rel=1e-5
    )


@pytest.mark.parametrize(
    "scorer",
    [
        Sparse(HISTORY, [TAGS]),
        Sparse(HISTORY, [TAGS, HISTORY]),
        Sparse(HISTORY, [HISTORY]),
        Dense(np.ones((SOURCES, 2)), np.ones((TARGETS, 3))),
        Dense(np.ones((SOURCES, 2)), np.ones((TARGETS - 1, 2))),
        Dense(np.ones((SOURCES, 2, 1)), np.ones((TARGETS, 2))),
    ],
    ids=range(6),
)
def test_arrays_that_do_not_fit_together_raise(scorer):
    with pytest.raises(ValueError, match=r"fit together|another network|factors|dimension"):
        Stack([scorer], TARGETS).encode(Queries.everyone(TRAINING))


@pytest.mark.parametrize("candidates", [np.full((SOURCES, 1), TARGETS), np.zeros((8, 1), int)])
def test_candidates_that_do_not_fit_raise(candidates):
    stack = Stack(SCORERS, TARGETS)
    with pytest.raises(ValueError, match="do not fit"):
        stack.at(stack.encode(Queries.everyone(TRAINING)), candidates)

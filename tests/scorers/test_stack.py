"""A stack against its scorers written out on dense matrices."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array, eye_array, random_array

from hinrec.linalg.kernels import ALL, Rows
from hinrec.model.queries import Queries
from hinrec.scorers.stack import LinearScorer, SparseProduct, Stack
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

"""A panel against its scorers written out on dense matrices."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import random_array

from hinrec.components.panel import Panel
from hinrec.components.scorers import Chain, Dots

SOURCES, TARGETS = 7, 9
random = np.random.default_rng(0)
HISTORY, FRIENDS, TAGS, TAGGED = (
    random_array(shape, density=0.5, rng=random, format="csr")
    for shape in [(SOURCES, TARGETS), (SOURCES, SOURCES), (TARGETS, 30), (30, TARGETS)]
)
SCORERS = [
    Chain([HISTORY]),
    Chain([FRIENDS, HISTORY]),
    Chain([FRIENDS, FRIENDS, HISTORY], beam=3),
    Chain([HISTORY, TAGS, TAGGED], beam=2),
    Dots(random.normal(size=(SOURCES, 3)), random.normal(size=(TARGETS, 3))),
    Dots.for_everyone(SOURCES, np.arange(TARGETS)),
]


def plainly(scorer):
    if isinstance(scorer, Dots):
        return scorer.sources @ scorer.targets.T
    scores = scorer.factors[0].toarray()
    for factor in scorer.factors[1:]:
        places = np.argsort(np.argsort(-scores, axis=1), axis=1)
        scores = (scores * (places < scorer.beam)) @ factor.toarray()
    return scores


@given(
    st.lists(st.sampled_from(SCORERS), min_size=1, max_size=6),
    st.lists(st.integers(0, SOURCES - 1), max_size=4),
    st.integers(1, 6),
)
def test_every_way_of_asking_gives_each_scorers_own_scores(scorers, sources, mixable):
    sources, mixable = np.array(sources, dtype=int), min(mixable, len(scorers))
    expected = np.stack([plainly(scorer)[sources] for scorer in scorers], axis=1)
    chance = np.random.default_rng(1)
    wanted = chance.integers(TARGETS, size=(len(sources), 5), dtype=np.int32)
    scales = chance.integers(3, size=(len(sources), mixable)).astype(np.float32)
    panel = Panel(scorers, TARGETS, mixable)
    vectors = panel.vectors(sources)
    for found, plain in [
        (panel.at(vectors, wanted), np.take_along_axis(expected, wanted[:, None], axis=2)),
        (panel.totals(vectors), expected[:, :mixable].sum(axis=2)),
        (panel.mixed(vectors, scales), np.einsum("sm,smt->st", scales, expected[:, :mixable])),
    ]:
        assert found == pytest.approx(plain, abs=1e-4)

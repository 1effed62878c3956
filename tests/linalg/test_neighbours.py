from functools import reduce

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.sparse import csr_array, random_array

from hinrec import compute
from hinrec.errors import BudgetError
from hinrec.linalg.kernels import largest
from hinrec.linalg.neighbours import lengths, nearest


def all_cosines(factors):
    profiles = reduce(np.matmul, [factor.toarray() for factor in factors])
    units = profiles / np.maximum(np.linalg.norm(profiles, axis=1, keepdims=True), 1e-30)
    return units @ units.T * (1 - np.eye(len(units)))


def hop(rows, columns, density, seed=0):
    return (random_array((rows, columns), density=density, rng=seed, format="csr") > 0) * 1.0


PROFILES = {
    "sparse": [hop(700, 900, 0.004)],
    "dense": [hop(700, 30, 0.4)],
    "mostly alike": [hop(700, 3, 0.4)],
    "three hops": [hop(300, 200, 0.05), hop(200, 300, 0.05, 1), hop(300, 250, 0.05, 2)],
    "empty": [hop(5, 4, 0)],
}


@given(
    arrays(np.float32, (3, 29), elements=st.sampled_from([-1, 0, 2.0**-70, 0.5, 1, 2.0**100])),
    st.integers(1, 10),
)
def test_the_largest_positive_entries_are_kept_and_ties_go_to_the_first(dense, most):
    expected = np.zeros_like(dense)
    best = np.argsort(-dense, axis=1, kind="stable")[:, :most]
    np.put_along_axis(expected, best, np.take_along_axis(dense, best, axis=1).clip(0), axis=1)
    found = largest(dense, most).matrix()
    assert (found.toarray() == expected).all()
    assert found.nnz == np.count_nonzero(expected)


@pytest.mark.parametrize("factors", PROFILES.values(), ids=PROFILES)
def test_neighbours_are_the_best_of_all_cosines(factors):
    cosines, found = all_cosines(factors), nearest(factors, 4).toarray()
    assert found[found > 0] == pytest.approx(cosines[found > 0], abs=1e-5)
    assert np.sort(found)[:, -4:] == pytest.approx(np.sort(cosines)[:, -4:], abs=1e-5)
    assert (np.count_nonzero(found, axis=1) <= 4).all()
    some = nearest(factors, 4, np.array([3, 1])).toarray()
    assert np.sort(some) == pytest.approx(np.sort(found[[3, 1]]), abs=1e-5)


def test_lengths_need_no_product():
    factors = PROFILES["three hops"]
    whole = reduce(np.matmul, [factor.toarray() for factor in factors])
    assert lengths(factors) == pytest.approx(np.linalg.norm(whole, axis=1), rel=1e-5)


def test_a_pruned_search_finds_nearly_as_good_neighbours():
    random = np.random.default_rng(0)
    profiles = csr_array((random.random((1500, 300)) < 2 / (np.arange(300) + 4)) * 1.0)
    cosines = all_cosines([profiles])
    exact, rough = nearest([profiles], 10), nearest([profiles], 10, work=1e6)
    assert (exact != rough).nnz
    assert cosines[rough.nonzero()].sum() > 0.8 * exact.sum()


def test_neighbours_over_the_budget_are_refused():
    with compute.using(memory=10_000), pytest.raises(BudgetError, match="neighbours"):
        nearest(PROFILES["sparse"], 100)


def test_a_pruned_search_of_one_hop_gives_whole_cosines():
    factors = PROFILES["dense"]
    found = nearest(factors, 4, work=1).toarray()
    assert (np.count_nonzero(found, axis=1) == 4).all()
    assert found[found > 0] == pytest.approx(all_cosines(factors)[found > 0], abs=1e-5)

import numpy as np
import pytest
from hypothesis import given
from scipy.sparse import random_array

from hinrec.graph.count_sums import count_sums
from hinrec.graph.gain import information_gain
from hinrec.graph.metapath import metapaths, parse
from hinrec.graph.projection import Projection, project
from tests.networks import LOCATED, RATED, TINY, network_of, small_graphs


def gain_of(edges, path):
    network = network_of(edges)
    return information_gain(project(network, parse(path, network.schema)))


def entropy(counts):
    shares = counts[counts > 0] / counts.sum()
    return -(shares * np.log2(shares)).sum()


def test_the_gain_of_a_known_path():
    gain = gain_of(TINY, "UBL")
    assert gain.bits == pytest.approx(0.9710, abs=5e-5)
    assert gain.share == pytest.approx(0.9710 / 1.9219, abs=5e-5)
    assert (gain.pairs, gain.walks, gain.exact) == (4, 5, True)


def test_one_city_tells_nothing():
    one_city = TINY | {LOCATED: [(business, "Leeds") for business, _ in TINY[LOCATED]]}
    gain = gain_of(one_city, "UBL")
    assert (gain.bits, gain.share) == (0, 0)


@given(small_graphs())
def test_gain_is_the_entropy_less_the_conditional_entropy(edges):
    network = network_of(edges)
    for path in metapaths(network.schema, "User", 3)[::9]:
        projection = project(network, path)
        counts = projection.rows(slice(None)).toarray()
        given_end = sum(
            column.sum() / counts.sum() * entropy(column) for column in counts.T if column.any()
        )
        gain = information_gain(projection)
        assert gain.bits == pytest.approx(entropy(counts.sum(axis=1)) - given_end, abs=1e-9)
        assert gain.pairs == np.count_nonzero(counts)


def test_a_path_through_a_hub_is_counted_exactly_without_being_written_out():
    edges = {
        RATED: [(f"u{i}", f"b{i}") for i in range(50_000)],
        LOCATED: [(f"b{i}", "Leeds") for i in range(50_000)],
    }
    gain = gain_of(edges, "UBLB")
    assert (gain.bits, gain.pairs, gain.exact) == (0, 50_000**2, True)


def test_a_sampled_gain_is_marked_and_close():
    hop = random_array((3000, 500), density=0.01, rng=0, format="csr")
    projection = Projection((hop, hop.T.tocsr()))
    exact, sampled = information_gain(projection), information_gain(projection, work=200_000)
    assert exact.exact and not sampled.exact
    assert sampled.bits == pytest.approx(exact.bits, rel=0.05)
    assert sampled.pairs == pytest.approx(exact.pairs, rel=0.05)


@pytest.mark.parametrize("density", [0.01, 0.9])  # one for each kernel
@pytest.mark.parametrize("scale", [1, 0.37, 5000])
def test_the_kernels_equal_plain_sums(density, scale):
    left = random_array((37, 300), density=density, rng=0, format="csr")
    right = random_array((300, 200), density=0.1, rng=1, format="csr")
    left.data, right.data = np.floor(3 * left.data) * scale, np.ceil(3 * right.data)
    weights, counts = np.random.default_rng(0).random((200, 2)), (left @ right).toarray()
    logs = counts * np.log2(np.where(counts > 0, counts, 1))
    plain = np.column_stack([logs @ weights[:, 0], (counts > 0) @ weights[:, 1]])
    np.testing.assert_allclose(count_sums(left, right, weights), plain)
    with pytest.raises(ValueError, match="do not match"):
        count_sums(left, right, weights[1:])

import numpy as np
import pytest
from hypothesis import given

import hinrec
from hinrec.errors import RequestError
from hinrec.graph.metapath import parse
from tests.graphs import loaded
from tests.networks import CATEGORY, FRIEND, RATED, TINY, network_of, small_graphs


def measured(network, text, measure):
    path = parse(text, network.schema)
    hops = [network[hop].matrix.toarray().astype(float) for hop in path.hops]
    return hinrec.connect(network).path_matrix(text, measure=measure).matrix.toarray(), hops


def divided(a, b):
    return a / np.where(b == 0, 1, b)


def walked(size, hops):
    reached = np.eye(size)
    for hop in hops:
        reached = reached @ divided(hop, hop.sum(axis=1, keepdims=True))
    return reached


@given(small_graphs())
def test_pathsim_and_degree_weighted_counts_equal_their_definitions(edges):
    network = network_of(edges)
    found, hops = measured(network, "User-Business-Location-Business-User", "pathsim")
    counts = hops[0] @ hops[1] @ hops[2] @ hops[3]
    assert np.allclose(found, divided(2 * counts, np.add.outer(*[counts.diagonal()] * 2)))
    found, hops = measured(network, "User-Business-Location", "degree-weighted")
    first, second = (divided(h, np.outer(h.sum(axis=1), h.sum(axis=0)) ** 0.4) for h in hops)
    assert np.allclose(found, first @ second)


@pytest.mark.parametrize("text", ["User-Business", "UBL", "User-[FOLLOWS]->User-Business-Location"])
@given(edges=small_graphs())
def test_hetesim_equals_its_definition(text, edges):
    found, hops = measured(network_of(edges), text, "hetesim")
    if len(hops) % 2:  # the middle hop is cut in two, through a node for each of its edges
        middle = hops[len(hops) // 2]
        rows, columns = middle.nonzero()
        halves = [np.eye(len(middle))[:, rows], np.eye(middle.shape[1])[columns]]
        hops[len(hops) // 2 : len(hops) // 2 + 1] = halves
    left = walked(found.shape[0], hops[: len(hops) // 2])
    right = walked(found.shape[1], [hop.T for hop in hops[: len(hops) // 2 - 1 : -1]])
    norms = np.outer(np.linalg.norm(left, axis=1), np.linalg.norm(right, axis=1))
    assert np.allclose(found, divided(left @ right.T, norms))


def test_from_neo4j_one_source_s_scores_use_the_degrees_of_the_whole_graph(neo4j_env):
    loaded(neo4j_env, TINY)
    with hinrec.connect() as graph:
        table = graph.path("UBLBU", "007", measure="pathsim")
    assert table.to_numpy().tolist() == [["007", "007", 1], ["007", "ann", 0.8]]


def test_pathsim_needs_a_round_trip():
    with pytest.raises(RequestError, match="returns the way it came"):
        hinrec.connect(network_of(TINY)).path("UBL", measure="pathsim")


def test_metapaths_are_ranked_by_what_they_predict():
    random = np.random.default_rng(0)
    edges = {
        RATED: [(f"u{u}", f"b{b}") for u in range(60) for b in range(u % 20, 200, 20)],
        CATEGORY: [(f"b{b}", f"c{b % 20}") for b in range(200)],
        FRIEND: [(f"u{u}", f"u{random.integers(60)}") for u in range(60)],
    }
    table = hinrec.connect(network_of(edges)).paths(target="User-Business").set_index("path")
    best = table.loc["User-Business-Category-Business"]
    assert best.tolist() == pytest.approx([3, 1, 1, 1])
    assert table.loc[["User-User-Business", "(popularity)"], "ndcg_high"].max() < 0.3

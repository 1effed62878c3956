"""Each kind of component, against its equation written out on dense matrices."""

from dataclasses import replace
from functools import reduce

import numpy as np
import pytest
from scipy.sparse import random_array

from hinrec.graph.metapath import parse
from hinrec.graph.schema import Relation
from hinrec.linalg.solvers import LeastSquares
from hinrec.linalg.svd import leading
from hinrec.model.queries import Queries
from hinrec.scorers.citations import Pair
from hinrec.scorers.component import Search
from hinrec.scorers.config import KnnConfig, SpectralConfig
from hinrec.scorers.kinds import KINDS
from hinrec.scorers.linear.ease import ItemRegression
from hinrec.scorers.linear.factorisation import Ials
from hinrec.scorers.linear.spectral import SpectralCosine
from hinrec.scorers.neighbourhood.cosine import Cosine
from hinrec.scorers.neighbourhood.knn import ClosestKnn, ItemKnn, ItemToItem, UserKnn
from hinrec.scorers.neighbourhood.new_items import ExpandedNewItemCosine, ExpectedPopularity
from hinrec.scorers.neighbourhood.walk import RandomWalk
from hinrec.scorers.normalisers import FactorNorm, Hubness, NeighbourDensity
from hinrec.scorers.popularity.plain import Popularity
from hinrec.scorers.popularity.statistics import Degree, MeanRating, MeanUserActivity
from hinrec.scorers.temporal.popularity import TimeLocalPopularity
from hinrec.scorers.temporal.sequential import CoOccurrence
from tests.hybrid.towns import town
from tests.model.catalogues import described_town
from tests.networks import CATEGORY, RATED
from tests.scorers.plain import close, scores, training_of, variants


@pytest.fixture(scope="module")
def training():
    return training_of(town(users=40, businesses=24))


def path(training, text):
    return parse(text, training.network.schema)


def counts(training, text):
    hops = path(training, text).hops
    return reduce(np.matmul, [training.network[hop].matrix.toarray().astype(float) for hop in hops])


def unit(rows):
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-30)


def others(rows):
    return unit(rows) @ unit(rows).T * (1 - np.eye(len(rows)))


def shares(rows):
    return rows / np.maximum(rows.sum(axis=1, keepdims=True), 1e-30)


@pytest.mark.parametrize("text", ["UB", "UBC", "UUB", "UBLB"])
def test_user_knn_sums_the_cosines_of_those_who_have_the_target(training, text):
    expected = others(counts(training, text)) @ counts(training, "UB")
    assert scores(training, UserKnn((path(training, text),))) == close(expected)


@pytest.mark.parametrize("text", ["BU", "BC", "BUBU"])
def test_item_knn_sums_the_cosines_with_the_history(training, text):
    expected = counts(training, "UB") @ others(counts(training, text))
    assert scores(training, ItemKnn((path(training, text),))) == close(expected)


def test_of_equally_near_neighbours_the_popular_one_is_taken():
    one = KnnConfig(neighbours=1)
    rated = [("ann", "a"), ("bob", "c"), ("cy", "c")]
    training = training_of({RATED: rated, CATEGORY: [(business, "Sushi") for business in "abc"]})
    assert scores(training, ItemToItem((path(training, "BC"),), one))[0] == close([0, 0, 1])
    assert scores(training, ItemKnn((path(training, "BC"),), one))[1] == close([1, 1, 0])


def test_cosine_compares_two_profiles_and_popularity_counts(training):
    expected = unit(counts(training, "UBC")) @ unit(counts(training, "BC")).T
    assert scores(training, Cosine((path(training, "UBC"), path(training, "BC")))) == close(
        expected
    )
    assert scores(training, Popularity(()))[3] == close(counts(training, "UB").sum(axis=0))


def test_a_querys_weights_stand_for_path_counts():
    query = Relation("User", "QUERY", "Category")
    edges = {RATED: [("ann", "a")], CATEGORY: [("b", "Bar"), ("c", "Cafe")]}
    plain = training_of(edges | {query: [("ann", "Bar"), ("ann", "Cafe")]})
    counted = replace(plain.network.edges[query], weight=np.array([3.0, 4.0]), query="MATCH ...")
    network = replace(plain.network, edges={**plain.network.edges, query: counted})
    cosine = Cosine((path(plain, "UC"), path(plain, "BC")))
    assert scores(replace(plain, network=network), cosine)[0] == close([0, 3 / 5, 4 / 5])


def test_a_walk_multiplies_chances(training):
    (walk,) = RandomWalk.along(Search(training), [path(training, "UUBCB")])
    popular = counts(training, "CB") * (counts(training, "UB").sum(axis=0) + 0.3)
    steps = [*(counts(training, hop) for hop in ("UU", "UB", "BC")), popular]
    assert scores(training, walk) == close(reduce(np.matmul, map(shares, steps)))


def test_a_walk_sets_out_towards_what_was_rated_highly():
    places = [("a", "Sushi"), ("b", "Pizza"), ("c", "Sushi"), ("d", "Pizza")]
    training = training_of({RATED: [("ann", "a", 1), ("ann", "b", 5)], CATEGORY: places})
    (walk,) = RandomWalk.along(Search(training), [path(training, "UBCB")])
    *_, sushi, pizza = scores(training, walk)[0]
    assert pizza > 2 * sushi > 0


def test_least_squares_meets_the_normal_equations():
    extra = random_array((6, 30), density=0.3, rng=0, format="csr", dtype=np.float32) * 5
    other = np.random.default_rng(0).standard_normal((30, 4), np.float32)
    found = LeastSquares(other, 2.0).improve(extra, np.zeros((6, 4), np.float32), steps=8)
    for own, weights in zip(found, 1 + extra.toarray(), strict=True):
        gram = other.T * weights @ other + 2 * np.eye(4)
        assert own == close(np.linalg.solve(gram, other.T @ (weights * (weights > 1))))


def test_leading_finds_the_largest_singular_values(training):
    values, vectors = leading(training.history, 3, seed=0, passes=12)
    assert values == close(np.linalg.svd(training.history.toarray(), compute_uv=False)[:3])
    assert np.linalg.norm(training.history @ vectors, axis=0) == close(values)


def test_time_local_popularity_and_co_occurrence_follow_the_clock():
    rated = [(f"u{day}", f"b{day + next}", 3, day) for day in range(200) for next in (0, 1)]
    training = training_of({RATED: rated})
    user = training.network.nodes["User"].locate(["u100"])[0]
    near, far = training.network.nodes["Business"].locate(["b102", "b190"])
    for component in *variants(TimeLocalPopularity, training), *variants(CoOccurrence, training):
        found = scores(training, component)[user]
        assert found[near] > found[far] == 0


def test_statistics_tell_targets_apart():
    rated = [("ann", "a", 5), ("ann", "b", 1), ("ann", "c", 3), ("bob", "d", 3)]
    training = training_of({RATED: rated, CATEGORY: [("a", "Sushi"), ("a", "Bar"), ("b", "Bar")]})
    degree, rating, activity = (
        scores(training, kind())[0] for kind in (Degree, MeanRating, MeanUserActivity)
    )
    assert degree.tolist() == [2, 1, 0, 0]
    assert rating[0] > rating[2] == 1 > rating[1]
    assert activity[0] > 1 > activity[3]


def test_normalisers_describe_a_targets_neighbours_and_factors(training):
    cosines, popularity = others(counts(training, "BU")), counts(training, "UB").sum(axis=0)
    density, hubness = (scores(training, kind())[0] for kind in (NeighbourDensity, Hubness))
    assert density == pytest.approx(cosines.sum(axis=1), rel=2e-3)
    assert hubness == pytest.approx(popularity @ cosines / (popularity + 1), rel=2e-3)
    factors = Ials().fit(training).weights()
    lengths = scores(training, FactorNorm(base=Ials()))[0]
    assert lengths == pytest.approx(np.linalg.norm(factors, axis=1), rel=2e-3)


def attribute_profiles(training):
    blocks = [counts(training, text) for text in ("BC", "BL")]
    rarities = [np.log((len(block) + 1) / (block.sum(axis=0) + 0.5)) for block in blocks]
    return unit(np.hstack([unit(b * r) for b, r in zip(blocks, rarities, strict=True)]))


def test_spectral_cosine_compares_targets_in_the_leading_directions(training):
    history = counts(training, "UB")
    matrix = np.vstack([history, 0.5 * attribute_profiles(training).T])
    rows = matrix.sum(axis=1) + 0.5 * (history.sum() + 1) / history.shape[0]
    columns = matrix.sum(axis=0) + 0.5 * (history.sum() + 1) / history.shape[1]
    _, values, axes = np.linalg.svd(matrix / np.sqrt(np.outer(rows, columns)))
    vectors = unit(axes[1:4].T * values[1:4] ** 2)
    expected = history @ vectors @ vectors.T / (history.sum(axis=1, keepdims=True) + 1)
    found = scores(training, SpectralCosine(config=SpectralConfig(factors=3, passes=40)))
    assert found == pytest.approx(expected, abs=2e-3)


def test_expected_popularity_averages_over_the_others_with_like_attributes(training):
    logs, cosines = np.log1p(training.popularity), others(attribute_profiles(training))
    expected = np.exp((cosines @ logs + logs[logs > 0].mean()) / (cosines @ (logs > 0) + 1))
    assert scores(training, ExpectedPopularity())[0] == close(expected)


def test_the_expanded_cosine_compares_new_targets_with_the_historys_neighbours(training):
    history = shares(counts(training, "UB"))
    unrated = replace(training.network.edges[RATED], rating=None)
    network = replace(training.network, edges={**training.network.edges, RATED: unrated})
    expanded, profiles = (
        history @ shares(others(counts(training, "BU"))),
        attribute_profiles(training),
    )
    expected = expanded @ profiles @ profiles.T * (training.popularity == 0)
    assert expected.any()
    assert scores(replace(training, network=network), ExpandedNewItemCosine()) == close(expected)


def test_closest_knn_counts_the_nearest_few_in_both_directions(training):
    cosines = ItemToItem((path(training, "BU"),)).fit(training).neighbours.toarray()
    nearest = ClosestKnn(closest=2).fit(training).weights().factors[0].toarray()
    second = np.sort(cosines, axis=1)[:, [-2]]
    surely, perhaps = cosines * (cosines > second), cosines * (cosines >= second)
    assert (surely + surely.T <= nearest).all()
    assert (nearest <= perhaps + perhaps.T).all()
    assert nearest.sum() == close(2 * np.sort(cosines, axis=1)[:, -2:].sum())


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_every_kind_gives_scores_and_a_reason(kind):
    training = described_town(users=400, businesses=24)
    unrated = training.network.edges[RATED].keep(training.network.edges[RATED].targets >= 2)
    network = replace(training.network, edges={**training.network.edges, RATED: unrated})
    training = replace(training, network=network, disliked_below=3, repeats=True)
    component = kind().fit(training)
    whole = component.score(Queries.everyone(training))
    assert whole.min() >= 0 or not kind.retrieves or isinstance(component, ItemRegression)
    unseen = whole - 1e6 * training.history.toarray() * (kind.kind != "own-events")
    source, best = map(int, np.unravel_index(np.argmax(unseen), unseen.shape))
    sentence, walks = component.cite(Pair(Queries(training, np.array([source])), best))
    assert sentence
    for walk in walks:
        at = [training.network.nodes[node.label].locate([node.id])[0] for node in walk.nodes]
        assert (at[0], at[-1]) == (source, best)
        for hop, start, end in zip(walk.path.hops, at[:-1], at[1:], strict=True):
            assert training.network[hop].matrix[start, end] == 1

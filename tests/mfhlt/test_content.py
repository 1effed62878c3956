"""Texts and vectors are features, so an item with no ratings finds its audience."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import hinrec
from hinrec import mfhlt
from hinrec.graph.metapath import parse
from tests.mfhlt.worlds import fit, two_sites
from tests.networks import RATED, network_of

WORDS = ["noodles dumplings ginger wok", "pizza pasta basil oven"]


def photo(number, random):
    return np.eye(12, dtype=np.float32)[number % 2] + random.normal(0.3, 0.15, 12).astype(
        np.float32
    )


def with_content(network, **fields):
    nodes = replace(network.nodes["Business"], **fields)
    return replace(network, nodes={**network.nodes, "Business": nodes})


@cache
def fitted(key):
    """u likes b if both are even or both odd, which only the content tells of b0 and b1."""
    random, rows = np.random.default_rng(0), two_sites(users=80, items=60, density=0.25)[RATED]
    rated = [row for row in rows if row[1] not in ("b0", "b1")]
    network = network_of({RATED: rated}, {"Business": {"b0": {}, "b1": {}}})
    numbers = [int(id[1:]) for id in network.nodes["Business"].ids]
    if key == "photo":
        return fit(
            with_content(network, vectors={key: np.array([photo(n, random) for n in numbers])})
        )
    texts = [" ".join(random.choice(WORDS[n % 2].split(), 3)) + f" shop{n}" for n in numbers]
    return fit(with_content(network, properties=pd.DataFrame({key: texts}), texts=(key,)))


@pytest.mark.parametrize("key", ["about", "photo"])
def test_content_predicts_explains_and_finds_similar_items(key, tmp_path):
    fitted(key).save(tmp_path / "model")
    value = WORDS[1] if key == "about" else photo(1, np.random.default_rng(1)).tolist()
    model, _ = hinrec.load_model(tmp_path / "model").add("Business", "new", {key: value})
    pairs = [("u2", "b0"), ("u3", "b0"), ("u3", "new"), ("u2", "new")]
    assert (np.diff(model.predict(pairs)["prediction"])[::2] < -0.7).all()
    assert {int(id[1:]) % 2 for id in model.similar("new", 5)["target"]} == {1}
    strongest = next(p for p in model.explain("u3", "new").parts if f"Business.{key}" in p.name)
    assert strongest.value > 0.1
    assert any(
        word in strongest.reason for word in (WORDS[1].split() if key == "about" else ["like "])
    )


def test_an_embedding_that_holds_the_mean_rating_is_left_out():
    random = np.random.default_rng(0)
    rows = [
        (f"u{u}", f"b{b}", random.integers(1, 6)) for u in range(300) for b in random.choice(300, 5)
    ]
    network, vectors = network_of({RATED: rows}), random.normal(size=(300, 8)).astype(np.float32)
    target = parse("User-Business", network.schema)
    ratings = mfhlt.ratings_of(network, target)
    vectors = vectors[: ratings.shape[1]]
    assert mfhlt.find_features(with_content(network, vectors={"v": vectors.copy()}), target)
    vectors[:, 0] = ratings.sum(axis=0) / ratings.count_nonzero(axis=0) - 3
    leaking = with_content(network, vectors={"v": vectors})
    assert not mfhlt.find_features(leaking, target)
    assert not mfhlt.without_leaks(leaking, target).nodes["Business"].vectors

"""What every model promises, whichever way it was fitted."""

import subprocess
import sys
from functools import cache, partial

import numpy as np
import pandas as pd
import pytest

import hinrec
from hinrec import hybrid, mfhlt
from hinrec.errors import BudgetError, NotFoundError
from hinrec.graph.metapath import parse
from hinrec.mfhlt import baselines
from tests.networks import CATEGORY, FRIEND, RATED, TINY, network_of

FITS = {
    **{f"hybrid {w}": partial(hybrid.fit, weights=w) for w in ("learned", "pso", "gain")},
    **{f"mfhlt {preset}": partial(mfhlt.fit, preset=preset) for preset in mfhlt.PRESETS},
    **{name: partial(baselines.fit, name) for name in baselines.NAMES},
}
DEFAULTS = ["hybrid learned", "mfhlt default"]


def town():
    """Four circles of friends, each fond of one category of business."""
    random = np.random.default_rng(0)
    ratings = [
        (f"u{u}", f"b{b}", np.clip(round(random.normal(4.5 if u % 4 == b % 4 else 2, 0.6)), 1, 5))
        for u in range(60)
        for b in range(40)
        if random.random() < (0.6 if u % 4 == b % 4 else 0.1)
    ]
    return {
        RATED: ratings,
        CATEGORY: [(f"b{b}", f"c{b % 4}") for b in range(40)],
        FRIEND: [(f"u{u}", f"u{(u + step) % 60}") for u in range(60) for step in (4, 8)],
    }


def fit(name, edges):
    network = network_of(edges)
    return FITS[name](network, parse("User-Business", network.schema))


@cache
def fitted(name):
    return fit(name, town())


@pytest.fixture(params=FITS)
def model(request):
    return fitted(request.param)


def test_lists_are_ranked_and_hold_nothing_seen(model):
    lists = model.recommend(n=5)
    assert list(lists)[:4] == ["source", "target", "score", "rank"]
    assert lists["rank"].tolist() == [1, 2, 3, 4, 5] * 60
    assert (lists.groupby("source")["score"].diff().dropna() <= 0).all()
    seen = {rating[:2] for rating in town()[RATED]}
    assert not seen & set(zip(lists["source"], lists["target"], strict=True))


def test_one_user_alone_scores_as_in_a_batch(model):
    everyone = model.recommend(n=5)
    alone = model.recommend("u7", n=5)
    assert alone["score"].tolist() == pytest.approx(
        everyone[everyone["source"] == "u7"]["score"].tolist(), abs=1e-4
    )


def test_parts_add_up_to_the_score_served_and_their_walks_are_real(model):
    for row in model.recommend(["u0", "u13"], n=2).itertuples():
        explanation = model.explain(row.source, row.target)
        assert explanation.score == pytest.approx(row.score, abs=1e-4)
        assert sum(part.value for part in explanation.parts) == pytest.approx(row.score, abs=1e-4)
        for walk in (walk for part in explanation.parts for walk in part.walks):
            at = [model.network.nodes[node.label].locate([node.id])[0] for node in walk.nodes]
            for hop, start, end in zip(walk.path.hops, at, at[1:], strict=False):
                assert model.network[hop].matrix[start, end] == 1


def test_predict_answers_every_pair_and_marks_the_cold(model):
    pairs = [("u1", "b2"), ("zed", "b2"), ("u1", "nowhere"), ("zed", "nowhere"), ("u1", "b2")]
    answers = model.predict(pairs)
    assert list(answers)[:3] == ["source", "target", "prediction"]
    assert list(zip(answers["source"], answers["target"], strict=True)) == pairs
    assert np.isfinite(answers["prediction"]).all()
    assert answers["cold"].tolist() == [False, True, True, True, False]
    if not isinstance(model, mfhlt.Mfhlt):  # its lists add to the rating how likely a choice is
        assert answers["prediction"][0] == pytest.approx(model.explain("u1", "b2").score, abs=1e-4)
    assert model.predict([]).empty
    with pytest.raises(NotFoundError, match="'zed'"):
        model.recommend("zed")


def test_a_newcomer_leaves_the_model_as_it_was(model):
    before = model.recommend()
    grown, unknown = model.add("User", "zoe", {"Business": {"b0": 5, "b4": 5, "zzz": 1}})
    assert unknown == ["zzz"]
    assert not {"b0", "b4"} & set(grown.recommend("zoe", 40)["target"])
    assert model.recommend().equals(before)


def test_a_saved_model_answers_the_same(model, tmp_path):
    model.save(tmp_path / "model")
    opened = hinrec.load_model(tmp_path / "model")
    assert opened.recommend().equals(model.recommend())
    assert opened.explain("u1", "b2") == model.explain("u1", "b2")
    assert opened.summary().equals(model.summary())


@pytest.mark.parametrize("name", FITS)
def test_a_tiny_graph_fits_and_keeps_its_ids(name):
    lists = fit(name, TINY).recommend()
    assert set(lists["source"]) == {"007", "7", "NA", "9007199254740993", "ann"}
    assert np.isfinite(lists["score"]).all()


@pytest.mark.parametrize("name", [*DEFAULTS, "hybrid pso"])
def test_neither_row_order_nor_threads_change_the_lists(name):
    with hinrec.using(threads=1):
        again = fit(name, {relation: rows[::-1] for relation, rows in town().items()})
    pd.testing.assert_frame_equal(again.recommend(), fitted(name).recommend())


@pytest.mark.parametrize("name", DEFAULTS)
def test_newcomers_and_neighbours_follow_the_planted_tastes(name):
    def circles(frame):
        return {int(id[1:]) % 4 for id in frame["target"]}

    model = fitted(name)
    grown, _ = model.add("User", "zoe", {"Business": {"b1": 5, "b5": 5, "b9": 5}, "User": ["u1"]})
    assert circles(grown.recommend("zoe", 3)) == {1}
    assert circles(model.similar("b2", 3)) == {2}
    assert circles(model.similar("u3", 3, label="User")) == {3}
    grown, _ = model.add("Business", "new", {"Category": ["c2"]})
    fan, other = grown.predict([("u2", "new"), ("u1", "new")])["prediction"]
    assert fan > other


@pytest.mark.parametrize("name", DEFAULTS)
def test_a_new_process_answers_the_same_without_the_driver(name, tmp_path):
    fitted(name).save(tmp_path / "model")
    script = (
        "import sys, hinrec; model = hinrec.load_model('model');"
        "print(model.recommend().to_csv(), model.explain('u1', 'b2'), 'neo4j' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-Xutf8", "-c", script], cwd=tmp_path)
    model = fitted(name)
    expected = f"{model.recommend().to_csv()} {model.explain('u1', 'b2')} False"
    assert printed.decode().split() == expected.split()


@pytest.mark.parametrize("name", DEFAULTS)
def test_a_fit_over_the_budget_is_refused_with_its_estimate(name):
    with hinrec.using(memory="10kB"), pytest.raises(BudgetError, match=r"Fitting .* needs about"):
        fit(name, town())

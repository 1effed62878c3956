import re

import pandas as pd
import pytest

import hinrec
from hinrec.errors import RequestError
from hinrec.evaluation import studies
from hinrec.evaluation.mfhlt import ablations
from hinrec.evaluation.mfhlt.reasons import contains_word
from hinrec.evaluation.mfhlt.runs import Variant
from hinrec.evaluation.protocol import Protocol
from hinrec.evaluation.tasks import RatingTest, predicted
from hinrec.graph.metapath import parse
from hinrec.graph.schema import Relation
from tests.evaluation import small
from tests.networks import RATED, TINY, network_of

MOVIE_TAG = Relation("Movie", "HAS_TAG", "Tag")


@pytest.fixture(scope="module")
def comparison(network):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ablations, "GAMMAS", (0.1, 1.0))
        patch.setattr(ablations, "ITERATIONS", 8)
        options = {"studies": "all", "train": 0.8, "preset": "paper", "models": small.ItemMeans()}
        patch.setattr(studies, "side_relations", lambda engine: [MOVIE_TAG])
        return small.mfhlt(network, **options)


@pytest.fixture(scope="module")
def tables(comparison):
    return comparison.tables


def holdout_of(network):
    protocol = Protocol("random")
    return protocol.holdout(network, parse("User-Movie", network.schema), protocol.plan()[0])


def test_the_main_table_has_the_errors_of_a_model_fitted_alone(network, tables):
    holdout = holdout_of(network)
    split = holdout.split
    model = Variant("FMF", tuple(small.FEATURES)).fit(holdout)
    errors = predicted(model, split.sources, split.targets) - split.ratings
    table = tables["results"].query("users == 'all users'").set_index("model")
    assert table.loc["FMF", "RMSE"] == pytest.approx((errors**2).mean() ** 0.5)
    assert table.loc["FMF", "MAE"] == pytest.approx(abs(errors).mean())
    assert {"MFHLT", "MFHLT tuned", "MFHLT paper", "biases", "ItemMeans"} < set(table.index)
    assert tables["activity"].query("model == 'FMF'")["pairs"].sum() == len(errors)


def test_the_sparse_group_is_the_fifth_of_tested_users_with_the_fewest_ratings(network):
    users = RatingTest.of(holdout_of(network)).pairs.drop_duplicates("source")
    assert users["sparse"].mean() == pytest.approx(0.2, abs=0.02)
    assert users.query("sparse")["activity"].max() <= users.query("~sparse")["activity"].min()


def test_bins_of_ratings_come_back_from_one_side_at_a_time(network, tables):
    holdout = holdout_of(network)
    whole = holdout.split.train
    thinned = Variant("mean", bins=(4, 0)).fit(holdout).network
    for site, share in ("User-Movie", 1), ("User-Restaurant", 0.5):
        hop = parse(site, network.schema).hops[0]
        assert len(thinned[hop]) == pytest.approx(share * len(whole[hop]), abs=1)
    assert tables["sites"].query("`bins added` == 0")["RMSE"].nunique() == 1


def test_each_study_varies_what_it_says(tables):
    paper = tables["results"].query("model == 'MFHLT paper'")["RMSE"].iloc[0]
    assert tables["gamma"].query("γ == 1")["RMSE"].tolist() == [paper] * 3
    assert tables["gamma"]["RMSE"].nunique() == 4
    features = tables["features"].query("model == 'MFHLT paper'").set_index("feature")["RMSE"]
    assert features.index.tolist() == ["no feature", *small.FEATURES] and features.is_unique
    objective = tables["convergence"].query("model == 'MFHLT paper'")["objective"]
    assert len(objective) == 8 and objective.is_monotonic_decreasing


def test_the_qualitative_studies_speak_in_the_graph_s_names(network, tables):
    tags, movies = (set(network.nodes[label].names) for label in ("Tag", "Movie"))
    assert set(tables["topics"]["joint"].str.split(", ").explode()) <= tags
    assert set(tables["groups"]["best match"].str.split(", ").explode()) <= tags
    assert set(tables["individuals"]["FMF recommends"].str.split("\n").explode()) <= movies


def test_the_report_names_no_user_unless_asked(network):
    names = network.nodes["User"].names
    options = {"studies": ["topics", "interpretation"], "features": ["User-User", "Movie-Tag"]}
    for asked in False, True:
        comparison = small.mfhlt(network, preset="paper", train=0.8, name_users=asked, **options)
        text = " ".join(table.to_csv() for table in comparison.tables.values())
        assert bool(re.search(rf"\b({'|'.join(map(re.escape, names))})\b", text)) == asked


def test_a_gamma_that_was_never_trained_has_no_result(monkeypatch):
    monkeypatch.setattr(ablations, "GAMMAS", (0.1, 1.0))
    rows = [(f"u{u}", f"b{b}", 4) for u in range(20) for b in range(20)]  # biases cannot be beaten
    options = {"studies": "gamma", "train": 0.8, "repeats": 1}
    (section,) = hinrec.compare_mfhlt(network_of({RATED: rows}), "UB", **options).sections
    assert section.table["untrained runs"].all() and section.table["RMSE"].isna().all()
    assert section.plot is None


def test_every_study_draws_its_plot_and_the_latex_compiles(comparison, tmp_path):
    assert comparison.html().count("<svg") == 9
    small.compiled(tmp_path, "".join(map(comparison.latex, comparison.tables)))


def test_reasons_are_scored_on_the_held_out_pairs_that_have_tags(network):
    split = holdout_of(network).split
    users, movies = network.nodes["User"].ids, network.nodes["Movie"].ids
    tags = pd.DataFrame({"source": users[split.sources[:4]], "target": movies[split.targets[:4]]})
    every_genre = " ".join(network.nodes["Genre"].names).upper()
    tags["tag"] = [every_genre, "dull", "dull", "dull"]
    options = {"studies": "reasons", "train": 0.8, "features": ["Movie-Genre"], "tags": tags}
    table = small.mfhlt(network, **options).table.query("users == 'all users'").set_index("model")
    assert table.loc["Movie-Genre", ["right %", "pairs"]].tolist() == [25, 4]


def test_a_word_must_stand_whole_in_a_tag():
    assert contains_word("Will Ferrell", "funny\nwill ferrell") and contains_word(
        "喜剧", "中国喜剧片"
    )
    assert (
        not contains_word("War", "award")
        and not contains_word(None, "none")
        and not contains_word("c++", "cc")
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"studies": "sites"}, "needs a second site"),
        ({"studies": "reasons"}, "needs the tags"),
        ({"studies": "gama"}, "Did you mean 'gamma'"),
        ({"baselines": "PFM"}, "no baseline called 'PFM'"),
        ({"models": {"PMF": small.ItemMeans()}}, "named like a built-in"),
    ],
)
def test_what_cannot_be_done_is_refused_before_any_work(options, message):
    with pytest.raises(RequestError, match=message):
        hinrec.compare_mfhlt(network_of(TINY), "User-Business", **options)

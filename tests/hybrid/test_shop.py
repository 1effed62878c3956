"""What a running shop needs of the default hybrid: carts, repeats, dislikes and new items."""

import re

import numpy as np
import pandas as pd
import pytest

import hinrec
from hinrec import hybrid, mfhlt
from hinrec.graph.metapath import parse
from hinrec.graph.schema import Relation
from hinrec.hybrid.config import FoldsConfig
from hinrec.hybrid.folds import folds_of
from hinrec.model import splits
from tests.hybrid import shops
from tests.networks import CATEGORY, RATED, network_of
from tests.scorers.plain import training_of

BOUGHT = "User-[BOUGHT]->Item"


@pytest.mark.parametrize("split", [None, "random"])
def test_carts_raise_recall(split):
    past, last = shops.last_purchase_held_out(shops.purchases())
    alone = hinrec.fit_hybrid(shops.crawl(past[past["type"] == "BOUGHT"]), BOUGHT, split=split)
    with_carts = hinrec.fit_hybrid(shops.crawl(past), BOUGHT, split=split)
    assert shops.recall(with_carts, last) > shops.recall(alone, last) + 0.3


def test_repeats_are_recommended_only_where_people_buy_again():
    past, last = shops.last_purchase_held_out(shops.purchases(repeat=0.6).query("type == 'BOUGHT'"))
    model = hinrec.fit_hybrid(shops.crawl(past), BOUGHT)
    assert model.report.choices["repeats"] == "recommended"
    never = hinrec.fit_hybrid(shops.crawl(past), BOUGHT, repeats=False)
    assert shops.recall(model, last) > shops.recall(never, last) + 0.3
    once = hinrec.fit_hybrid(shops.crawl(shops.purchases(users=60)), BOUGHT)
    assert "repeats" not in once.report.choices


def test_a_held_out_purchase_keeps_the_cart_before_it_and_loses_the_one_after():
    rows = [("ann", "a", "BOUGHT", 1), ("ann", "b", "CARTED", 2), ("ann", "b", "BOUGHT", 3)]
    rows += [("ann", "b", "CARTED", 4), ("ann", "c", "CARTED", 5), ("ann", "b", "BOUGHT", 2.5)]
    events = pd.DataFrame(rows, columns=["user", "item", "type", "time"])
    network = hinrec.connect(shops.crawl(events.assign(time=events["time"] + 1e9))).network()
    bought, carted = (parse(f"User-[{t}]->Item", network.schema) for t in ("BOUGHT", "CARTED"))
    train = splits.leave_last_out(network, bought).train
    assert (train[carted.hops[0]].time - 1e9).tolist() == [2]
    assert (train[bought.hops[0]].time - 1e9).tolist() == [1]
    again = splits.leave_last_out(network, bought, repeats=True).train
    assert (again[bought.hops[0]].time - 1e9).tolist() == [1, 2.5]


@pytest.fixture(scope="module")
def rated():
    """Everyone keeps to two of ten categories, and is as likely to hate one as to love it."""
    random = np.random.default_rng(0)
    ratings = [
        (f"u{user}", f"b{item}", float(stars))
        for user in range(400)
        for category, stars in zip(
            random.permutation(10)[:2], (5, random.choice([1, 5])), strict=True
        )
        for item in random.permutation(40)[:8] * 10 + category
    ]
    categories = [(f"b{item}", f"c{item % 10}") for item in range(440)]
    network = network_of({RATED: ratings, CATEGORY: categories})
    return network, parse("User-Business", network.schema)


def in_category(model, stars):
    grown, _ = model.add("User", "zoe", {"Business": {f"b{10 * k}": stars for k in range(6)}})
    return sum(int(id[1:]) % 10 == 0 for id in grown.recommend("zoe")["target"])


def test_a_low_rating_is_evidence_against(rated):
    liked, every = hybrid.fit(*rated), hybrid.fit(*rated, objective="any")
    assert in_category(liked, 5) >= 8
    assert in_category(liked, 1) == 0
    assert in_category(every, 1) >= 8


def test_a_new_item_reaches_unfiltered_lists_of_those_whom_it_fits(rated):
    model = hybrid.fit(*rated)
    fan, _ = model.add("User", "zoe", {"Business": {f"b{10 * k + 3}": 5 for k in range(8)}})
    new = {int(id[1:]) for id in fan.recommend("zoe", 36)["target"]} & set(range(400, 440))
    assert new == {403, 413, 423, 433}  # with the 32 old ones of her category, they fill the list


def test_a_lone_new_item_is_not_scored_up_for_being_alone(rated):
    scorer = hybrid.fit(*rated).scorer
    places = [1 + i for i, each in enumerate(scorer.components) if each.kind.startswith("new-item")]
    assert len(places) == 3
    assert not scorer.ranker.linear[places].any()  # the scores over their means on the list
    assert not scorer.ranker.hidden[places].any()


@pytest.mark.parametrize(
    ("with_one_pair", "with_none", "odds"), [(0, 10, 5), (20, 10, 3), (60, 10, 1), (0, 120, 1.5)]
)
def test_targets_with_no_pair_count_as_new_unless_rare_or_too_many(with_one_pair, with_none, odds):
    pairs = [(f"u{u}", f"b{b}") for u in range(10) for b in range(100)]
    pairs += [("u0", f"rare{b}") for b in range(with_one_pair)]
    described = {item for _, item in pairs} | {f"new{b}" for b in range(with_none)}
    training = training_of({RATED: pairs, CATEGORY: [(item, "Sushi") for item in described]})
    assert {
        fold.source.new_item_odds for fold in folds_of(training, ("random",), FoldsConfig())
    } == {odds}


@pytest.mark.parametrize("seed", range(3))
def test_two_events_are_enough_to_tell_a_new_customers_category(seed):
    random, rows = np.random.default_rng(0), []
    for customer in range(300):
        offered = np.flatnonzero(np.isin(np.arange(120) % 6, random.permutation(6)[:2]))
        times = 1e9 + random.uniform(0, 5e6) + random.uniform(0, 7e5, 16).cumsum()
        for item, time in zip(random.permutation(offered), times, strict=False):
            rows.append((f"c{customer}", f"p{item}", time))
    categories = [(f"p{item}", f"k{item % 6}") for item in range(120)]
    network = network_of({RATED: [(a, b, 5, t) for a, b, t in rows], CATEGORY: categories})
    model = hybrid.fit(network, parse("User-Business", network.schema), seed=seed)
    events = [{"source": f"{k}", "target": f"p{k + step}"} for k in range(30) for step in (0, 6)]
    lists = model.with_events(events)[0].recommend(range(30), 5)
    gaps = lists["source"].astype(int) - lists["target"].str[1:].astype(int)
    assert (gaps % 6 == 0).mean() > 0.85


def test_a_filtered_list_is_ranked_like_any_other(rated):
    model = hybrid.fit(*rated, config={"candidates": 20})
    filtered = model.recommend("u0", 30, where="Category=c7")
    scores = model.predict(filtered[["source", "target"]])["prediction"]
    assert filtered["score"].tolist() == pytest.approx(scores.tolist(), abs=1e-4)
    assert filtered["score"].is_monotonic_decreasing
    assert filtered["score"].nunique() > 20


def test_mfhlt_cites_no_low_rating_in_favour(rated):
    model = mfhlt.fit(*rated)
    ratings = {"b10": 1, "b20": 1, "b30": 1, "b40": 5}
    grown, _ = model.add("User", "zoe", {"Business": ratings})
    parts = [part for id in ("b50", "b60", "b70") for part in grown.explain("zoe", id).parts]
    cited = set(re.findall(r"b\d+", " ".join(part.reason for part in parts if part.value > 0)))
    assert "b40" in cited
    assert not cited & {"b10", "b20", "b30"}


@pytest.mark.parametrize(("abandoned", "left"), [(0, 9), (5, 15)])
def test_undated_events_stay_only_if_they_do_not_follow_from_the_target(abandoned, left):
    other = Relation("User", "CARTED", "Business")
    pairs = [("ann", f"b{number}") for number in range(10 + abandoned)]
    network = network_of({RATED: pairs[:10], other: pairs})
    target = parse("User-[RATED]->Business", network.schema)
    train = splits.hold_out(network, target, np.arange(10) == 0, keep_undated=True).train
    assert len(train.edges[other]) == left

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError

from hinrec import HinrecError, Model, Rules, Scorer
from hinrec.errors import RequestError
from hinrec.graph.schema import Relation
from tests.hybrid.towns import tastes
from tests.model.catalogues import described_town
from tests.model.fixed import in_id_order
from tests.networks import CATEGORY, FRIEND, RATED, network_of

rated = partial(in_id_order, target="User-[RATED]->Business")
HIDDEN = Relation("User", "HIDDEN", "Business")
IDS = [f"b{number:03}" for number in range(300)]
BRANDS = ["A"] * 250 + ["B"] * 40 + ["C"] * 10
SHOP = rated(
    network_of(
        {
            RATED: [("ann", "b000"), ("bob", "b001"), *(("cy", id) for id in IDS[:-5])],
            HIDDEN: [("ann", "b002"), ("bob", "b003")],
            FRIEND: [("ann", "bob")],
            CATEGORY: list(zip(IDS, BRANDS, strict=True)),
        },
        {"Business": {id: {"price": float(id[1:]), "size": "SML"[int(id[1:]) % 3]} for id in IDS}},
    )
)


def numbers(frame):
    return [int(id[1:]) for id in frame["target"]]


def listed(source="ann", n=4, model=SHOP, **rules):
    return numbers(model.recommend(source, n, **rules))


@pytest.mark.parametrize(
    "deny",
    [
        {"ann": ["b001", "b002"], "bob": "b000"},
        pd.DataFrame({"source": ["ann", "ann", "bob"], "target": ["b001", "b002", "b000"]}),
    ],
)
def test_deny_and_allow_by_source(deny):
    assert listed(["ann", "bob", "cy"], 1, deny=deny) == [3, 2, 295]
    assert listed(["ann", "bob", "cy"], 2, allow=deny) == [1, 2, 0, 295, 296]


def test_rules_by_source_follow_their_source_through_many_blocks():
    users = [f"u{number:04}" for number in range(1200)]
    model = rated(
        network_of({RATED: [(u, "b999") for u in users], HIDDEN: [("x", b) for b in IDS]})
    )
    allow = {user: [IDS[number % 300]] for number, user in enumerate(users)}
    assert listed(users[::-1], model=model, allow=allow) == [n % 300 for n in range(1200)][::-1]


def test_unknown_ids_are_reported_and_skipped(caplog):
    rules = Rules(allow=["b005", "gone"], deny={"ann": ["sold"], "zed": []}, pin=["soon"])
    assert listed(rules=rules) == [5]
    assert SHOP.unknown_ids(rules) == ["soon", "gone", "sold", "zed"]
    assert "'soon', 'gone', 'sold', 'zed'" in caplog.text
    assert listed(allow=["gone"]) == []


def test_other_relations_are_left_out_with_their_new_events():
    assert listed(["ann", "bob"], 3, exclude_via="hidden") == [1, 3, 4, 0, 2, 4]
    assert listed(exclude_via="User-User-[RATED]->Business") == [2, 3, 4, 5]
    later, _ = SHOP.with_events([{"source": "ann", "target": "b003", "type": "HIDDEN"}])
    assert listed(model=later, exclude_via=["HIDDEN"]) == [1, 4, 5, 6]


def test_a_cap_reaches_as_far_down_as_it_must():
    assert listed(n=10, cap={"Category": 2}) == [1, 2, 250, 251, 290, 291]
    assert listed(cap=["Category=2", "size=1"]) == [1, 2, 252]


def test_a_boost_divides_the_rank_and_leaves_the_score():
    assert listed(boost={"price=6": 2}) == [1, 2, 6, 3]
    assert listed(boost="price>=200*100") == [1, 200, 2, 201]
    assert listed(boost={"price<2": 0.3}) == [2, 3, 1, 4]
    assert SHOP.recommend("ann", 1, boost="id=b009*9")["score"].tolist() == [-9]


def test_pins_take_their_ranks_but_never_pass_a_filter():
    assert listed(pin=["b200", "b002"]) == [200, 2, 1, 3]
    assert listed(pin={"b001": 3, "b002": 9}) == [2, 3, 1, 4]
    assert listed(pin=["b000", "b200"], where="price<100") == [1, 2, 3, 4]
    assert listed(pin={"b100": 4}, cap={"Category": 2}) == [1, 250, 251, 100]
    assert listed(pin={"b001": 4}, allow=["b001", "b002"]) == [2, 1]


def test_new_items_get_their_share_spread_over_the_list():
    assert listed(n=6, new_share=1 / 3) == [1, 2, 295, 3, 4, 296]
    assert listed(new_share=0.5, new_if="price=1") == [1, 2, 3, 4]
    assert listed(new_share=1, new_if="price>=298") == [298, 299, 1, 2]


def test_diversity_trades_rank_for_unlikeness():
    where = "price<10 or price>=280"
    assert listed(n=3, where=where, diversity=1e-6) == [1, 2, 3]
    varied = listed(n=3, where=where, diversity=0.8)
    assert varied[0] == 1
    assert {BRANDS[number] for number in varied} == set("ABC")


@settings(max_examples=60, deadline=None)
@given(st.integers(1, 30), st.integers(1, 9), st.floats(0, 1), st.floats(0, 1), st.floats(0.1, 9))
def test_rules_hold_together(n, most, diversity, share, factor):
    entries = listed(
        n=n,
        where="size!=L",
        exclude_via="HIDDEN",
        cap={"Category": most},
        diversity=diversity,
        new_share=share,
        boost={"size=M": factor},
        pin=["b004"],
    )
    available = {"A": 166, "B": 27, "C": 6}
    assert (
        len(entries) == len(set(entries)) == min(n, sum(min(most, v) for v in available.values()))
    )
    assert entries[0] == 4
    assert all(number and number % 3 != 2 for number in entries)
    assert pd.Series([BRANDS[number] for number in entries]).value_counts().max() <= most


class Table(Scorer):
    scores: np.ndarray

    def fit(self, training):
        return self

    def score(self, queries):
        return self.scores[queries.sources]


def test_a_group_gets_what_suits_its_members_and_none_of_them_has():
    scores = np.zeros((3, 300))
    scores[:2, :5] = [[9, 9, 9, 3, 1], [9, 9, 0, 4, 2]]
    model = replace(SHOP, scorer=Table(scores))
    together = model.recommend_group(["ann", "bob"], 3)
    assert (numbers(together), together["score"].tolist()) == ([2, 3, 4], [4.5, 3.5, 1.5])
    assert set(together["source"]) == {"ann, bob"}
    assert numbers(model.recommend_group(["ann", "bob"], 2, strategy="least_misery")) == [3, 4]
    assert numbers(model.recommend_group(["ann", "bob"], 2, exclude_via="HIDDEN", pin="b009")) == [
        9,
        4,
    ]


def test_a_basket_gets_the_mean_similarity_of_its_items():
    each = [SHOP.similar(id, 300).set_index("target")["score"] for id in ("b260", "b299")]
    mean = each[0].add(each[1], fill_value=0).drop(["b260", "b299"], errors="ignore") / 2
    both = SHOP.similar(["b260", "b299"], 300).set_index("target")["score"]
    assert both.to_dict() == pytest.approx(mean.to_dict())
    assert len(SHOP.similar(["b260", "b299"], cap="Category=1", where="price>=250")) == 2


def test_a_sentence_finds_the_items_that_it_describes():
    model = rated(described_town().network)
    found = model.similar(text="ramen or udon, and miso", n=3, deny="nothing")
    assert tastes(found["target"]).tolist() == [1, 1, 1]
    assert set(found["source"]) == {"ramen or udon, and miso"}
    with pytest.raises(RequestError, match="has a text"):
        SHOP.similar(text="ramen")


@pytest.mark.parametrize(
    ("target", "rules", "status", "rule", "rank"),
    [
        ("b000", {}, "already_had", None, None),
        ("b002", {}, "listed", None, 2),
        ("b040", {}, "ranked_lower", None, 40),
        ("b040", {"where": "price>20"}, "ranked_lower", None, 20),
        ("b002", {"where": ["price>0", "size=M"]}, "filtered", "where size=M", None),
        ("b002", {"deny": {"ann": "b002"}, "allow": []}, "filtered", "allow; deny", None),
        ("b002", {"exclude_via": "HIDDEN"}, "filtered", "exclude_via HIDDEN", None),
        ("b003", {"cap": "Category=2", "boost": "price=9*1.1"}, "displaced", "cap Category=2", 3),
        ("b004", {"pin": "b100"}, "displaced", "pin", 4),
        ("b100", {"pin": "b100"}, "listed", None, 1),
    ],
)
def test_why_not(target, rules, status, rule, rank):
    answer = SHOP.why_not("ann", target, 4, **rules)
    assert (answer.status, answer.rule, answer.rank) == (status, rule, rank)
    assert target in answer.message
    assert (status == "listed") == (int(target[1:]) in listed(**rules))


def test_pydantic_reads_rules_from_json():
    read = TypeAdapter(Rules).validate_json
    rules = read('{"where": "price>4", "deny": {"ann": ["b005", 7]}, "cap": {"size": 1}}')
    assert listed(rules=rules) == [6, 7, 8]
    assert read(TypeAdapter(Rules).dump_json(rules)) == rules
    assert not read("{}")
    with pytest.raises(ValidationError):
        read('{"denny": []}')


def test_whole_floats_are_ids():
    model = rated(network_of({RATED: [("1", "10"), ("2", "11"), ("2", "12")]}))
    grown, unknown = model.add("User", 3.0, {"Business": {10.0: 5}})
    assert unknown == []
    assert grown.recommend(3, deny={3.0: np.array([11.0])})["target"].tolist() == ["12"]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"denny": ["b001"]}, "Did you mean 'deny'"),
        ({"deny": [["b001"]]}, "deny must"),
        ({"cap": {"Category": 0}}, "cap must"),
        ({"cap": "Category"}, "cap must be like"),
        ({"boost": {"price>3": -1}}, "boost must"),
        ({"diversity": float("nan")}, "diversity must"),
        ({"pin": {"b001": 1, "b002": 1}}, "same rank"),
        ({"exclude_via": "HIDEN"}, "Did you mean 'HIDDEN'"),
        ({"exclude_via": "User-User"}, "must lead from"),
        ({"where": ["price>1"] * 101}, "at most 100"),
    ],
)
def test_bad_rules_name_the_setting(rules, message):
    with pytest.raises(RequestError, match=message):
        listed(**rules)


CALLS = [
    (Model.recommend, {"sources": "ann", "n": 3, "rules": None, "popular_if_unknown": False}),
    (
        Model.recommend,
        {"sources": "ann", "new_share": 0.5} | dict.fromkeys(["where", "new_if"], ()),
    ),
    (Model.recommend, {"sources": "ann"} | vars(Rules())),
    (Model.recommend_group, {"sources": ["ann", "bob"], "n": 3, "strategy": "average"}),
    (Model.predict, {"pairs": [("ann", "b001")]}),
    (Model.explain, {"source": "ann", "target": "b001"}),
    (Model.similar, {"id": "b001", "n": 3, "label": None, "text": None}),
    (Model.why_not, {"source": "ann", "target": "b001", "n": 3, "rules": None}),
    (Model.recommend, {"sources": "ann", "reasons": True, "name_friends": False}),
    (Model.add, {"label": "User", "id": "zoe", "profile": {}}),
    (Model.with_events, {"events": []}),
    (Model.unknown_ids, {"rules": Rules()}),
    (Model.knows, {"source": "ann"}),
]
ODD = [
    *(None, True, -1, 2.5, float("nan"), 10**30, "", "?", b"x", object(), len),
    *([], [None], [[1, 2], [3]], {}, {1: {2: 3}}, {"Business": object()}, {"b001"}),
    *(np.zeros((2, 2)), pd.Series([1, None]), pd.DataFrame({"a": [1]}), pd.NA),
    pd.DataFrame({"source": ["ann"], "target": ["b001"], "time": [[1]]}),
]


@pytest.mark.parametrize(("verb", "arguments"), CALLS)
def test_any_argument_is_answered_or_refused_clearly(verb, arguments):
    verb(SHOP, **arguments)
    raw = []
    for name in arguments:
        for value in ODD:
            try:
                verb(SHOP, **arguments | {name: value})
            except HinrecError:
                pass
            except Exception as error:
                raw.append(f"{name}={value!r}: {error!r}")
    assert not raw, "\n".join(raw)

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hinrec.errors import NotFoundError, RequestError
from tests.model.fixed import in_id_order
from tests.networks import CATEGORY, FRIEND, LOCATED, RATED, network_of

IDS = [f"b{rank:03}" for rank in range(1, 101)]
TOWN = in_id_order(
    network_of(
        {
            RATED: [("ann", "b001"), ("bob", "b050")],
            CATEGORY: [(b, "c1" if b in ("b002", "b098", "b099") else "c2") for b in IDS],
            LOCATED: [(b, "Leeds" if b > "b090" else "York") for b in IDS],
        },
        {
            "Category": {"c1": {"name": "Café"}, "c2": {"name": "Sushi"}},
            "Business": {b: {"price": float(b[1:])} for b in IDS[:-1]},
        },
    )
)


def listed(model=TOWN, n=10, **filters):
    return model.recommend("ann", n, **filters)["target"].tolist()


def test_seen_and_denied_items_leave_before_the_cut_and_nothing_pads():
    model = in_id_order(network_of({RATED: [("ann", "a"), *(("bob", b) for b in "bcde")]}))
    assert listed(model, 2, deny=["b"]) == ["c", "d"]
    assert listed(model, 10, deny=["b"]) == ["c", "d", "e"]
    assert listed(model, allow=["a", "e"]) == ["e"]
    assert listed(model, allow=[]) == []


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        (["Category=Café", "Location=Leeds"], ["b098", "b099"]),
        ({"category": "CAFÉ", "Location": "leeds"}, ["b098", "b099"]),
        (["Category=c1", "Location != Leeds"], ["b002"]),
        ("price>=98", ["b098", "b099"]),
        ("price<3", ["b002"]),
        ("price=7", ["b007"]),
        ("Business<-[RATED]-User=bob", ["b050"]),
        ("Business-[IN_CATEGORY]->Category=Café", ["b002", "b098", "b099"]),
    ],
)
def test_conditions(where, expected):
    assert listed(where=where) == expected


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("Category=Sushy", "Did you mean 'Sushi'"),
        ("Catgory=Sushi", "Did you mean 'Category'"),
        ("price<cheap", "must be numbers"),
        ("Location>3", "must be numbers"),
        ("Sushi", "Cannot read"),
    ],
)
def test_bad_conditions_name_the_cause(where, message):
    with pytest.raises(RequestError, match=message):
        listed(where=where)


def test_an_unknown_source_is_an_error_unless_popular_items_are_asked_for():
    with pytest.raises(NotFoundError, match="'zed'"):
        TOWN.recommend(["ann", "zed"])
    lists = TOWN.recommend(["ann", "zed"], 2, popular_if_unknown=True)
    assert lists["target"].tolist() == ["b002", "b003", "b001", "b050"]
    assert lists["popular"].tolist() == [False, False, True, True]


def test_nobody_is_recommended_to_themselves():
    model = in_id_order(network_of({FRIEND: [("ann", "bob"), ("bob", "cy")]}), "User-User")
    assert listed(model) == ["cy"]


PIECES = ["price", "Category", "Business", "Café", "3", "nan", *"=<>!-[]` ", "1e999"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=6).map("".join) | st.text())
def test_any_condition_filters_or_is_a_clear_error(where):
    try:
        assert set(listed(where=where)) <= set(IDS)
    except RequestError as error:
        assert str(error)

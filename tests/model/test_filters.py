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


PIECES = [
    *("price", "Category", "Business", "Café", "3", "nan", "1e999", "2020-01-31", "0000-01"),
    *(" or ", " and ", " in ", " not in ", *'=<>!-[]` ,"\n'),
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=6).map("".join) | st.text())
def test_any_condition_filters_or_is_a_clear_error(where):
    try:
        assert set(listed(where=where)) <= set(IDS)
    except RequestError as error:
        assert str(error)


SHOP = in_id_order(
    network_of(
        {
            RATED: [("ann", "a")],
            CATEGORY: [("b", "Dead or Alive"), ("c", "Food, fast"), ("d", "Tea"), ("e", "Tea")],
        },
        {
            "Business": {
                "b": {"opened": "2019-12-31", "stamp": 1577750400.0, "year": 2019.0},
                "c": {"opened": "2020-01-31T18:00:00Z", "stamp": 1580493600.0, "year": 2020.0},
                "d": {"opened": "2020-02-01T00:30:00+01:00", "stamp": 1580513400.0},
                "e": {"opened": "2021-06-01", "stamp": 1622505600.0},
            }
        },
    )
)


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("Category=Tea or year<2020", "bde"),
        ("year=2019 OR Category=Tea and opened>=2021", "be"),
        ("Category=Dead or Alive", "b"),
        ("Category=Dead or Alive or Category in tea", "bde"),
        ('Category in "Food, fast", Tea', "cde"),
        ('Category not in Tea,"Dead or Alive"', "c"),
        ({"Category": ["Tea", "Food, fast"]}, "cde"),
        ("year in 2019,2020", "bc"),
        ("id in b,e", "be"),
        *((f"{key}<=2020-01-31", "bcd") for key in ("opened", "stamp")),
        *((f"{key}=2020-01-31", "cd") for key in ("opened", "stamp")),
        *((f"{key}>2020-01", "e") for key in ("opened", "stamp")),
        *((f"{key}<2020-01-31T19:00", "bc") for key in ("opened", "stamp")),
    ],
)
def test_alternatives_sets_and_dates(where, expected):
    assert listed(SHOP, where=where) == list(expected)


@pytest.mark.parametrize("where", ["year>2020-01-01", "opened>31/01/2020", "opened>2020-13-45"])
def test_what_is_no_date_is_not_compared_with_one(where):
    with pytest.raises(RequestError, match="dates like"):
        listed(SHOP, where=where)


def test_a_filter_on_people_says_how_to_keep_their_property():
    model = in_id_order(network_of({RATED: [("ann", "a"), ("bob", "b")]}), "Business-User")
    with pytest.raises(NotFoundError, match=r"--keep User\.city"):
        model.recommend("a", where="city=Leeds")

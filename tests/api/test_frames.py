import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import hinrec
from hinrec.api import frames
from hinrec.errors import RequestError
from hinrec.graph.schema import Relation
from tests.networks import contents

RATINGS = {
    "movie_id": [10, 11, 10, 10],
    "user_id": [7, 7, 9007199254740993, 7],
    "stars": [5, 4, 3, 2],
    "timestamp": [1.6e9, 1.1e9, 1.2e9, 1.0e9],
}


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table])
def test_one_frame_of_any_library_gives_a_network_and_its_target(library):
    network, target = frames.network_of(library(RATINGS))
    assert str(target) == "User-[RATED]->Movie"
    assert network.nodes["User"].id_dtype == "int64"
    assert contents(network)[target.hops[0].relation] == {
        ("7", "10"): {"rating": 5, "time": 1.6e9},
        ("7", "11"): {"rating": 4, "time": 1.1e9},
        ("9007199254740993", "10"): {"rating": 3, "time": 1.2e9},
    }


def test_further_frames_add_relations_names_and_numbers():
    movies = pl.DataFrame(
        {"title": ["A", "B"], "movie_id": [10, 12], "genres": [["x", "y"], []], "year": [1, 2]}
    )
    friends = pd.DataFrame({"user_id": [8, 7], "friend_id": [7, 8]})
    books = pd.DataFrame({"user_id": [7], "book_id": [10], "rating": [1]})
    network, _ = frames.network_of([pd.DataFrame(RATINGS), movies, friends, books])
    plain = contents(network)
    assert set(plain[Relation("Movie", "HAS_GENRE", "Genre")]) == {("10", "x"), ("10", "y")}
    assert set(plain[Relation("User", "FRIEND", "User")]) == {("7", "8"), ("8", "7")}
    assert plain[Relation("User", "RATED", "Book")] == {("7", "10"): {"rating": 1}}
    assert network.nodes["Movie"].names.tolist() == ["A", "11", "B"]
    assert network.nodes["Movie"].properties["year"].dropna().tolist() == [1, 2]


@pytest.mark.parametrize(
    ("names", "labels", "ends"),
    [
        (["item", "user"], (), ["user", "item"]),
        (["target", "rating", "source"], (), ["source", "target"]),
        (["id", "title", "product_id", "customer_id"], (), ["customer_id", "product_id"]),
        (["paper", "author"], ("Author", "Paper"), ["author", "paper"]),
        (["a", "b", "c"], (), ["a", "b"]),
    ],
)
def test_ends_are_found_by_name_and_then_by_position(names, labels, ends):
    roles = frames.column_roles(names, labels)
    assert [roles["source"], roles["target"]] == ends


@pytest.mark.parametrize(
    "time", [1.7e9, 1.7e12, "2023-11-14T22:13:20Z", pd.Timestamp("2023-11-14 23:13:20+01:00")]
)
def test_times_become_unix_seconds_and_whole_floats_whole_ids(time):
    rows = frames.interactions(
        pd.DataFrame({"user": [7.0], "item": ["a"], "type": "view", "time": [time]})
    )
    assert rows.to_numpy().tolist() == [["7", "a", "view", 1.7e9]]


def test_vectors_and_descriptions_are_content_and_no_email_reaches_a_model():
    movies = pl.DataFrame({"movie_id": [10], "plot": [[0.5, 1.0]], "description": ["A long day"]})
    users = pd.DataFrame({"user_id": [7, 8], "email": ["a@x.org", "b@x.org"], "city": "Leeds"})
    network = hinrec.fit_hybrid([pd.DataFrame(RATINGS), movies, users], weights="gain").network
    assert network.nodes["Movie"].vectors["plot"].tolist() == [[0.5, 1], [0, 0]]
    assert network.nodes["Movie"].texts == ("description",)
    assert (
        set(network.nodes) == {"User", "Movie", "City"} and network.nodes["User"].properties.empty
    )


def test_tags_that_users_gave_are_credited_to_them():
    tags = pd.DataFrame({"user_id": [7], "movie_id": [10], "tag": ["fun"]})
    network, _ = frames.network_of([pd.DataFrame(RATINGS), tags])
    assert network.edges[Relation("Movie", "HAS_TAG", "Tag")].provenance.label == "User"


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"user": [1], "rating": [2]}, "a column of users and one of items"),
        ({"user": [1, None], "item": [1, 2]}, "row 1: user is missing"),
        ({"user": [[1]], "item": [1]}, "each user must be one id"),
        ({"user": [1], "item": [1], "rating": ["good"]}, "'good' is not a number"),
        ({"user": [1], "item": [1], "date": ["1/2/03"]}, "ISO 8601"),
    ],
)
def test_bad_interactions_are_explained(columns, message):
    with pytest.raises(RequestError, match=f"`events`.*{message}"):
        frames.interactions(pd.DataFrame(columns), argument="events")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (pd.DataFrame({"user": [], "item": []}), "no rows"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "two columns named 'a'"),
        ([pd.DataFrame(RATINGS), pd.DataFrame({"x": [1]})], r"No column of `graph\[1\]`"),
        ([pd.DataFrame(RATINGS), 3], r"`graph\[1\]` must be a pandas"),
    ],
)
def test_bad_frames_are_explained(given, message):
    with pytest.raises(RequestError, match=message):
        frames.network_of(given)

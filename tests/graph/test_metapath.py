from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hinrec.errors import NotFoundError, RequestError
from hinrec.graph.metapath import Metapath, metapaths, parse
from hinrec.graph.schema import Hop, Relation, Schema
from tests.networks import CATEGORY, FOLLOWS, FRIEND, LOCATED, RATED

ODD = Relation("User", "a`b-c", "电影 2-D")


def schema_of(*relations):
    labels = {label: 1 for each in relations for label in (each.source, each.target)}
    return Schema(labels, dict.fromkeys(relations, 1))


SCHEMA = schema_of(RATED, LOCATED, CATEGORY, FOLLOWS, ODD)


@pytest.mark.parametrize(
    "text",
    [
        "User-Business-Category",
        "UBC",
        " user - BUSINESS - category ",
        "User-[RATED]->Business-[:in_category]->Category",
    ],
)
def test_spellings_of_one_path(text):
    assert parse(text, SCHEMA).hops == (Hop(RATED), Hop(CATEGORY))


def test_a_dash_takes_the_ratings_among_several_relations():
    tipped = Relation("User", "TIPPED", "Business")
    schema = replace(schema_of(RATED, tipped), properties={RATED: ("rating",)})
    assert parse("User-Business", schema).hops == (Hop(RATED),)
    assert Metapath((Hop(tipped),)).name(schema) == "User-[TIPPED]->Business"


def test_a_dash_follows_the_arrow_of_a_self_relation():
    assert parse("User-User", SCHEMA).hops == (Hop(FOLLOWS),)
    assert parse("User<-[FOLLOWS]-User", SCHEMA).hops == (Hop(FOLLOWS, backward=True),)


@pytest.mark.parametrize(
    ("text", "schema", "message"),
    [
        ("User-Busines", SCHEMA, "Did you mean 'Business'"),
        ("User-Category", SCHEMA, "No relation joins User to Category"),
        ("User-[RATE]->Business", SCHEMA, "Did you mean 'RATED'"),
        ("User<-[RATED]-Business", SCHEMA, r"User-\[RATED\]->Business"),
        ("User-[FOLLOWS]-User", SCHEMA, "Say how"),
        ("User-User", schema_of(FOLLOWS, FRIEND), r"FOLLOWS.* or .*FRIEND"),
        ("UB", schema_of(RATED, Relation("User", "READ", "Book")), "ambiguous"),
        ("User", SCHEMA, "not a metapath"),
        ("User--Business", SCHEMA, "character 5"),
        ("User" + "-User" * 13, SCHEMA, "1 to 12 hops"),
    ],
)
def test_errors_name_the_cause(text, schema, message):
    with pytest.raises(RequestError, match=message):
        parse(text, schema)


def test_every_path_reads_back_from_both_of_its_names():
    schema = schema_of(RATED, LOCATED, FOLLOWS, FRIEND, ODD)
    paths = metapaths(schema, "User", 3)
    assert len(paths) == len(set(paths)) > 50
    for path in paths:
        assert parse(str(path), schema) == parse(path.name(schema), schema) == path
        assert path.reversed.reversed == path


def test_enumeration_is_bounded():
    with pytest.raises(RequestError, match="fewer hops"):
        metapaths(SCHEMA, "User", 12)
    with pytest.raises(NotFoundError):
        metapaths(SCHEMA, "Nobody", 2)


PIECES = ["User", "Business", "RATED", "UB", "-", "[", "]", "<", ">", "`", ":", " ", "\n", "电"]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES)).map("".join) | st.text())
def test_any_text_is_a_path_or_a_clear_error(text):
    try:
        path = parse(text, SCHEMA)
    except RequestError as error:
        assert str(error)
    else:
        assert parse(str(path), SCHEMA) == path

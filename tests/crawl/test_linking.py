import pandas as pd
import pytest

from hinrec.crawl.linking import Accounts, Link
from hinrec.errors import RequestError
from tests.networks import network_of


def accounts(profiles):
    return Accounts(network_of({}, {"User": profiles}).nodes["User"], ["films", "food"])


def pairs(links):
    return {(link.source, link.target) for link in links}


@pytest.mark.parametrize(
    ("name", "linked"),
    [
        ("pennystar88", True),
        ("夜车上的风筝", True),
        ("john1990", False),
        ("christopher", False),
        ("Christopher Robinson-Whitfield", False),
        ("user20481234567", False),
        ("王小明", False),
        ("9007199254740993", False),
    ],
)
def test_only_rare_names_link(name, linked):
    found = accounts({"films:1": {"name": name}, "food:2": {"name": name.upper()}}).by_rare_name()
    assert pairs(found) == ({("films:1", "food:2")} if linked else set())


def test_a_name_is_not_rare_if_a_site_has_it_twice_or_its_stem_often():
    twice = {id: {"name": "pennystar88"} for id in ("films:1", "films:2", "food:1")}
    assert not pairs(accounts(twice).by_rare_name())
    stems = {f"{site}:newmember{n}": {} for site in ("films", "food") for n in range(100, 120)}
    assert not pairs(accounts(stems).by_rare_name())


def test_profiles_link_by_address_or_by_a_field_named_for_the_site():
    found = accounts(
        {
            "films:1": {"about": "Also at https://food.example/member/11."},
            "films:2": {"food_id": "12"},
            "films:3": {"food": "@Kite"},
            "films:4": {"about": "I like food 14, see https://seafood.example/14"},
            "films:5": {"about": "Fan of https://food.example/member/15"},
            "films:6": {"about": "Fan of https://food.example/member/15"},
            **{f"food:{n}": {"name": "kite" if n == 13 else None} for n in range(11, 16)},
        }
    ).declared()
    assert pairs(found) == {("films:1", "food:11"), ("films:2", "food:12"), ("films:3", "food:13")}


def test_a_table_names_sites_in_its_header_and_unknown_ids_are_reported():
    known = accounts({"films:42": {}, "food:42": {}, "food:7": {}}).known
    links, unknown = known(pd.DataFrame({"Films": ["42", "9", ""], "food": ["7", "42", "42"]}))
    assert (pairs(links), unknown) == ({("films:42", "food:7")}, ["films:9"])
    with pytest.raises(RequestError, match="films, food"):
        known(pd.DataFrame({"a": ["42"], "b": ["7"]}))


def test_a_guess_never_gives_a_person_two_accounts_on_one_site():
    people = accounts({"films:1": {}, "food:1": {}, "food:2": {}})
    stored = [Link("films:1", "food:1", "known", "")]
    guess, fact = (Link("films:1", "food:2", evidence, "") for evidence in ("name", "known"))
    assert people.consistent([guess], stored, []) == []
    assert people.consistent([fact], stored, []) == [fact]

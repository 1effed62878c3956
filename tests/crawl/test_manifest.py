from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hinrec.crawl.manifest import EdgeEntry, End, Manifest, NodeEntry
from hinrec.crawl.parsing import parse, validate
from hinrec.errors import CrawlError

GOOD = """\
version = 1

[[nodes]]
file = "items.csv"
label = "Item"
id = "item"

[[edges]]
file = "ratings.csv"
type = "RATED"
from = { label = "User", column = "user" }
to = { label = "Item", column = "item" }
rating = "stars"
"""


def test_the_version_may_be_left_out():
    assert parse(GOOD.replace("version = 1", "")) == parse(GOOD)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("rating =", "ratings =", "line 13: there is no key 'ratings'. Did you mean 'rating'"),
        ('column = "user"', 'colum = "user"', "line 11: there is no key 'colum'"),
        ("[[edges]]", "[[edge]]", "line 8: there is no key 'edge'. Did you mean 'edges'"),
        ('type = "RATED"', "", "line 8: the key 'type' is missing"),
        ('"stars"', "3", "line 13: rating: input should be a valid string"),
        ('"stars"', "stars", "not valid TOML.*line 13"),
        ('rating = "stars"', "undirected = true", "line 8: .*of one label"),
        ('rating = "stars"', 'encoding = "hex"', "line 13: .*no encoding called 'hex'"),
        ('rating = "stars"', 'date_format = "%Q"', "line 13: .*not a pattern"),
        ('rating = "stars"', 'date_format = "DD/MM/YYYY"', "line 13: .*not a pattern"),
        ('rating = "stars"', 'separator = "\\n"', "line 13: separator"),
        ('column = "item"', 'column = "item", bands = [2, 1]', "line 12: to: bands must rise"),
        ('id = "item"', 'id = "item"\nproperties = ["id"]', "line 3: .*name of its own"),
        ("version = 1", "version = 2", "Upgrade hinrec"),
        ("version = 1", 'shared = ["Genre"]', "shared names 'Genre'"),
        ("version = 1", "a = " + "[" * 5000, "too deeply"),
        ("version = 1", "a." * 5000 + "a = 1", "too deeply"),
    ],
    ids=lambda text: text[:20],
)
def test_a_fault_is_named_with_its_line(old, new, message):
    with pytest.raises(CrawlError, match=f"crawl.toml.*{message}"):
        parse(GOOD.replace(old, new))


@settings(max_examples=150)
@given(st.integers(0, len(GOOD)), st.integers(0, 12), st.text('[]{}=",.\n\\#a1 \0é', max_size=6))
def test_any_typing_error_gives_a_manifest_or_a_clear_error(start, length, typed):
    with suppress(CrawlError):
        assert parse(GOOD[:start] + typed + GOOD[start + length :]).entries


KEYS = st.sampled_from(
    sorted(
        {
            f.alias or n
            for m in (Manifest, NodeEntry, EdgeEntry, End)
            for n, f in m.model_fields.items()
        }
    )
)
VALUES = st.recursive(
    st.text("a%\0\ud800", max_size=3) | st.booleans() | st.floats() | st.integers(),
    lambda values: st.lists(values, max_size=2) | st.dictionaries(KEYS, values, max_size=2),
    max_leaves=4,
)


@settings(max_examples=80)
@given(st.sampled_from(["nodes", "edges", None]), KEYS, VALUES)
def test_any_value_of_any_key_gives_a_manifest_or_a_clear_error(kind, key, value):
    keys = parse(GOOD).model_dump(by_alias=True)
    (keys[kind][0] if kind else keys)[key] = value
    with suppress(CrawlError):
        assert validate(keys, text=GOOD).entries

import random

import pytest

from hinrec.errors import GraphError
from hinrec.graph.schema import Relation
from hinrec.graph.store import ledger
from hinrec.graph.store.writing.loading import load
from tests.databases import contents, dataset_of
from tests.networks import FOLLOWS, LOCATED, RATED, TINY

LISTENED = Relation("User", "LISTENED", "Artist")
CITES = Relation("Paper", "CITES", "Paper")


def ratings(seed, count=100, nodes=100, time=()):
    """Ratings among nodes that are numbered from 0, as on any other site."""
    draw = random.Random(seed).randrange
    return [(str(draw(nodes)), str(draw(nodes)), draw(5), *time) for _ in range(count)]


def named(word):
    return {"Business": {str(number): {"name": f"{word} {number}"} for number in range(20)}}


FIRST = {RATED: ratings(0), FOLLOWS: [("1", "2")]}
LATER_CRAWLS = {
    "only new ratings": ({RATED: ratings(1, 30)},),
    "new edges of every relation": ({RATED: ratings(1, 200), FOLLOWS: [("2", "3")]},),
    "all again, and more": ({**FIRST, LOCATED: [("1", "Leeds")]}, named("Café")),
    "corrected ratings": ({RATED: [(user, item, 9) for user, item, _ in ratings(0)]},),
    "only nodes": ({}, named("Café")),
}
OTHER_SITES = {
    "other relations": ({LISTENED: [("1", "1")]},),
    "other names": (FIRST, named("Garage")),
    "other edges and more relations": ({**FIRST, RATED: ratings(1), LISTENED: [("1", "1")]},),
    "more edges of fewer relations": ({RATED: ratings(1, 300)},),
    "ratings with times": ({RATED: ratings(1, 30, time=[5])},),
}


@pytest.mark.parametrize("kind", LATER_CRAWLS)
def test_a_later_crawl_joins_the_data_set(connection, kind):
    load(connection, dataset_of(FIRST, named("Café"), "first"))
    assert load(connection, dataset_of(*LATER_CRAWLS[kind], name="later")).dataset == "first"


@pytest.mark.parametrize("kind", OTHER_SITES)
def test_another_site_is_stopped_before_anything_is_written(connection, kind):
    load(connection, dataset_of(FIRST, named("Café"), "first"))
    before, other = contents(connection), dataset_of(*OTHER_SITES[kind], name="other")
    with pytest.raises(GraphError, match=r"--site NAME.*--merge"):
        load(connection, other)
    assert contents(connection) == before
    assert load(connection, other, merge=True).dataset == "first"
    assert not load(connection, other).changed


def test_pairs_shared_by_chance_give_a_twin_site_away(connection):
    load(connection, dataset_of({RATED: ratings(0, 200, nodes=30)}))
    with pytest.raises(GraphError, match="share few edges"):
        load(connection, dataset_of({RATED: ratings(1, 200, nodes=30)}))


def test_the_same_folder_may_change_its_relations(connection, tmp_path):
    load(connection, dataset_of(FIRST), tmp_path)
    assert load(connection, dataset_of({RATED: ratings(1), LOCATED: []}), tmp_path).changed
    with pytest.raises(GraphError, match="--site"):
        load(connection, dataset_of({LISTENED: [("1", "1")]}), tmp_path)


@pytest.mark.parametrize("sites", [("fm", None), (None, "fm")])
def test_a_folder_is_not_loaded_both_with_a_site_and_without(connection, tmp_path, sites):
    first, second = (dataset_of({LISTENED: [(f"{s}:1", f"{s}:2")]}, site=s) for s in sites)
    load(connection, first, tmp_path)
    with pytest.raises(GraphError, match="second copy"):
        load(connection, second, tmp_path)
    assert load(connection, second, tmp_path, merge=True).new_edges == 1
    assert not load(connection, second, tmp_path).changed


def test_sites_and_unrelated_crawls_are_data_sets_of_their_own(connection):
    load(connection, dataset_of({LISTENED: [("fm:ann", "fm:1")]}, site="fm"))
    load(connection, dataset_of(TINY))
    load(connection, dataset_of({CITES: [("1", "2")]}))
    load(connection, dataset_of({FOLLOWS: [("fm:ann", "fm:bob")]}, site="fm"))
    book = ledger.require_whole(connection)
    assert [entry.name for entry in book.entries] == ["crawl", "crawl-2", "fm"]
    assert book.sites == ["fm"]


def test_nodes_of_another_tool_are_not_merged_into_unasked(connection):
    connection.write("CREATE (:User {id: 'ann'})")
    with pytest.raises(GraphError, match="User nodes from elsewhere"):
        load(connection, dataset_of(TINY))
    assert load(connection, dataset_of(TINY), merge=True).new_nodes == 11

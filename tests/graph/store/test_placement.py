import pytest

from hinrec.errors import GraphError
from hinrec.graph.schema import Relation
from hinrec.graph.store import ledger
from hinrec.graph.store.writing.loading import load
from tests.databases import contents, dataset_of
from tests.networks import FOLLOWS, RATED, TINY

LISTENED = Relation("User", "LISTENED", "Artist")
CITES = Relation("Paper", "CITES", "Paper")


def rated(rating, **options):
    return dataset_of({RATED: [("1", "1", rating)]}, **options)


def test_the_same_folder_or_explicit_name_is_a_later_crawl(connection, tmp_path):
    load(connection, rated(1, name="shop"), tmp_path / "monday")
    assert load(connection, rated(2, name="shop"), tmp_path / "tuesday").updated_edges == 1
    other = dataset_of({LISTENED: [("1", "1")]}, name="monday", named=False)
    assert load(connection, other, tmp_path / "monday").dataset == "shop"


def test_any_other_crawl_that_shares_a_label_is_stopped(connection, tmp_path):
    load(connection, rated(1, name="data", named=False), tmp_path / "a" / "data")
    before, other = contents(connection), (rated(2, name="data", named=False), tmp_path / "data")
    for replacing in False, True:
        with pytest.raises(GraphError, match=r"data set 'data'.*--site NAME.*--merge"):
            load(connection, *other, replacing=replacing)
    assert contents(connection) == before
    assert load(connection, *other, merge=True).dataset == "data"
    assert not load(connection, *other).changed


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
    load(connection, dataset_of({CITES: [("1", "2")]}, named=False))
    load(connection, dataset_of({FOLLOWS: [("fm:ann", "fm:bob")]}, site="fm"))
    book = ledger.require_finished(connection)
    assert [entry.name for entry in book.entries] == ["crawl", "crawl-2", "fm"]
    assert book.sites == ["fm"]


def test_nodes_of_another_tool_are_not_merged_into_unasked(connection):
    connection.write("CREATE (:User {id: 'ann'})")
    with pytest.raises(GraphError, match="User nodes from elsewhere"):
        load(connection, dataset_of(TINY))
    assert load(connection, dataset_of(TINY), merge=True).new_nodes == 11

import pytest

from hinrec.errors import GraphError
from hinrec.graph.store import ledger
from hinrec.graph.store.writing.loading import load
from tests.databases import dataset_of
from tests.networks import RATED, TINY


def test_a_reader_learns_of_a_load_that_came_between(connection):
    load(connection, dataset_of(TINY))
    with ledger.undisturbed(connection):
        load(connection, dataset_of(TINY))
    with pytest.raises(GraphError, match="while it was being read"), ledger.undisturbed(connection):
        load(connection, dataset_of({RATED: [("ann", "b3", 1)]}))


def test_a_writer_that_was_taken_over_writes_no_more(connection):
    old = ledger.Change(connection, ledger.Entry("crawl"), "a load")
    ledger.Change(connection, ledger.Entry("crawl"), "a load")
    with pytest.raises(GraphError, match="took over"):
        old.write("CREATE (:Late)")
    with pytest.raises(GraphError, match="took over"):
        old.finish(old.entry)
    assert connection.read("MATCH (n:Late) RETURN n") == []


def test_a_newer_format_is_refused(connection):
    load(connection, dataset_of(TINY))
    connection.write("MATCH (d:HinrecDataset) SET d.format = d.format + 1")
    with pytest.raises(GraphError, match="newer hinrec"):
        ledger.read(connection)


def test_another_crawl_does_not_pass_for_the_unfinished_one(connection):
    load(connection, dataset_of(TINY))
    ledger.Change(connection, ledger.read(connection).entry("crawl"), "a later crawl")
    with pytest.raises(GraphError, match="unfinished"):
        load(connection, dataset_of(TINY))
    load(connection, dataset_of(TINY), merge=True)
    assert ledger.require_finished(connection).entry("crawl").revision == 2


def test_an_interrupted_load_says_how_to_finish_it(connection, monkeypatch, caplog):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(ledger.Change, "execute", interrupt)
    with caplog.at_level("INFO", logger="hinrec"), pytest.raises(KeyboardInterrupt):
        load(connection, dataset_of(TINY))
    assert "is unfinished" in caplog.text

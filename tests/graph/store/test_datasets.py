import pandas as pd
import pytest

from hinrec.api.links import link
from hinrec.errors import GraphError, NotFoundError
from hinrec.graph.store import ledger
from hinrec.graph.store.writing import datasets, removal
from hinrec.graph.store.writing.loading import load
from hinrec.graph.store.writing.writeback import End, write_back
from tests.databases import contents, dataset_of, empty, pairs
from tests.networks import LOCATED, RATED, TINY


def test_removal_leaves_the_graph_as_it_was(connection):
    connection.write("CREATE (:User {id: 'mine'})-[:RATED]->(:Business {id: 'b1'})")
    before = contents(connection)
    load(connection, dataset_of(TINY), merge=True)
    lists = pd.DataFrame({"source": ["ann"], "target": ["b3"], "score": [1.0], "rank": [1]})
    write_back(connection, "model", End("User"), End("Business"), lists)
    connection.write(
        "MATCH (a {id: 'ann'}), (b {id: 'NA'}) CREATE (a)-[:SAME_AS {evidence: 'known'}]->(b)"
    )
    assert datasets.remove(connection, "crawl") == datasets.Size(0, 0)
    assert contents(connection) == before


def test_what_other_tools_added_stays(connection):
    load(connection, dataset_of(TINY))
    connection.write(
        "MATCH (ann {id: 'ann'})-[r]->({id: 'b1'}), (b3 {id: 'b3'}), (b4 {id: 'b4'}), "
        "(york {id: 'York'}) SET r.note = 'me', b4.rank = 1, york:City CREATE (ann)-[:RATED]->(b3)"
    )
    assert datasets.remove(connection, "crawl") == datasets.Size(nodes=5, edges=1)
    assert pairs(connection, "RATED") == {("ann", "b1"): 5, ("ann", "b3"): None}


def test_what_two_sites_share_goes_with_the_last(connection):
    for site in "ab":
        edges = {LOCATED: [(f"{site}:1", "Leeds"), ("chain", "Leeds")]}
        load(connection, dataset_of(edges, site=site))
    datasets.remove(connection, "a")
    assert set(pairs(connection, "LOCATED_IN")) == {("b:1", "Leeds"), ("chain", "Leeds")}
    datasets.remove(connection, "b")
    assert not contents(connection)
    assert not connection.read("SHOW CONSTRAINTS WHERE labelsOrTypes = ['Location']")


@pytest.mark.parametrize("gone", "ab")
def test_after_a_removal_the_site_was_never_loaded(connection, monkeypatch, gone):
    monkeypatch.setattr(removal, "CHANGES_AT_ONCE", 2)

    def site(name):
        shared = [("chain", "Leeds", ord(name), ord(name)), ("chain", f"town {name}", 1, 1)]
        edges = {RATED: [(f"{name}:1", f"{name}:{n}") for n in range(5)], LOCATED: shared}
        return dataset_of(edges, {"Location": {"Leeds": {"name": name, name: 1.0}}}, site=name)

    def build(names):
        empty(connection)
        for name in names:
            load(connection, site(name))
        ids = {name: ["1"] for name in names}
        link(connection.driver, pd.DataFrame(ids))

    build([name for name in "abc" if name != gone])
    expected = contents(connection, ledger=False)
    build("abc")
    assert datasets.remove(connection, gone) == datasets.Size(0, 0)
    assert contents(connection, ledger=False) == expected


def test_a_site_loaded_with_format_1_keeps_the_edges_that_it_may_share(connection):
    for site in "ab":
        load(connection, dataset_of({LOCATED: [("chain", "Leeds")]}, site=site))
    connection.write("MATCH (d:HinrecDataset) SET d.format = 1 REMOVE d.from_format_1, d.folders")
    connection.write(
        "MATCH (a)-[r]->(b) REMOVE a._hinrec_shared, r._hinrec_shared, b._hinrec_shared"
    )
    datasets.remove(connection, "a")
    assert set(pairs(connection, "LOCATED_IN")) == {("chain", "Leeds")}


def test_a_removal_that_was_cut_short_must_be_finished(connection):
    load(connection, dataset_of(TINY))
    ledger.Change(connection, ledger.read(connection).entry("crawl"), ledger.REMOVAL)
    listed = datasets.listing(connection)[["name", "state", "nodes", "edges"]]
    assert listed.to_numpy().tolist() == [["crawl", "unfinished", 12, 11]]
    with pytest.raises(GraphError, match="hinrec remove crawl"):
        load(connection, dataset_of(TINY), merge=True)
    with pytest.raises(NotFoundError, match="Did you mean 'crawl'"):
        datasets.remove(connection, "crawls")
    datasets.remove(connection, "crawl")
    assert not contents(connection)

import py2neo
import pytest
from py2neo import Node, Relationship

import hinrec
from hinrec.api.py2neo import neighbourhood, subgraph_of
from hinrec.errors import CrawlError
from tests.networks import LOCATED, RATED, TINY, contents, network_of


def triples(subgraph):
    return {
        (edge.start_node["id"], type(edge).__name__, edge.end_node["id"], edge["rating"])
        for edge in subgraph.relationships
    }


def test_a_crawlers_subgraph_loads_and_is_read_through_a_py2neo_graph(neo4j_env, server):
    ann, cafe = Node("User", id="007", name="ann"), Node("Business", id=7, price=12)
    crawled = Relationship(ann, "RATED", cafe, rating=5) | Relationship(
        cafe, "LOCATED_IN", Node("Location", id="Leeds")
    )
    with hinrec.connect() as graph:
        graph.load(crawled)
    theirs = py2neo.Graph(server.address, auth=(server.username, server.password))
    with hinrec.connect(theirs) as graph:
        network = graph.network()
    theirs.service.connector.close()
    assert contents(network)[RATED] == {("007", "7"): {"rating": 5}}
    assert list(contents(network)[LOCATED]) == [("7", "Leeds")]
    assert network.nodes["User"].names.tolist() == ["ann"]
    assert network.nodes["Business"].properties["price"].tolist() == [12]


def test_a_node_with_no_id_is_refused():
    with pytest.raises(CrawlError, match="'id'"):
        hinrec.connect(Relationship(Node("User", name="ann"), "RATED", Node("Business", id=1)))


def test_a_neighbourhood_and_an_explanation_come_back_as_subgraphs():
    network = network_of(TINY)
    around = {("ann", "RATED", "b1", 5), ("ann", "RATED", "b2", 4), ("NA", "FRIEND", "ann", None)}
    assert triples(neighbourhood(network, "User", "ann")) == around
    model = hinrec.fit_hybrid(network, "User-Business", weights="gain")
    cited = triples(subgraph_of(model.explain("ann", "b3"), model.network))
    assert {("ann", "RATED", "b1", 5), ("b3", "LOCATED_IN", "Leeds", None)} <= cited

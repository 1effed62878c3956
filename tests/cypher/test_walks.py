from hinrec.cypher.walks import show_walks
from hinrec.graph.accounts import LINK
from hinrec.model.explanation import Node, Walk
from tests.graphs import REVIEWS, created, loaded
from tests.networks import LOCATED, RATED, TINY


def shown(graph, text, *ids):
    """The stored paths that the query for one walk returns."""
    network, (path,) = graph.resolve([text])
    labels = [path.start, *(hop.end for hop in path.hops)]
    walk = Walk(path, tuple(Node(label, id, id) for label, id in zip(labels, ids, strict=True)))
    return graph.cypher(show_walks([walk, walk], network))["hop"].dropna().tolist()


def test_each_hop_shows_once_whatever_its_ids_hold(connection):
    odd = "x' OR true //\\\n`\\u0027"
    graph = loaded(connection, {RATED: [(odd, "7"), ("ann", "7")], LOCATED: [("7", "Leeds")]})
    assert shown(graph, "UBLB", odd, "7", "Leeds", "7") == [
        [{"id": odd}, "RATED", {"id": "7"}],
        [{"id": "7"}, "LOCATED_IN", {"id": "Leeds"}],
    ]


def test_a_rating_shows_as_its_review(connection):
    (hop,) = shown(created(connection, REVIEWS), "Business-User", "pie", "2")
    assert hop[1:4] == ["WROTE", {"stars": 3}, "REVIEWS"]


def test_a_person_shows_as_the_account_that_has_the_edge(connection):
    graph = loaded(connection, TINY)
    connection.write(f"MATCH (a:User {{id: '7'}}), (b {{id: '007'}}) CREATE (a)-[:{LINK}]->(b)")
    assert shown(graph, "UB", "007", "b4") == [[{"id": "7"}, "RATED", {"id": "b4"}]]


def test_no_walks_need_no_query():
    assert show_walks([]) == ""

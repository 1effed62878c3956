import pickle
from contextvars import Context

import numpy as np
import pandas as pd
import pytest

from hinrec.api.graph import connect
from hinrec.errors import GraphError, NotFoundError, RequestError
from hinrec.graph.accounts import LINK
from hinrec.graph.masking import without
from hinrec.graph.projection import project
from hinrec.graph.store.reading import query_relations
from hinrec.graph.store.stamp import stamp_of
from hinrec.model.splits import at_random
from tests.graphs import REVIEWS, counts, created, loaded
from tests.networks import TINY, contents

CITIES = "MATCH (u:User)-[:RATED]->()-[:LOCATED_IN]->(l) RETURN u AS source, l AS target"


def reviewed():
    """A crawl whose words have the users who wrote them as authors."""
    draw = np.random.default_rng(0).choice
    rows = pd.DataFrame(
        {
            "user": draw(["ann", "bob", "cy", "di"], 30),
            "shop": draw(["a", "b", "c", "d", "e"], 30),
            "word": draw(["hot", "cold", "sweet", "sour"], 30),
        }
    )
    user, shop, word = (
        {"label": label, "column": column}
        for label, column in zip(["User", "Business", "Word"], rows, strict=True)
    )
    rated = {"file": rows, "type": "RATED", "from": user, "to": shop}
    return {"edges": [rated, {"file": rows, "type": "SAYS", "from": shop, "to": word}]}


def assert_same_counts(network, path, other, weighted=False):
    first, second = (project(network, each, weighted).matrix() for each in (path, other))
    assert first.nnz and np.array_equal(first.toarray(), second.toarray())


def test_a_query_stands_for_a_metapath(connection):
    graph = loaded(connection, TINY)
    for query in (
        CITIES,
        graph.path_cypher("UBL"),
        """// by id, with labels that only the ids tell
        MATCH (u)-[:RATED]->()-->(l) RETURN u.id AS source, l.id AS target, count(*) AS weight;""",
    ):
        assert graph.path(query).equals(graph.path("UBL"))
    assert counts(graph.path(f"{CITIES}, 0.25 AS weight", "ann")) == {("ann", "Leeds"): 0.5}


def test_a_query_that_cannot_be_a_relation_says_why(connection):
    graph = loaded(connection, TINY)
    for query, error, message in [
        ("MATCH (u:User) RETURN u", RequestError, "returns source, target"),
        (f"{CITIES}, count(*) AS n", RequestError, "returns source, target"),
        (f"{CITIES}, -1 AS weight", RequestError, "0 or more"),
        (f"{CITIES}, 'heavy' AS weight", RequestError, "0 or more"),
        ("UNWIND ['7'] AS x RETURN x AS source, x AS target", RequestError, "Business or User"),
        ("MATCH (u:User) RETURN u AS source, 'x' AS target", NotFoundError, "target holds more"),
        ("MATCH (u:User) SET u.x = 1 RETURN u AS source, u AS target", RequestError, "--write"),
    ]:
        with pytest.raises(error, match=message):
            graph.resolve([query])


def test_held_out_pairs_and_their_words_leave_queries_through_nested_splits(connection):
    graph = connect(connection.driver)
    graph.load(reviewed())
    before = stamp_of(connection)
    words = "MATCH (r:Business)-[d]->(w:Word) RETURN r AS source, w AS target, d.weight AS weight"
    texts = ["UBU", graph.path_cypher("UBU")]
    network, (target, *paths) = graph.resolve(["BU", *texts, "BW", words])
    assert network[paths[2].hops[0]].provenance
    for seed in range(2):
        network = at_random(network, target, 0.3, seed).train
        assert_same_counts(network, *paths[:2])
        assert_same_counts(network, *paths[2:], weighted=True)
    assert stamp_of(connection) == before, "nothing was committed"


def test_a_held_out_friendship_leaves_both_ways(connection):
    friends = "MATCH (a:User)-[:FRIEND]-(b:User) RETURN a AS source, b AS target"
    network, (target, path) = loaded(connection, TINY).resolve(["UU", friends])
    for pair in (["ann", "NA"], ["NA", "ann"]):
        source, other = network.nodes["User"].locate(pair)[:, None]
        assert len(without(network, target.hops[0], source, other)[path.hops[0]]) == 0


def test_a_held_out_pair_leaves_every_account_of_a_person(connection):
    graph = loaded(connection, TINY)
    connection.write(f"MATCH (a:User {{id: '7'}}), (b {{id: '007'}}) CREATE (a)-[:{LINK}]->(b)")
    network, (target, path, query) = graph.resolve(["UB", "UBL", CITIES])
    pair = network.nodes["User"].locate(["007"]), network.nodes["Business"].locate(["b4"])
    assert_same_counts(without(network, target.hops[0], *pair), path, query)


def test_a_held_out_pair_takes_its_reviews(connection):
    said = "MATCH (u:User)-[:WROTE]->()-[:SAYS]->(w:Word) RETURN u AS source, w AS target"
    network, (target, path) = created(connection, REVIEWS).resolve(["User-Business", said])
    assert len(network[path.hops[0]]) == 3
    train = without(network, target.hops[0], np.array([0]), np.array([1]))
    assert contents(train)[path.hops[0].relation] == {("2", "hot"): {"weight": 1}}


def test_a_query_can_be_the_target(connection):
    liked = "MATCH (u)-[r:RATED]->(b) WHERE r.rating >= 4 RETURN u AS source, b AS target"
    network, (target, rated, path, query) = loaded(connection, TINY).resolve(
        [liked, "UB", "UBL", CITIES]
    )
    split = at_random(network, target, 0.5)
    assert (len(split.train[target.hops[0]]), len(split.train[rated.hops[0]])) == (1, 3)
    assert_same_counts(split.train, path, query)


def test_a_query_that_cannot_see_the_target_is_not_run_again(connection, monkeypatch):
    located = "MATCH (b:Business)-[:LOCATED_IN]->(l) RETURN b AS source, l AS target"
    network, (target, path) = loaded(connection, TINY).resolve(["UB", located])
    monkeypatch.delattr(query_relations, "run_query")
    assert len(at_random(network, target).train[path.hops[0]]) == 5


def test_a_split_that_cannot_run_the_query_again_is_refused(neo4j_env):
    loaded(neo4j_env, TINY)
    with connect() as graph:
        network, (target, _) = graph.resolve(["UB", CITIES])
    with pytest.raises(GraphError, match="Keep the graph open"):
        at_random(network, target)
    with pytest.raises(GraphError, match="--scheduler"):
        Context().run(at_random, pickle.loads(pickle.dumps(network)), target)

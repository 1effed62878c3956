"""Graphs that hinrec did not load."""

import numpy as np
import pytest
from neo4j.vector import Vector

from hinrec.api.graph import connect
from hinrec.errors import GraphError, NotFoundError
from hinrec.graph.masking import without
from hinrec.graph.schema import Relation
from hinrec.graph.store.reading import nodes
from hinrec.graph.store.stamp import stamp_of
from tests.graphs import REVIEWS, by_both_engines, created
from tests.networks import FOLLOWS, FRIEND, RATED, contents

FILMS = """
CREATE (ann:User {userId: 7, login: 'ann', name: 'Ann', likes: [1, 2]}),
  (up:Movie {movie_id: 'm1', title: 'Up', year: 2009, seen: true}),
  (:Movie {movie_id: 'm2', title: NaN}),
  (up)-[:IN]->(:Genre {name: 'Comedy'}), (up)-[:IN]->({name: 'no label'}),
  (ann)-[:RATED {stars: '4.5', mine: 9, timestamp: 1600000000000, note: 'PG'}]->(up)
"""
FILM_RATINGS = Relation("User", "RATED", "Movie")


def test_ids_names_and_values_are_guessed(connection):
    network = created(connection, FILMS).network()
    assert contents(network)[FILM_RATINGS] == {("7", "m1"): {"rating": 4.5, "time": 1.6e9}}
    assert contents(network)[Relation("Movie", "IN", "Genre")] == {("m1", "Comedy"): {}}
    assert network.nodes["Movie"].names.tolist() == ["Up", "m2"]
    assert network.nodes["Movie"].properties.loc[0].tolist() == ["Up", "true", 2009.0]
    assert list(network.nodes["User"].properties) == ["login", "name"]
    assert network.nodes["User"].key == "userId"


def test_milliseconds_from_before_1973_are_not_read_as_seconds(connection):
    graph = created(
        connection,
        """UNWIND [-300000000, 5, 1500000000, 1600000000, 1700000000] AS t
        CREATE (:User {id: t})-[:RATED {time: t * 1000}]->(:Business {id: t})""",
    )
    assert sorted(graph.network().edges[RATED].time) == [-3e8, 5, 1.5e9, 1.6e9, 1.7e9]


def test_a_rating_far_off_the_scale_is_rejected(connection, caplog):
    graph = created(
        connection,
        """UNWIND [1, 2, 3, 4, 5, 999, 1e308] AS n
        CREATE (:User {id: n})-[:RATED {stars: n}]->(:Business {id: n})""",
    )
    with caplog.at_level("INFO", logger="hinrec"):
        ratings = graph.network().edges[RATED].rating
    np.testing.assert_equal(np.sort(ratings), [1, 2, 3, 4, 5, np.nan, np.nan])
    assert "Rejected 2 ratings" in caplog.text


def test_float_lists_are_vectors_and_long_strings_are_texts(connection):
    graph = created(
        connection,
        """CREATE (:Film {id: 1, plot: 'A widower ties balloons to his house and flies it to Peru.',
          embedding: [0.5, 1.0], prices: [1.0, 2.0], site: 'https://example.org/a/very/long/path',
          简介: '一位老人用许多气球把自己的房子带到了遥远的南美洲'}),
        (:Film {id: 2, prices: [1.0, 2.0, 3.0]})""",
    )
    films = graph.nodes("Film")
    assert films.texts == ("plot", "简介")
    assert {k: v.tolist() for k, v in films.vectors.items()} == {"embedding": [[0.5, 1], [0, 0]]}
    assert nodes._vector(Vector([0.5, 1.0], "f32")).tolist() == [0.5, 1]


def test_the_user_can_name_them(connection):
    options = {"id_property": {"User": "login"}, "rating_property": "mine", "time_property": ""}
    network = created(connection, FILMS, name_property="year", **options).network()
    assert contents(network)[FILM_RATINGS] == {("ann", "m1"): {"rating": 9}}
    assert network.nodes["Movie"].names.tolist() == ["2009", "m2"]


def test_a_wrong_name_is_an_error(connection):
    connection.write(FILMS)
    for options, message in [
        ({"rating_property": "starrs"}, "Did you mean 'stars'"),
        ({"id_property": {"Usr": "login"}}, "Did you mean 'User'"),
        ({"id_property": {"Movie": "login"}}, "Movie has no property 'login'"),
        ({"undirected": "KNOWS"}, "no relationship type 'KNOWS'"),
    ]:
        with pytest.raises(NotFoundError, match=message):
            connect(connection.driver, **options).network()
    with pytest.raises(GraphError, match="cannot be a rating: one is 'PG'"):
        connect(connection.driver, rating_property="note").network()


def test_nodes_with_no_id_or_the_same_id_stay_apart(connection):
    graph = created(
        connection,
        """CREATE (b:Business), (:User {id: 7})-[:RATED]->(b), (:User {id: '7'})-[:RATED]->(b),
        (:User)-[:RATED]->(b), (:User {id: 'ann'})-[:RATED]->(b)""",
    )
    ids = graph.network().nodes["User"].ids
    assert ids.str.replace(r"\d+$", "", regex=True).tolist() == ["7~node", "7~node", "ann", "~node"]
    assert len(by_both_engines(graph, "UBU")) == 16
    assert len(graph.cypher(graph.path_cypher("UB", ids[0]))) == 1


def test_parallel_relationships_are_one_edge(connection):
    graph = created(
        connection,
        """CREATE (u:User {id: 'u'}), (b:Business {id: 'b'}), (u)-[:RATED {rating: 3}]->(b),
        (u)-[:RATED {rating: 2, time: datetime('1970-01-01T02:00[Europe/Paris]')}]->(b),
        (u)-[:RATED {rating: 5, time: '1970-01-01 00:30:00', weight: 2}]->(b)""",
    )
    assert contents(graph.network())[RATED] == {
        ("u", "b"): {"rating": 2, "time": 3600, "weight": 2}
    }
    assert graph.network().edges[RATED].repeats.times.tolist() == [1800]
    assert graph.schema().relations[RATED] == 1
    assert by_both_engines(graph, "UBU") == {("u", "u"): 1}
    assert by_both_engines(graph, "UBU", weighted=True) == {("u", "u"): 16}


def test_a_type_stored_both_ways_is_undirected(connection):
    graph = created(
        connection,
        """CREATE (a:User {id: 'a'}), (b:User {id: 'b'}),
        (a)-[:FRIEND]->(b), (b)-[:FRIEND]->(a), (a)-[:FOLLOWS]->(b)""",
    )
    assert {r.type: r.undirected for r in graph.network().edges} == {"FOLLOWS": 0, "FRIEND": 1}
    both = {("a", "b"): 1, ("b", "a"): 1}
    assert by_both_engines(graph, str(FRIEND), weighted=True) == both
    assert by_both_engines(connect(connection.driver, undirected="FOLLOWS"), str(FOLLOWS)) == both


def test_a_node_with_several_labels_is_in_each_for_paths_and_in_one_for_models(connection):
    graph = created(
        connection,
        """CREATE (u:User:Thing {id: 'u'}), (u)-[:RATED]->(:Business:Thing {id: 'shop'}),
        (u)-[:RATED]->(:Business:`Tea room`:Thing {id: 'tea'})""",
    )
    assert by_both_engines(graph, "User-Business") == {("u", "shop"): 1, ("u", "tea"): 1}
    assert by_both_engines(graph, "User-Tea room") == {("u", "tea"): 1}
    assert contents(graph.resolve(["UB"])[0]) == {
        "Business": ["shop", "tea"],
        "User": ["u"],
        RATED: {("u", "shop"): {}, ("u", "tea"): {}},
    }
    assert contents(graph.resolve(["User-Tea room"])[0])["Business"] == ["shop"]


def test_only_labels_that_a_type_really_joins_are_related(connection):
    graph = created(connection, "CREATE (:A)-[:HAS]->(:B), (:C)-[:HAS]->(:D)")
    with pytest.raises(NotFoundError, match="No relation joins A to D"):
        graph.path("A-D")


def test_reviews_are_ratings_and_their_words_leave_with_a_held_out_pair(connection):
    graph = created(connection, REVIEWS)
    before = stamp_of(connection)
    network, (target,) = graph.resolve(["User-Business"])
    says = Relation("Business", "SAYS", "Word")
    assert "Review" not in network.nodes
    ratings = {pair: own["rating"] for pair, own in contents(network)[RATED].items()}
    assert ratings == {("1", "wok"): 1, ("2", "wok"): 4, ("2", "pie"): 3}
    assert contents(network)[says] == {
        ("wok", "cold"): {"weight": 1},
        ("wok", "hot"): {"weight": 3},
    }
    train = without(network, target.hops[0], np.array([0]), np.array([1]))
    assert contents(train)[says] == {("wok", "hot"): {"weight": 1}}
    assert contents(train)["Word"] == ["hot"]
    assert by_both_engines(graph, "User-Business-City") == {("1", "Leeds"): 1, ("2", "Leeds"): 2}
    assert by_both_engines(graph, "Word-Business-User", "hot", weighted=True) == {
        ("hot", "1"): 6,
        ("hot", "2"): 3,
    }
    assert by_both_engines(graph, "User-Review-Business", 1) == {("1", "wok"): 2}
    assert stamp_of(connection) == before, "nothing is written"


def test_the_user_can_name_reviews_or_keep_them(connection):
    connection.write(REVIEWS)
    assert "Review" in connect(connection.driver, reviews=[]).network().nodes
    connection.write("MATCH (n:Review) SET n:Visit REMOVE n:Review")
    assert RATED not in connect(connection.driver).network().edges
    assert (
        len(connect(connection.driver, reviews="User-Visit-Business").network().edges[RATED]) == 3
    )


def test_a_review_may_point_at_its_author_and_have_a_month(connection):
    graph = created(
        connection,
        """UNWIND ['May', 'June'] AS month MERGE (u:Customer {id: 'c'}) MERGE (p:Product {id: 'p'})
        CREATE (r:Rating {score: 2})-[:BY]->(u), (r)-[:ABOUT]->(p),
        (r)-[:IN]->(:Month {id: month})""",
    )
    assert [str(relation) for relation in graph.network().edges] == [
        "Customer-[RATED]->Product",
        "Product-[IN]->Month",
    ]

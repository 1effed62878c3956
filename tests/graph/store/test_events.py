from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pandas as pd
import pytest

from hinrec.errors import RequestError
from hinrec.graph.events import checked_events
from hinrec.graph.schema import Hop, Relation
from hinrec.graph.store.writing.loading import load
from tests.databases import contents as stored
from tests.databases import dataset_of
from tests.graphs import REVIEWS, created, loaded
from tests.networks import FRIEND, RATED, TINY, contents, network_of

BOUGHT = Relation("User", "BOUGHT", "Business")
NOW = 1.7e9


def recorder(graph, relation=RATED, backward=False):
    network = graph.network()
    database = graph._source
    hop = Hop(next(each for each in network.edges if each == relation), backward)

    def record(*events):
        checked = checked_events(network, hop, events)
        return [e.to_dict() for e in database.recorder.record(network, checked, NOW)]

    return record


def event(source, target, **more):
    return {"source": source, "target": target, **more}


def test_events_are_stored_once_and_read_back_as_repeats(connection):
    graph = loaded(connection, {RATED: [("ann", "b1", 2, 100)], BOUGHT: [("ann", "b1", None, 50)]})
    record = recorder(graph)
    events = [
        event("ann", "b1", type="BOUGHT", time=60),
        event("ann", "b1", rating=4, time="1970-01-01T00:05Z"),
        event(7, "new", rating=3),
        event("ann", "b1", type="BOUGHT", time=50),
    ]
    first = record(*events)
    assert [(each["time"], each["changed"]) for each in first] == [
        (60, True),
        (300, True),
        (NOW, True),
        (50, False),
    ]
    before = stored(connection)
    assert record(*events) == [each | {"changed": False} for each in first]
    assert stored(connection) == before
    network = graph.network()
    assert contents(network)[RATED] == {
        ("7", "new"): {"rating": 3, "time": NOW},
        ("ann", "b1"): {"rating": 4, "time": 300},
    }
    assert contents(network)[BOUGHT] == {("ann", "b1"): {"weight": 2, "time": 60}}
    assert network.edges[BOUGHT].repeats.times.tolist() == [50]


def test_an_event_that_a_later_crawl_has_too_counts_once(connection):
    graph = loaded(connection, {BOUGHT: [("ann", "b1", None, 50)]})
    recorder(graph, BOUGHT)(event("ann", "b1", time=60), event("ann", "b1", time=70))
    load(connection, dataset_of({BOUGHT: [("ann", "b1", None, 60)]}, name="test"))
    edges = graph.network().edges[BOUGHT]
    assert [*edges.repeats.times, *edges.time, *edges.weight] == [50, 60, 70, 3]


@pytest.mark.parametrize("time", [(), (100,)])
def test_a_lower_rating_with_no_time_replaces_the_stored_one(connection, time):
    graph = loaded(connection, {RATED: [("ann", "b1", 5, *time), ("bob", "b1", 1, *time)]})
    assert recorder(graph)(event("ann", "b1", rating=2))[0]["changed"]
    assert graph.network().edges[RATED].rating.tolist() == [2, 1]


@pytest.mark.parametrize(
    ("example", "expected"),
    [
        ("1600000000000", 1_700_000_000_000),
        ("datetime('2020-01-01')", datetime.fromtimestamp(NOW, UTC)),
        ("localdatetime('2020-01-01')", datetime(2023, 11, 14, 22, 13, 20)),
        ("'2020-01-01'", "2023-11-14"),
    ],
)
def test_a_users_own_graph_keeps_its_names_and_types(connection, example, expected):
    graph = created(
        connection,
        f"CREATE (:Fan {{fanId: 7}})-[:LIKES {{stars: 4, date: {example}}}]->(:Film {{sku: 'a'}})",
    )
    record = recorder(graph, Relation("Fan", "LIKES", "Film"), backward=True)
    for changed in True, False:
        events = record(event("a", "8", rating=3), event("b", 7.0, time=NOW))
        assert [each["changed"] for each in events] == [changed] * 2
    rows = graph.cypher("MATCH (a)-[r]->(b) RETURN a, r, b ORDER BY a.fanId, b.sku")
    assert rows.to_numpy().tolist()[1:] == [
        [{"fanId": 7}, {"date": expected}, {"sku": "b"}],
        [{"fanId": 8}, {"stars": 3, "date": expected}, {"sku": "a"}],
    ]


def test_a_rating_is_stored_as_a_review_where_the_graph_has_those(connection):
    graph = created(connection, REVIEWS)
    record = recorder(graph)
    assert [record(event(1, "pie", rating=2))[0]["changed"] for _ in range(2)] == [True, False]
    assert contents(graph.network())[RATED]["1", "pie"]["rating"] == 2
    assert not connection.read("MATCH ()-[r:RATED]->() RETURN r")


@pytest.mark.parametrize("own_graph", [False, True])
def test_writers_at_once_make_each_node_and_edge_once(connection, own_graph):
    if own_graph:
        graph = created(
            connection, "CREATE (:Pal {id: 'a'})-[:KNOWS]->(:Pal {id: 'b'})", undirected="KNOWS"
        )
        relation = Relation("Pal", "KNOWS", "Pal")
    else:
        graph, relation = loaded(connection, {FRIEND: [("a", "b")]}), FRIEND
    record = recorder(graph, relation)
    pairs = [(f"n{n}", f"m{n % 2}")[::step] for n in range(5) for step in (1, -1, 1, -1)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda pair: record(event(*pair))[0]["changed"], pairs))
    assert sum(results) == 5
    counts = f"RETURN COUNT {{ (:{relation.source}) }}, COUNT {{ ()-[:{relation.type}]->() }}"
    assert connection.read(counts)[0].values() == [9, 6]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"source": "ann"}, "target must be an id"),
        (event("x" * 9000, "b1"), "source must be an id"),
        (event(["ann"], "b1"), "single value"),
        (event("ann", "b1", stars=3), "no field called 'stars'"),
        (event("ann", "b1", type="RATE"), "Did you mean 'RATED'"),
        (event("ann", "b1", type="BOUGHT", rating=1), "has no ratings"),
        (event("ann", "b1", rating="good"), "not a number"),
        (event("ann", "b1", time="noon"), "not a time"),
        (event("ann", "b1", time=1e300), "not a time"),
        (event("ann", "b1", rating=999), "far off the scale, 2 to 5"),
        ("ann", "must be a dict"),
    ],
)
def test_a_bad_event_is_named(bad, message):
    network = network_of({**TINY, BOUGHT: []})
    with pytest.raises(RequestError, match=f"Event 2: .*{message}"):
        checked_events(network, Hop(RATED), [event("ann", "b1"), bad])


def test_blanks_in_a_frame_are_left_out():
    frame = pd.DataFrame({"source": [7, 8], "target": "b1", "rating": [None, 4], "time": pd.NaT})
    events = checked_events(network_of(TINY), Hop(RATED), frame)
    assert [(e.source, e.rating, e.time) for e in events] == [("7", None, None), ("8", 4, None)]

"""The live service, on a real Neo4j."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.testclient import TestClient

import hinrec
from benchmarks.live_kills import run_kills
from hinrec.errors import GraphError, RequestError
from hinrec.web import live
from hinrec.web.app import create_app
from hinrec.web.server import listen, serve
from tests.databases import contents
from tests.web.running import run_examples, wait_until


@pytest.fixture
def graph(neo4j_env, fitted_files, monkeypatch):
    monkeypatch.setattr(live, "POLL_SECONDS", 0)
    monkeypatch.setattr(live, "PAUSE_PER_READING", 0)
    with hinrec.connect() as graph:
        graph.load(fitted_files[0].with_name("sample"))
        yield graph


def service(*paths, live=hinrec.connect):
    """It catches up in the background only inside a `with` block."""
    return TestClient(create_app(paths, live=live), base_url="http://localhost")


def post(client, *events, **more):
    return client.post("/events", json={"events": events, **more})


def listed(client, source, **more):
    response = client.get("/recommend", params={"source": source, **more})
    return [entry["target"] for entry in response.json().get("recommendations", ())]


def history(client, source, **more):
    response = client.get("/history", params={"source": source, "n": 1000, **more})
    return {row["target"]: row["rating"] for row in response.json().get("history", ())}


def test_an_event_is_stored_once_reflected_at_once_and_there_after_a_restart(graph, fitted_files):
    client = service(fitted_files[0])
    best = listed(client, "u1")[0]
    events = [{"source": "u1", "target": best, "rating": 5}, {"source": "zoe", "target": "m1"}]
    stored = post(client, *events).json()["events"]
    assert [(each["type"], each["changed"]) for each in stored] == [("RATED", True)] * 2
    lists = listed(client, "u1"), listed(client, "zoe")
    assert best not in lists[0]
    assert len(lists[1]) == 10
    assert client.get("/nodes?label=User&id=zoe").json()[0]["id"] == "zoe"

    before = contents(graph.connection)
    assert [each["changed"] for each in post(client, *events).json()["events"]] == [False, False]
    assert (listed(client, "u1"), listed(client, "zoe")) == lists
    assert "/events" in run_examples(client)
    for bad, status in [({"rating": 999}, 422), ({"type": "RAETD"}, 404), ({"time": "soon"}, 422)]:
        good = {"source": "u2", "target": best}
        assert post(client, good, good | bad).status_code == status
    assert contents(graph.connection) == before

    restarted = service(fitted_files[0])
    assert history(restarted, "u1")[best] == 5
    assert history(restarted, "zoe") == {"m1": None}


def test_other_clients_writes_and_new_items_are_picked_up(graph, fitted_files):
    with service(fitted_files[0]) as client:
        fresh = {"source": "u1", "target": "just out", "rating": 4}
        assert post(client, fresh).json()["unknown"] == ["just out"]
        graph.cypher("MATCH (u:User {id: 'u2'}) DETACH DELETE u", write=True)
        created = "MATCH (m:Movie {id: 'm1'}) CREATE (:User {id: 'yan'})-[:RATED {rating: 2}]->(m)"
        graph.cypher(created, write=True)
        wait_until(lambda: history(client, "yan") == {"m1": 2})
        assert history(client, "u1")["just out"] == 4
        assert client.get("/recommend?source=u2").status_code == 404
        assert client.get("/search?q=yan").json()[0]["id"] == "yan"


def test_an_event_acknowledged_during_a_reading_outlives_it(graph, fitted_files, monkeypatch):
    client, update = service(fitted_files[0]), hinrec.Model.update
    read, acknowledged = threading.Event(), threading.Event()

    def slow_update(model, graph):
        updated = update(model, graph)
        read.set()
        acknowledged.wait(60)
        return updated

    monkeypatch.setattr(hinrec.Model, "update", slow_update)
    post(client, {"source": "zoe", "target": "m1", "rating": 1})
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(client.app.state.registry.reload)
        assert read.wait(60)
        post(client, {"source": "zoe", "target": "m2", "rating": 2})
        acknowledged.set()
        reading.result()
    assert history(client, "zoe") == {"m1": 1, "m2": 2}


def test_a_replaced_file_and_a_second_model_have_the_events_too(graph, fitted_files, tmp_path):
    path = fitted_files[0].copy(tmp_path / "copy")
    client = service(path, *fitted_files)
    post(client, {"source": "zoe", "target": "m1", "rating": 5}, model="movies")
    assert history(client, "zoe", model="copy") == {"m1": 5}
    assert listed(client, "u1", model="restaurants")
    version = client.get("/models").json()[0]["version"]
    fitted_files[0].copy(path)
    client.app.state.registry.reload()
    assert client.get("/models").json()[0]["version"] != version
    assert history(client, "zoe", model="copy") == {"m1": 5}


def test_it_starts_without_neo4j_and_takes_events_once_that_answers(graph, server, fitted_files):
    with listen("127.0.0.1", 0) as unused:
        address = f"bolt://127.0.0.1:{unused.getsockname()[1]}"
    client = service(fitted_files[0], live=lambda: hinrec.connect(address))
    event = {"source": "zoe", "target": "m1"}
    assert len(listed(client, "u1")) == 10
    assert client.get("/health").json() == {"status": "stale"}
    assert "Cannot reach Neo4j" in post(client, event).json()["detail"]
    address = server.address
    client.app.state.registry.reload()
    assert post(client, event).status_code == 200
    assert client.get("/health").json() == {"status": "ok"}
    with pytest.raises(GraphError, match="refused the user name or password"):
        service(fitted_files[0], live=lambda: hinrec.connect(address, password="wrong"))


@pytest.mark.slow
def test_no_acknowledged_event_is_lost_to_a_kill_of_either_side(graph, server, fitted_files):
    counts = run_kills(server, fitted_files[0], kills=2)
    assert counts.pop("acknowledged") >= 60
    assert set(counts.values()) == {0}, counts


def test_what_cannot_be_live_is_refused(client, fitted_files):
    assert "--live" in post(client, {"source": "ann", "target": "7"}).json()["detail"]
    with pytest.raises(RequestError, match="--live needs a single worker"):
        serve(fitted_files, port=0, workers=2, live=hinrec.connect)
    with pytest.raises(RequestError, match="needs Neo4j"):
        service(fitted_files[0], live=lambda: hinrec.connect(fitted_files[0].with_name("sample")))

"""No route shows a property of people, even one that an older model file holds."""

from pathlib import Path
from zipfile import ZipFile

from fastapi.testclient import TestClient

from hinrec.web.app import create_app
from tests.web.running import run_examples

OLD_FILE = Path(__file__).parents[1] / "fixtures/v3-people/hybrid.model"
"""Written by 0.3.0. Its made-up users have `email`, `pass_hash` and a numeric `income`."""
TRACES = ["secret", "example.test", "email", "pass_hash", "income", "98765"]


def test_no_route_shows_or_filters_by_a_property_of_people():
    with ZipFile(OLD_FILE) as archive:
        assert any(b"secret1@example.test" in archive.read(name) for name in archive.namelist())
    client, bodies = TestClient(create_app([OLD_FILE]), base_url="http://localhost"), []
    client.event_hooks["response"] = [lambda response: bodies.append(response.read().decode())]
    run_examples(client)
    [user] = client.get("/nodes?label=User&id=u1").json()
    assert (user["name"], user["properties"]) == ("Name 1", {})
    client.get("/similar?label=User&id=u1&where=unknown=1")
    client.post("/recommend", json={"new": [{"profile": {"unknown": 1}}]})
    assert client.get("/search?q=secret").json() == []
    assert [trace for trace in TRACES if any(trace in body for body in bodies)] == []
    for condition in "email=secret1@example.test", "income>987655":
        query = {"label": "User", "id": "u2", "where": condition}
        assert client.get("/similar", params=query).status_code == 404

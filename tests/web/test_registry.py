import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from fastapi.testclient import TestClient

from hinrec.errors import RequestError
from hinrec.web.app import create_app
from tests.web.running import running, wait_until
from tests.web.walker import town

MOST_REQUESTS = 5000


def bonus(client, **question):
    """The bonus of the model that answers: it is all that `7` scores for ann."""
    response = client.get("/recommend", params={"source": "ann", "allow": "7", **question})
    assert response.status_code == 200, response.text
    return response.json()["recommendations"][0]["score"]


def served(*paths):
    return TestClient(create_app(paths), base_url="http://localhost")


def test_several_models_are_told_apart_by_name(tmp_path, town_file):
    town(2).save(tmp_path / "other")
    client = served(town_file, tmp_path / "other")
    assert [each["name"] for each in client.get("/models").json()] == ["town", "other"]
    assert (bonus(client, model="town"), bonus(client, model="other")) == (1, 2)
    assert "one of: town, other" in client.get("/schema").json()["detail"]
    assert "Did you mean 'other'?" in client.get("/schema?model=otter").json()["detail"]


def test_two_files_of_one_name_are_refused(tmp_path, town_file):
    with pytest.raises(RequestError, match="both be served as 'town'"):
        served(town_file, tmp_path / "town.old")


@pytest.mark.parametrize(
    "spoil",
    [
        lambda path: path.write_bytes(path.read_bytes()[:2000]),
        lambda path: path.unlink(),
        lambda path: town(bonus="no number").save(path),
    ],
    ids=["cut off", "removed", "loads but cannot answer"],
)
def test_the_old_model_serves_until_the_file_is_good_again(tmp_path, spoil):
    path = tmp_path / "town"
    town(1).save(path)
    client = served(path)
    spoil(path)
    client.app.state.registry.reload()
    assert bonus(client) == 1
    assert client.get("/health").json() == {"status": "stale"}
    assert client.get("/models").json()[0]["problem"]
    town(2).save(path)
    client.app.state.registry.reload()
    assert bonus(client) == 2
    assert client.get("/health").json() == {"status": "ok"}


def test_no_request_is_lost_while_the_file_is_replaced(tmp_path):
    path = tmp_path / "town"
    town(1).save(path)
    done = threading.Event()
    answers = [[] for _ in range(4)]

    def ask(url, got):
        with httpx2.Client(base_url=url, trust_env=False) as client:
            while not done.is_set() and len(got) < MOST_REQUESTS:
                got.append(bonus(client))

    with running(path) as url, ThreadPoolExecutor(len(answers)) as pool:
        clients = [pool.submit(ask, url, got) for got in answers]
        try:
            wait_until(lambda: all(answers))
            town(2).save(path)
            wait_until(lambda: all(got[-1] == 2 for got in answers))
            path.write_bytes(b"half a model")
            wait_until(lambda: "stale" in httpx2.get(f"{url}/health", trust_env=False).text)
            town(3).save(path)
            wait_until(lambda: all(got[-1] == 3 for got in answers))
        finally:
            done.set()
            for client in clients:
                client.result()
    for got in answers:
        assert got == sorted(got)
        assert set(got) == {1, 2, 3}

"""Run as a program: threads use newly opened models at once, and must get one thread's answers.

It is a process of its own because a race here can crash the interpreter.
"""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

from fastapi.testclient import TestClient

import hinrec
from hinrec import compute
from hinrec.web.app import create_app

THREADS = 8
EVENT = {"source": "u3", "target": "b7", "rating": 5}
NEW = {"Business": {"b1": 5, "b5": 4}, "User": ["u1"]}

VERBS = [
    lambda model: model.recommend(n=3).to_csv(),
    lambda model: model.recommend("u2", where="Category=c2").to_csv(),
    lambda model: model.recommend_group(["u1", "u2"]).to_csv(),
    lambda model: model.predict([("u1", "b2"), ("nobody", "b3")]).to_csv(),
    lambda model: str(model.explain("u1", "b2")),
    lambda model: model.similar("b2").to_csv() + model.similar("u2", label="User").to_csv(),
    lambda model: model.add("User", "zoe", NEW)[0].recommend("zoe").to_csv(),
    lambda model: model.add("Business", "new", {"description": "miso"})[0].similar("new").to_csv(),
    lambda model: model.with_events([EVENT])[0].recommend("u3").to_csv(),
    lambda model: model.update(model.with_events([EVENT])[0].network).recommend("u3").to_csv(),
    repr,
]
REQUESTS = [
    lambda client: client.get("/recommend?source=u1"),
    lambda client: client.get("/recommend?source=u2&source=u3&where=Category=c2"),
    lambda client: client.post("/recommend", json={"new": [{"profile": NEW}]}),
    lambda client: client.post("/predict", json={"pairs": [{"source": "u1", "target": "b2"}]}),
    lambda client: client.get("/explain?source=u1&target=b2"),
    lambda client: client.get("/similar?id=b2"),
    lambda client: client.get("/history?source=u1"),
    lambda client: client.get("/search?q=b1"),
]


def at_once(calls, shared):
    barrier = threading.Barrier(len(calls))

    def call(function):
        barrier.wait()
        return function(shared)

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(call, calls))


def check(path):
    with hinrec.using(threads=1):
        alone = hinrec.load_model(path)
        expected = [verb(alone) for verb in VERBS]
    assert at_once(VERBS * 2, hinrec.load_model(path)) == expected * 2
    assert at_once(VERBS[:1] * THREADS, hinrec.load_model(path)) == expected[:1] * THREADS
    with TestClient(create_app([path]), base_url="http://localhost") as client:
        first = [each.raise_for_status().text for each in at_once(REQUESTS * 2, client)]
        assert first == [request(client).text for request in REQUESTS] * 2


if __name__ == "__main__":
    sys.setswitchinterval(1e-5)
    for path in sys.argv[1:]:
        with compute.one_blas_thread:  # on more threads, BLAS rounds the last digit differently
            check(path)
        print("agreed")

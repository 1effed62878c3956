"""The service under load, on a real socket."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from itertools import islice

import httpx2
from fastapi.testclient import TestClient

import hinrec
from hinrec import compute
from hinrec.web import lookup
from hinrec.web.app import create_app
from hinrec.web.batching import ListBatcher
from hinrec.web.pools import Work
from tests.web.running import running
from tests.web.walker import town


def test_batches_past_the_bound_get_503_while_cheap_requests_are_answered(town_file, monkeypatch):
    release, audience = threading.Event(), lookup.audience
    monkeypatch.setattr(lookup, "audience", lambda *given: release.wait(60) and audience(*given))
    bound, extra = sum(Work.BATCH.value), 12
    with (
        running(town_file) as url,
        httpx2.Client(base_url=url, trust_env=False, timeout=60) as client,
        ThreadPoolExecutor(bound + extra) as pool,
    ):
        try:
            batches = [pool.submit(client.get, "/audience?target=7") for _ in range(bound + extra)]
            refused = [batch.result() for batch in islice(as_completed(batches), extra)]
            refused.append(client.post("/recommend", json={"sources": ["ann", "cy"]}))
            refused.append(client.post("/recommend", json={"sources": [], "deny": ["7"] * 20_000}))
            assert {(r.status_code, r.headers["Retry-After"]) for r in refused} == {(503, "1")}
            for path in [
                *("/health", "/models", "/", "/search?q=ann", "/history?source=ann"),
                *("/recommend?source=ann", "/recommend?source=ann&where=Location=Leeds"),
                "/explain?source=ann&target=b02",
            ]:
                assert client.get(path).status_code == 200
            assert client.post("/recommend", json={"sources": ["ann"]}).status_code == 200
        finally:
            release.set()
        assert [batch.result().status_code for batch in batches].count(200) == bound
        assert client.get("/audience?target=7").status_code == 200


def test_requests_run_with_the_threads_and_memory_that_the_service_was_given(
    town_file, monkeypatch
):
    seen = []
    monkeypatch.setattr(compute, "require", lambda *_: seen.append(compute.resources()))
    with hinrec.using(threads=7, memory=12345678):
        client = TestClient(create_app([town_file]), base_url="http://localhost")
    for query in ["source=ann", "source=ann&deny=7", "source=ann&source=cy"]:
        seen.clear()
        assert client.get(f"/recommend?{query}").status_code == 200
        assert {(each.threads, each.memory) for each in seen} == {(7, 12345678)}


def test_lists_asked_for_at_once_are_made_together_and_each_goes_to_its_own_client():
    model, asked = town(), [("ann", 3), ("cy", 3), ("ann", 3), ("cy", 5)]

    async def together():
        batcher = ListBatcher()
        return await asyncio.gather(*(batcher.entries(model, *each) for each in asked))

    expected = [model.recommend(*each).to_dict("records") for each in asked]
    assert asyncio.run(together()) == expected


def test_many_clients_each_get_their_own_list(town_file):
    ids = town().sources.ids.tolist() * 10
    with (
        running(town_file) as url,
        httpx2.Client(base_url=url, trust_env=False, timeout=60) as client,
        ThreadPoolExecutor(8) as pool,
    ):
        answers = list(pool.map(lambda id: client.get("/recommend", params={"source": id}), ids))
    for id, answer in zip(ids, answers, strict=True):
        assert answer.json()["recommendations"] == town().recommend(id).to_dict("records")

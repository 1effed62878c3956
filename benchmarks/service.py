"""Times the HTTP service on a model file: python -m benchmarks.service MODEL

The service runs as users start it, in a process of its own. Clients keep their connections open.
"""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

import numpy as np
import pandas as pd

import hinrec
from hinrec.model.base import Model

CLIENTS = 4


class Call(NamedTuple):
    method: str
    path: str
    body: bytes | None = None


def top_ten_against_health(path: Path, requests: int = 1000, rounds: int = 5) -> pd.DataFrame:
    """Per round, the 99th percentiles of a top-10 and of the health check, and their ratio."""
    model = hinrec.load_model(path)
    sources = np.random.default_rng(0).choice(model.sources.id_array, (rounds, requests))
    rows = []
    with _serving(path) as port:
        _check_answers(port, model, sources[0, :20])
        for chosen in sources:
            health = _under_load(port, [_get("/health")] * requests)
            top_ten = _under_load(port, [_get("/recommend", source=each) for each in chosen])
            rows.append(np.percentile([health, top_ten], [50, 99], axis=1).ravel())
    columns = ["health_median_ms", "top_ten_median_ms", "health_p99_ms", "top_ten_p99_ms"]
    table = pd.DataFrame(rows, columns=columns)
    return table.assign(ratio=table["top_ten_p99_ms"] / table["health_p99_ms"])


def every_endpoint(path: Path, repeats: int = 10) -> pd.DataFrame:
    """Each endpoint's time for one client: the first call, and the median of the rest."""
    calls = _calls(hinrec.load_model(path))
    with _serving(path) as port:
        times = {name: _timed(port, [call] * (1 + repeats)) for name, call in calls.items()}
    rows = [(name, first, np.median(rest)) for name, (first, *rest) in times.items()]
    return pd.DataFrame(rows, columns=["endpoint", "first_ms", "median_ms"])


def _calls(model: Model) -> dict[str, Call]:
    some = model.sources.id_array[np.flatnonzero(model.history.sum(axis=1))[:100]].tolist()
    lists = model.recommend(some)
    pairs = lists[["source", "target"]].to_dict("records")
    source, target = pairs[0].values()
    profile = {str(model.target): lists["target"][:5].tolist()}
    new = [{"label": model.target.start, "id": "a newcomer", "profile": profile}]
    calls = {
        **{path: _get(path) for path in ("/", "/health", "/models", "/schema", "/summary")},
        "/search": _get("/search", q=source[:2]),
        "/history": _get("/history", source=source),
        "/nodes, 10": _get("/nodes", id=lists["target"][:10].tolist()),
        "/recommend": _get("/recommend", source=source),
        f"/recommend, {len(some)} sources": _post("/recommend", sources=some),
        f"/predict, {len(pairs)} pairs": _post("/predict", pairs=pairs),
        "/explain": _get("/explain", source=source, target=target),
        "/similar": _get("/similar", id=target),
    }
    if len(model.target) == 1:
        calls["/recommend, a new source"] = _post("/recommend", sources=["a newcomer"], new=new)
    return calls


def _get(path: str, **query: Any) -> Call:
    return Call("GET", f"{path}?{urlencode(query, doseq=True)}")


def _post(path: str, **body: Any) -> Call:
    return Call("POST", path, json.dumps(body).encode())


def _check_answers(port: int, model: Model, sources: np.ndarray) -> None:
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        for source in sources:
            served = json.loads(_send(connection, _get("/recommend", source=source)))
            targets = [entry["target"] for entry in served["recommendations"]]
            assert targets == model.recommend(source)["target"].tolist(), source


def _under_load(port: int, calls: list[Call]) -> np.ndarray:
    shares = [calls[client::CLIENTS] for client in range(CLIENTS)]
    with ThreadPoolExecutor(CLIENTS) as pool:
        return np.concatenate(list(pool.map(_timed, [port] * CLIENTS, shares)))


def _timed(port: int, calls: list[Call]) -> list[float]:
    milliseconds = []
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        connection.connect()
        for call in calls:
            start = time.perf_counter()
            _send(connection, call)
            milliseconds.append(1000 * (time.perf_counter() - start))
    return milliseconds


def _send(connection: HTTPConnection, call: Call) -> bytes:
    connection.request(*call, headers={"Content-Type": "application/json"})
    response = connection.getresponse()
    body = response.read()
    assert response.status == 200, (call.path, body)
    return body


@contextmanager
def _serving(path: Path) -> Iterator[int]:
    command = [sys.executable, "-m", "hinrec", "serve", str(path), "--port", "0"]
    environment = os.environ | {"HINREC_TOKEN": ""}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            assert process.stderr
            note = process.stderr.readline()
            port = re.search(r"127\.0\.0\.1:(\d+)", note)
            assert port, note
            yield int(port[1])
        finally:
            process.terminate()


if __name__ == "__main__":
    for measure in (top_ten_against_health, every_endpoint):
        print(measure(Path(sys.argv[1])).round(2).to_string(index=False), end="\n\n")

"""Times the HTTP service on a model file: python -m benchmarks.service MODEL

The service runs as users start it, in a process of its own. Clients keep their connections open.
"""

import json
import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any, NamedTuple, Self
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
    with Service(path) as service:
        port = service.port
        _check_answers(port, model, sources[0, :20])
        for chosen in sources:
            health = _under_load(port, [get("/health")] * requests)
            top_ten = _under_load(port, [get("/recommend", source=each) for each in chosen])
            rows.append(np.percentile([health, top_ten], [50, 99], axis=1).ravel())
    columns = ["health_median_ms", "top_ten_median_ms", "health_p99_ms", "top_ten_p99_ms"]
    table = pd.DataFrame(rows, columns=columns)
    return table.assign(ratio=table["top_ten_p99_ms"] / table["health_p99_ms"])


def every_endpoint(path: Path, repeats: int = 10) -> pd.DataFrame:
    """Each endpoint's time for one client: the first call, and the median of the rest."""
    calls = _calls(hinrec.load_model(path))
    with Service(path) as service:
        port = service.port
        times = {name: timed(port, [call] * (1 + repeats)) for name, call in calls.items()}
    rows = [(name, first, np.median(rest)) for name, (first, *rest) in times.items()]
    return pd.DataFrame(rows, columns=["endpoint", "first_ms", "median_ms"])


def _calls(model: Model) -> dict[str, Call]:
    some = model.sources.id_array[np.flatnonzero(model.history.sum(axis=1))[:100]].tolist()
    lists = model.recommend(some)
    pairs = lists[["source", "target"]].to_dict("records")
    source, target = pairs[0].values()
    profile = {str(model.target): lists["target"][:5].tolist()}
    new = [{"label": model.target.start, "id": "a new user", "profile": profile}]
    calls = {
        **{path: get(path) for path in ("/", "/health", "/models", "/schema", "/summary")},
        "/search": get("/search", q=source[:2]),
        "/history": get("/history", source=source),
        "/nodes, 10": get("/nodes", id=lists["target"][:10].tolist()),
        "/recommend": get("/recommend", source=source),
        f"/recommend, {len(some)} sources": post("/recommend", sources=some),
        f"/predict, {len(pairs)} pairs": post("/predict", pairs=pairs),
        "/explain": get("/explain", source=source, target=target),
        "/similar": get("/similar", id=target),
        "/audience": get("/audience", target=target),
    }
    if len(model.target) == 1:
        calls["/recommend, a new source"] = post("/recommend", sources=["a new user"], new=new)
    return calls


def get(path: str, **query: Any) -> Call:
    return Call("GET", f"{path}?{urlencode(query, doseq=True)}")


def post(path: str, **body: Any) -> Call:
    return Call("POST", path, json.dumps(body).encode())


def _check_answers(port: int, model: Model, sources: np.ndarray) -> None:
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        for source in sources:
            served = json.loads(send(connection, get("/recommend", source=source)))
            targets = [entry["target"] for entry in served["recommendations"]]
            assert targets == model.recommend(source)["target"].tolist(), source


def _under_load(port: int, calls: list[Call]) -> np.ndarray:
    shares = [calls[client::CLIENTS] for client in range(CLIENTS)]
    with ThreadPoolExecutor(CLIENTS) as pool:
        return np.concatenate(list(pool.map(timed, [port] * CLIENTS, shares)))


def timed(port: int, calls: list[Call]) -> list[float]:
    milliseconds = []
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        connection.connect()
        for call in calls:
            start = time.perf_counter()
            send(connection, call)
            milliseconds.append(1000 * (time.perf_counter() - start))
    return milliseconds


def send(connection: HTTPConnection, call: Call) -> bytes:
    """The body of the response. Any status but 200 raises."""
    connection.request(*call, headers={"Content-Type": "application/json"})
    response = connection.getresponse()
    body = response.read()
    if response.status != 200:
        raise HTTPException(f"{call.path}: {response.status} {body.decode()}")
    return body


class Service:
    """`hinrec serve` in a process of its own. After a restart it has the same port."""

    def __init__(self, *arguments: object, environment: Mapping[str, str] = frozendict()) -> None:
        self._command = [sys.executable, "-m", "hinrec", "serve", *map(str, arguments)]
        self._environment = os.environ | {"HINREC_TOKEN": "", **environment}
        self.port = 0

    def start(self) -> None:
        command = [*self._command, "--port", str(self.port)]
        self.process = subprocess.Popen(
            command, stderr=subprocess.PIPE, text=True, env=self._environment
        )
        notes = ""
        for line in self.process.stderr:
            notes += line
            if found := re.search(r"^Serving .* at http://127\.0\.0\.1:(\d+)", line):
                self.port = int(found[1])
                threading.Thread(target=self.process.stderr.read, daemon=True).start()
                return
        raise RuntimeError(f"The service did not start: {notes}")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()


if __name__ == "__main__":
    for measure in (top_ten_against_health, every_endpoint):
        print(measure(Path(sys.argv[1])).round(2).to_string(index=False), end="\n\n")

"""Counts the acknowledged events that are lost to kills: python -m benchmarks.live_kills

Four writers post events while the service and its Neo4j are killed in turn, with SIGKILL. A writer
sends an event again until it is acknowledged. This starts a Neo4j of its own, and kills no other.
"""

import argparse
import json
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any

import hinrec
from benchmarks.live import generated_graph, live_service
from benchmarks.service import Call, get, post, send
from hinrec.graph.server import LocalServer

WRITERS = 4
EVENTS_PER_USER = 20
EVENTS_BETWEEN_KILLS = 20, 200
SECONDS_TO_RECOVER = 300


@dataclass
class Writers:
    port: int
    items: list[str]
    acknowledged: list[tuple[str, str]] = field(default_factory=list)
    not_reflected: list[tuple[str, str]] = field(default_factory=list)
    stopped: threading.Event = field(default_factory=threading.Event)

    def write(self, writer: int) -> None:
        """Post events of new users, and look for each in the next answer about that user."""
        number = 0
        while not self.stopped.is_set():
            source = f"writer {writer}, user {number // EVENTS_PER_USER}"
            target = self.items[number % len(self.items)]
            self.ask(post("/events", events=[{"source": source, "target": target, "rating": 5}]))
            self.acknowledged.append((source, target))
            if target not in self.history(source):
                self.not_reflected.append((source, target))
            number += 1

    def history(self, source: str) -> set[str]:
        return {row["target"] for row in self.ask(get("/history", source=source))["history"]}

    def ask(self, call: Call) -> Any:
        """Try again while the service is down or answers 503. Any other error is a fault."""
        deadline = time.monotonic() + SECONDS_TO_RECOVER
        while time.monotonic() < deadline:
            with suppress(OSError), closing(HTTPConnection("127.0.0.1", self.port)) as http:
                try:
                    return json.loads(send(http, call))
                except HTTPException as error:
                    if type(error) is HTTPException and ": 503 " not in str(error):
                        raise
            time.sleep(0.1)
        raise TimeoutError(f"{call.path} was not answered.")


def run_kills(server: LocalServer, path: Path, kills: int) -> dict[str, int]:
    model, chance = hinrec.load_model(path), random.Random(0)
    with live_service(server, path) as service, ThreadPoolExecutor(WRITERS) as pool:
        writers = Writers(service.port, model.targets.ids.tolist())
        running = [pool.submit(writers.write, number) for number in range(WRITERS)]

        def await_events() -> None:
            wanted = len(writers.acknowledged) + chance.randint(*EVENTS_BETWEEN_KILLS)
            while len(writers.acknowledged) < wanted and not any(each.done() for each in running):
                time.sleep(0.01)

        try:
            for number in range(kills):
                await_events()
                if number % 2:
                    _kill_neo4j(server, service.port, model.sources.ids[0])
                else:
                    service.kill()
                    service.start()
            await_events()
        finally:
            writers.stopped.set()
        for each in running:
            each.result()
        served = {source: writers.history(source) for source in dict(writers.acknowledged)}
    stored = _stored(server, model)
    return {
        "acknowledged": len(writers.acknowledged),
        "missing from Neo4j": sum(pair not in stored for pair in writers.acknowledged),
        "stored twice": sum(stored[pair] > 1 for pair in writers.acknowledged),
        "missing from the next answer": len(writers.not_reflected),
        "missing from the last answer": sum(t not in served[s] for s, t in writers.acknowledged),
    }


def _kill_neo4j(server: LocalServer, port: int, source: str) -> None:
    """Kill it, check that lists are served and events refused meanwhile, and start it again."""
    process = server.process()
    process.kill()
    while server.process():
        time.sleep(0.05)
    try:
        with closing(HTTPConnection("127.0.0.1", port)) as http:
            assert json.loads(send(http, get("/recommend", source=source)))["recommendations"]
            event = post("/events", events=[{"source": source, "target": "never stored"}])
            http.request(*event, headers={"Content-Type": "application/json"})
            refusal = http.getresponse()
            assert (refusal.status, refusal.headers["Retry-After"]) == (503, "1")
    finally:
        server.start()


def _stored(server: LocalServer, model: hinrec.Model) -> Counter[tuple[str, str]]:
    with hinrec.connect(server) as graph:
        query = f"MATCH (a)-[:{model.target.hops[0].relation.type}]->(b) RETURN a.id, b.id"
        return Counter(map(tuple, graph.connection.read(query)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    kills = parser.parse_args().kills
    with generated_graph(10_000) as (server, path):
        for name, count in run_kills(server, path, kills).items():
            print(f"{name}: {count:,}")

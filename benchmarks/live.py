"""Times a live service on generated graphs: python -m benchmarks.live 1000000 10000000

Each size gets a Neo4j of its own. The service catches up in the background as it normally does.
"""

import argparse
import json
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory

import neo4j
import numpy as np
import pandas as pd

import hinrec
from benchmarks.generated import write_network
from benchmarks.service import Service, get, post, send
from hinrec.graph.server import LocalServer

BARE_WRITE = (
    "MATCH (a:User {id: $source}), (b:Business {id: $target}) "
    "CREATE (a)-[:RATED {rating: 5.0}]->(b)"
)
WARM_UP_ROUNDS = 50


@contextmanager
def generated_graph(edges: int) -> Iterator[tuple[LocalServer, Path]]:
    """A server of its own that holds a generated graph, and the file of a hybrid fitted on it."""
    with TemporaryDirectory() as folder:
        server, path = LocalServer(Path(folder, "server")), Path(folder, "model")
        try:
            with hinrec.connect(server) as graph:
                graph.load(write_network(Path(folder, "crawl"), edges))
                hinrec.fit_hybrid(graph, "User-Business").save(path)
            yield server, path
        finally:
            server.stop()


def live_service(server: LocalServer, path: Path) -> Service:
    login = {"NEO4J_USERNAME": server.username, "NEO4J_PASSWORD": server.password}
    return Service(path, "--live", "--graph", server.address, environment=login)


def medians(edges: int, rounds: int) -> dict[str, float]:
    """The median milliseconds of each kind of work. The kinds take turns, to share any noise."""
    random = np.random.default_rng(0)
    with (
        generated_graph(edges) as (server, path),
        live_service(server, path) as service,
        closing(HTTPConnection("127.0.0.1", service.port)) as http,
        neo4j.GraphDatabase.driver(
            server.address, auth=(server.username, server.password)
        ) as driver,
    ):
        model = hinrec.load_model(path)

        def known_user(source: str, items: list[str]) -> None:
            send(http, get("/recommend", source=source))

        def new_user(source: str, items: list[str]) -> None:
            send(http, post("/recommend", new=[{"profile": {"Business": items}}]))

        def known_user_with_events(source: str, items: list[str]) -> None:
            new = [{"id": source, "profile": {"Business": items}}]
            send(http, post("/recommend", sources=[source], new=new))

        def event_then_list(source: str, items: list[str]) -> None:
            send(
                http, post("/events", events=[{"source": source, "target": items[0], "rating": 5}])
            )
            listed = json.loads(send(http, get("/recommend", source=source)))["recommendations"]
            assert items[0] not in [entry["target"] for entry in listed]

        def bare_write_then_list(source: str, items: list[str]) -> None:
            driver.execute_query(BARE_WRITE, source=source, target=items[0], database_="neo4j")
            known_user(source, items)

        def milliseconds(work: Callable[[str, list[str]], None]) -> float:
            source = random.choice(model.sources.id_array)
            items = random.choice(model.targets.id_array, 5, replace=False).tolist()
            start = time.perf_counter()
            work(source, items)
            return 1000 * (time.perf_counter() - start)

        found = {}
        for kinds in (
            [known_user, new_user, known_user_with_events],
            [event_then_list, bare_write_then_list],
        ):
            rows = [[*map(milliseconds, kinds)] for _ in range(WARM_UP_ROUNDS + rounds)]
            middle = np.median(rows[WARM_UP_ROUNDS:], axis=0)
            found |= {kind.__name__: value for kind, value in zip(kinds, middle, strict=True)}
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edges", type=int, nargs="+")
    parser.add_argument("--rounds", type=int, default=500)
    arguments = parser.parse_args()
    table = pd.DataFrame({edges: medians(edges, arguments.rounds) for edges in arguments.edges})
    for work, against in [
        ("new_user", "known_user"),
        ("known_user_with_events", "known_user"),
        ("event_then_list", "bare_write_then_list"),
    ]:
        table.loc[f"{work} / {against}"] = table.loc[work] / table.loc[against]
    events = table.loc["event_then_list"]
    table.loc["event_then_list / that of the first size"] = events / events.iloc[0]
    print(f"Milliseconds and ratios, by edges:\n{table.round(2).to_string()}")


if __name__ == "__main__":
    main()

"""The service on a free loopback port, in a thread of the test's own process."""

import threading
import time
from contextlib import contextmanager

import uvicorn

from hinrec.web import server
from hinrec.web.app import create_app

TOKEN = "a-token-for-the-tests"


@contextmanager
def running(*paths, token=None):
    """Yield the service's address."""
    with server.listen("127.0.0.1", 0) as listener:
        service = uvicorn.Server(server.uvicorn_config(create_app(paths, token)))
        thread = threading.Thread(target=service.run, args=([listener],))
        thread.start()
        try:
            wait_until(lambda: service.started)
            yield server.address(listener)
        finally:
            service.should_exit = True
            thread.join()


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def run_examples(client):
    """Send each example of the OpenAPI document with the defaults, as /docs does. All must work."""
    paths = client.get("/openapi.json").json()["paths"]
    for path, operations in paths.items():
        for method, operation in operations.items():
            query = {
                each["name"]: value
                for each in operation.get("parameters", ())
                if (value := each.get("example", each["schema"].get("default"))) is not None
            }
            body = operation.get("requestBody")
            body = body and body["content"]["application/json"]["example"]
            response = client.request(method, path, params=query, json=body)
            assert response.status_code == 200, (method, path, response.text)
    return paths

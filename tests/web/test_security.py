import httpx2
import pytest
from fastapi.testclient import TestClient

from hinrec.errors import RequestError
from hinrec.web.app import create_app
from hinrec.web.security import MAX_BODY_BYTES
from hinrec.web.server import check_access
from tests.web.running import TOKEN, running


@pytest.mark.parametrize(
    "host", ["localhost", "LocalHost:80", "127.0.0.1:8000", "[::1]:1", "[::1]"]
)
def test_loopback_names_are_answered(client, host):
    assert client.get("/models", headers={"Host": host}).status_code == 200


@pytest.mark.parametrize("host", ["a.test", "localhost.a.test:80", "127.0.0.1.test", "0.0.0.0", ""])
def test_any_other_host_header_is_refused(client, host):
    response = client.get("/models", headers={"Host": host})
    assert response.status_code == 400
    assert "Host header" in response.json()["detail"]


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "a.test"])
def test_any_other_address_needs_a_token(host):
    with pytest.raises(RequestError, match="HINREC_TOKEN"):
        check_access(host, None)
    check_access(host, TOKEN)


@pytest.mark.parametrize("token", ["", "short", "long enough but with blanks"])
def test_a_weak_token_is_refused(token):
    with pytest.raises(RequestError, match="16 or more"):
        check_access("127.0.0.1", token)


def test_every_route_with_data_needs_the_token(town_file):
    client = TestClient(create_app([town_file], TOKEN), headers={"Host": "a.test"})
    document = client.get("/openapi.json").json()
    for path, methods in document["paths"].items():
        for method in methods:
            assert client.request(method, path).status_code == (200 if path == "/health" else 401)
    for wrong in [TOKEN, f"Basic {TOKEN}", f"Bearer {TOKEN}x", b"Bearer \xe9"]:
        assert client.get("/models", headers={"Authorization": wrong}).status_code == 401
    assert client.get("/models", headers={"Authorization": f"Bearer {TOKEN}"}).status_code == 200
    assert client.get("/").status_code == client.get("/static/main.js").status_code == 200
    assert client.get("/static/%2e%2e/models").status_code == 404
    assert "example" not in document["paths"]["/history"]["get"]["parameters"][-1]
    with_token = client.get("/openapi.json", headers={"Authorization": f"Bearer {TOKEN}"}).json()
    assert with_token["paths"]["/history"]["get"]["parameters"][-1]["example"] == "ann"
    assert document["components"]["securitySchemes"]["HTTPBearer"]["scheme"] == "bearer"


def test_a_body_is_counted_as_it_streams(town_file):
    def padded(size):
        yield b'{"sources": ["ann"]}'
        yield from [b" " * (1 << 16)] * (size >> 16)

    with running(town_file) as url, httpx2.Client(base_url=url, trust_env=False) as client:
        client.headers["Content-Type"] = "application/json"
        assert client.post("/recommend", content=padded(MAX_BODY_BYTES - 100)).status_code == 200
        response = client.post("/recommend", content=padded(MAX_BODY_BYTES))
    assert "content-length" not in response.request.headers
    assert response.status_code == 413
    assert "4 MiB" in response.json()["detail"]


def test_a_long_query_is_refused(client):
    assert client.get("/recommend?source=ann" + "&deny=b00" * 4000).status_code == 414


@pytest.mark.parametrize("path", ["/", "/docs", "/models", "/nowhere", "/recommend"])
def test_every_answer_forbids_foreign_and_inline_code(client, path):
    headers = client.get(path).headers
    assert "default-src 'none'; script-src 'self';" in headers["content-security-policy"]
    assert "unsafe" not in headers["content-security-policy"]
    assert headers["x-content-type-options"] == "nosniff"

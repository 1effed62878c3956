import os

import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import expect

import hinrec
from hinrec.web.app import create_app
from tests.web.browser import chromium, find_chromium
from tests.web.running import running
from tests.web.walker import town

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def town_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("served") / "town.hinrec"
    town().save(path)
    return path


@pytest.fixture(scope="session")
def fitted_files(tmp_path_factory):
    """A hybrid called movies and an MFHLT called restaurants, on a small sample."""
    folder = tmp_path_factory.mktemp("fitted")
    hinrec.write_sample(folder / "sample", scale=0.2)
    with hinrec.connect(folder / "sample") as graph:
        hinrec.fit_hybrid(graph, "User-Movie").save(folder / "movies.hinrec")
        hinrec.fit_mfhlt(graph, "User-Restaurant").save(folder / "restaurants.hinrec")
    return [folder / "movies.hinrec", folder / "restaurants.hinrec"]


@pytest.fixture(scope="session")
def client(town_file):
    return TestClient(create_app([town_file]), base_url="http://localhost")


@pytest.fixture(scope="module")
def browser():
    if not find_chromium():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("no chromium on the PATH")
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def url(town_file, fitted_files):
    with running(town_file, *fitted_files) as url:
        yield url


@pytest.fixture
def page(browser):
    """A page that fails its test on a script error, a breach of the policy or a foreign request."""
    faults, requests = [], []
    with browser.new_context(viewport={"width": 1400, "height": 900}) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: requests.append(request.url))
        yield page
    assert faults == []
    assert all(each.startswith(("http://127.0.0.1:", "data:")) for each in requests)

import pytest
from fastapi.testclient import TestClient

import hinrec
from hinrec.web.app import create_app
from tests.web.walker import town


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

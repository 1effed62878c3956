"""A user's own scorer, from its class to a served answer."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import httpx2
import numpy as np
import pandas as pd
import pytest

import hinrec
from benchmarks.service import Service
from examples.rp3beta import Rp3beta
from hinrec.errors import ModelFileError, RequestError
from tests.hybrid.towns import all_scores, town
from tests.model.fixed import Fixed
from tests.networks import network_of

CODE = Path(__file__).parents[2] / "examples/rp3beta.py"
TOWN = network_of(town(users=60, businesses=40))


def command(*words):
    return subprocess.run([sys.executable, "-m", "hinrec", *words], capture_output=True, text=True)


def test_rp3beta_equals_its_equation():
    model = hinrec.fit(Rp3beta(beta=0.7), TOWN, "User-Business", objective="any")
    history = model.history.toarray()
    popularity, activity = history.sum(axis=0), history.sum(axis=1).clip(min=1)
    walks = np.einsum("ui,vi,i,vj,v->uj", history, history, 1 / popularity, history, 1 / activity)
    np.testing.assert_allclose(all_scores(model), walks / popularity**0.7, rtol=1e-4)
    assert model.report.score > model.report.baseline_score


def test_the_manual_shows_its_whole_code():
    page = (CODE.parents[1] / "docs/scorers.md").read_text(encoding="utf-8")
    assert CODE.read_text(encoding="utf-8").split("\n", 2)[2] in page


def test_it_is_compared():
    comparison = hinrec.compare_hybrid(
        TOWN, "User-Business", models=CODE, studies="main", baselines="popularity", split="random"
    )
    assert "Rp3beta" in repr(comparison)


@pytest.mark.parametrize("weights", ["learned", "gain"])
def test_it_is_blended_explained_and_updated(weights):
    model = hinrec.fit_hybrid(
        TOWN, "User-Business", scorers=Rp3beta(), kinds="popularity", weights=weights
    )
    assert model.summary().set_index("component")["weight"]["Rp3beta"] > 0.2
    model = model.update(pd.DataFrame({"source": "zoe", "target": ["b1", "b5"], "rating": 5}))
    best = model.recommend("zoe", 1)["target"].item()
    assert int(best[1:]) % 4 == 1
    assert "Rp3beta" in {part.name for part in model.explain("zoe", best).parts}


def test_it_is_saved_and_then_opened_and_served_with_its_code(tmp_path):
    path = tmp_path / "own.model"
    model = hinrec.fit_hybrid(TOWN, "User-Business", scorers=CODE, kinds="walk")
    model.save(path)
    expected = model.recommend("u1", 3)["target"].tolist()
    refused = command("recommend", path, "--for", "u1")
    assert refused.returncode
    assert "needs the class Rp3beta" in refused.stderr
    command("recommend", path, "--for=u1", "-n3", "--code", CODE, "--out", tmp_path / "lists.csv")
    assert pd.read_csv(tmp_path / "lists.csv")["target"].tolist() == expected
    with Service(path, "--code", CODE) as service:
        answer = httpx2.get(
            f"http://127.0.0.1:{service.port}/recommend?source=u1&n=3", trust_env=False
        )
    assert [each["target"] for each in answer.json()["recommendations"]] == expected


def test_scores_of_the_wrong_shape_and_fields_that_no_file_can_hold_are_named(tmp_path):
    with pytest.raises(RequestError, match=r"Fixed\.score must return a dense array"):
        hinrec.fit(Fixed(np.ones(3)), TOWN, "User-Business")
    model = hinrec.fit(Rp3beta(), TOWN, "User-Business")
    with pytest.raises(ModelFileError, match="cannot hold a function"):
        replace(model, scorer=Rp3beta(beta=lambda: 1)).save(tmp_path / "model")

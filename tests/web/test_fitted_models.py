"""Every route on both real models: by example, and on requests drawn from the OpenAPI document."""

import pandas as pd
import pytest
import schemathesis
from fastapi.testclient import TestClient
from hypothesis import given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

import hinrec
from hinrec.web.app import create_app
from tests.web.running import run_examples, running

CHECKS = [not_a_server_error, status_code_conformance, response_schema_conformance]
REAL = {
    "model": ["movies", "restaurants"],
    "source": ["u1", "u2"],
    "sources": [["u1"], []],
    "target": ["m1", "r1"],
    "feature": ["User-Age"],
    "other": ["Restaurant-Word"],
    "label": ["User"],
    "id": ["u1"],
}


@pytest.fixture(scope="module")
def client(fitted_files):
    return TestClient(create_app(fitted_files), base_url="http://localhost")


@pytest.mark.parametrize("which", [0, 1], ids=["hybrid", "mfhlt"])
def test_answers_are_the_librarys(client, fitted_files, which):
    model, name = hinrec.load_model(fitted_files[which]), fitted_files[which].stem

    def get(path, **question):
        return client.get(path, params={"model": name, **question}).json()

    lists = model.recommend("u1")
    best = lists["target"][0]
    assert get("/recommend", source="u1")["recommendations"] == lists.to_dict("records")
    assert get("/similar", id=best) == model.similar(best).to_dict("records")
    twin = {"label": "User", "id": "twin", "profile": {model.target.end: [best]}}
    asked = {"model": name, "id": "twin", "label": "User", "new": [twin]}
    alike = model.add(**twin)[0].similar("twin", label="User")
    assert client.post("/similar", json=asked).json() == alike.to_dict("records")
    assert len(get("/summary")) == len(model.summary())
    reasons = get("/explain", source="u1", target=best)
    assert sum(p["value"] for p in reasons["parts"]) == pytest.approx(lists["score"][0], abs=1e-4)


@pytest.mark.parametrize(
    "rules",
    [
        {"where": ["Genre in Western,Romance", "year>=1990"], "deny": ["m1", "no such film"]},
        {"cap": ["Genre=2"], "diversity": 0.5},
        {"boost": ["Genre=Western*4"], "pin": ["m2"], "new_share": 0.2, "new_if": ["year>2015"]},
    ],
)
def test_rules_and_reasons_are_the_librarys(client, fitted_files, rules):
    model, asked = hinrec.load_model(fitted_files[0]), {"model": "movies", **rules}
    expected = model.recommend("u1", reasons=True, **rules)
    assert expected["target"].tolist() != model.recommend("u1")["target"].tolist()
    by_get = client.get("/recommend", params=asked | {"source": "u1", "reasons": True}).json()
    by_post = client.post("/recommend", json=asked | {"sources": ["u1"], "reasons": True}).json()
    assert by_get == by_post
    assert by_get["recommendations"] == expected.to_dict("records")
    assert by_get["unknown"] == rules.get("deny", [])[1:]
    best = model.recommend("u1")["target"][0]
    why_not = client.get("/why-not", params=asked | {"source": "u1", "target": best}).json()
    assert why_not["message"] == model.why_not("u1", best, **rules).message
    group = client.post("/recommend-group", json=asked | {"sources": ["u1", "u2"]}).json()
    assert group["recommendations"] == model.recommend_group(["u1", "u2"], **rules).to_dict(
        "records"
    )


def test_similar_takes_a_basket_or_a_sentence(client, fitted_files):
    model = hinrec.load_model(fitted_files[0])
    for asked in {"id": ["m1", "m2"]}, {"text": "a duel of bandits on horses"}:
        expected = model.similar(**asked).to_dict("records")
        assert expected
        assert client.get("/similar", params={"model": "movies", **asked}).json() == expected
        assert client.post("/similar", json={"model": "movies", **asked}).json() == expected


def test_ids_that_were_numbers_in_a_frame_are_text_over_http(tmp_path):
    pairs = [(user, (user + step) % 12) for user in range(30) for step in range(4)]
    frame = pd.DataFrame(pairs, columns=["user_id", "item_id"])
    hinrec.fit_hybrid(frame).save(tmp_path / "model")
    client = TestClient(create_app([tmp_path / "model"]), base_url="http://localhost")
    run_examples(client)
    assert {type(entry["target"]) for entry in client.get("/similar?id=1").json()} == {str}


def test_only_mfhlt_has_topics(client):
    assert [each["has_topics"] for each in client.get("/models").json()] == [False, True]
    assert "movies has no topics" in client.get("/features?model=movies").json()["detail"]
    words = client.get("/topics?model=restaurants&feature=Restaurant-Word&n=3&most=2").json()
    assert [word["rank"] for word in words] == [1, 2, 3, 1, 2, 3]


def test_every_example_answers_200(client, fitted_files):
    assert run_examples(client).keys() == client.app.openapi()["paths"].keys()
    hybrid = TestClient(create_app(fitted_files[:1]), base_url="http://localhost")
    assert "/topics" not in run_examples(hybrid)


def test_no_generated_request_breaks_the_service_or_its_document(fitted_files):
    with running(*fitted_files) as url:
        for operation in schemathesis.openapi.from_url(f"{url}/openapi.json").get_all_operations():
            exercise(operation.ok())


def exercise(operation):
    """Random text names nothing, so some fields are given real values to reach the models."""

    @settings(max_examples=10)
    @given(operation.as_strategy(), st.data())
    def check(case, data):
        question = case.body if isinstance(case.body, dict) else case.query or {}
        if data.draw(st.integers(0, 3)) < 3:
            for name in sorted(REAL.keys() & {*question, "model"}):
                question[name] = data.draw(st.sampled_from(REAL[name]))
        case.call_and_validate(checks=CHECKS)

    check()

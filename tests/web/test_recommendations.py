import pytest

from tests.web.walker import FORMULA, MARKUP, ODD_IDS, town


def targets(response):
    assert response.status_code == 200, response.text
    return [entry["target"] for entry in response.json()["recommendations"]]


def test_lists_are_the_models_own(client):
    expected = town().recommend(["ann", "cy"], 5).to_dict("records")
    many = client.post("/recommend", json={"sources": ["ann", "cy"], "n": 5}).json()
    one = client.get("/recommend", params={"source": "ann", "n": 5}).json()
    assert many["recommendations"] == expected
    assert client.get("/recommend?source=ann&source=cy&n=5").json() == many
    assert one["recommendations"] == expected[:5]


@pytest.mark.parametrize("id", ODD_IDS)
def test_ids_survive_unchanged(client, id):
    pair = {"source": id, "target": "7"}
    listed = client.get("/recommend", params={"source": id}).json()["recommendations"]
    predicted = client.post("/predict", json={"pairs": [pair]}).json()["predictions"][0]
    assert {entry["source"] for entry in listed} == {id}
    assert (predicted["source"], predicted["target"], predicted["cold"]) == (id, "7", False)
    assert client.get("/explain", params=pair).json()["source"]["id"] == id
    assert client.get("/search", params={"q": id}).json()[0]["id"] == id
    assert client.get("/history", params={"source": id}).json()["history"][0]["target"] == "7"


def test_an_unknown_source_is_named_or_given_the_popular_if_asked(client):
    refused = client.get("/recommend", params={"source": "anne"})
    assert refused.status_code == 404
    assert "'anne'" in refused.json()["detail"]
    question = {"sources": ["anne", "ann"], "n": 1, "popular_if_unknown": True}
    entries = client.post("/recommend", json=question).json()["recommendations"]
    assert [(e["target"], e["popular"]) for e in entries] == [("7", True), ("b02", False)]


def test_predict_answers_every_pair_and_marks_the_cold(client):
    pairs = [("ann", "b02"), ("nobody", "b02"), ("ann", "nothing")]
    body = {"pairs": [{"source": source, "target": target} for source, target in pairs]}
    answered = client.post("/predict", json=body).json()["predictions"]
    assert answered == town().predict(pairs).to_dict("records")
    assert [each["cold"] for each in answered] == [False, True, True]


def test_allow_and_deny_apply_before_the_cut(client):
    def ask(**more):
        return targets(client.post("/recommend", json={"sources": ["ann"], **more}))

    five = ["b00", "b02", "b03", "b04", "b05"]
    assert ask(allow=five, deny=["b02"], n=2) == ["b03", "b04"]
    assert ask(allow=five, deny=["b02"], n=10) == ["b03", "b04", "b05"]
    assert ask(allow=[]) == []
    assert targets(client.get("/recommend?source=ann&allow=b02&allow=b09&deny=b02")) == ["b09"]


def test_conditions_find_the_last_few_and_a_misspelling_is_corrected(client):
    def ask(*where):
        return client.get("/recommend", params={"source": "ann", "where": where})

    assert targets(ask("Category=Café", "Location=Leeds")) == ["b97", "b98"]
    assert targets(ask("price<20")) == ["b03"]
    assert ask("Category=Cafe").status_code == 404
    assert "Did you mean 'Café'?" in ask("Category=Cafe").json()["detail"]


def test_a_new_user_lasts_for_one_request(client):
    new = [{"label": "User", "id": "zoe", "profile": {"Business": {"b00": 5, "b01": 4, "zzz": 1}}}]
    response = client.post("/recommend", json={"sources": ["zoe"], "new": new})
    assert targets(response)[0] == "b02"
    assert not {"b00", "b01"} & set(targets(response))
    assert response.json()["unknown"] == ["zzz"]
    reasons = client.post("/explain", json={"source": "zoe", "target": "b02", "new": new}).json()
    assert reasons["score"] == pytest.approx(response.json()["recommendations"][0]["score"])
    assert client.get("/recommend", params={"source": "zoe"}).status_code == 404


def test_new_takes_a_known_users_timed_events_and_an_anonymous_session(client):
    later = {"Business": {"b02": {"rating": 5, "time": "2026-07-01T09:30:00Z"}}}
    body = {"sources": ["ann"], "new": [{"id": "ann", "profile": later}]}
    before = targets(client.get("/recommend?source=ann&n=11"))
    assert before[0] == "b02"
    assert targets(client.post("/recommend", json=body)) == before[1:]
    session = {"new": [{"profile": {"RATED": ["b00", "b01"]}}]}
    assert targets(client.post("/recommend", json=session))[0] == "b02"
    assert targets(client.get("/recommend?source=ann&n=11")) == before


def test_a_new_item_is_reached_through_its_category(client):
    new = [{"label": "Business", "id": "fresh", "profile": {"Category": [MARKUP], "price": 9}}]
    listed = client.post("/recommend", json={"sources": ["ann"], "n": 3, "new": new})
    assert "fresh" in targets(listed)


def test_reasons_add_up_and_name_their_walks(client):
    reasons = client.get("/explain", params={"source": "ann", "target": "b02"}).json()
    best = client.get("/recommend", params={"source": "ann"}).json()["recommendations"][0]
    assert sum(part["value"] for part in reasons["parts"]) == pytest.approx(best["score"])
    walks = [[node["id"] for node in walk["nodes"]] for walk in reasons["parts"][0]["walks"]]
    assert walks == [["ann", "b00", "bob", "b02"], ["ann", "b01", "bob", "b02"]]
    assert {FORMULA, MARKUP} <= {node["name"] for node in reasons["drawing"]["nodes"]}
    assert reasons["cypher"] == town().explain("ann", "b02").cypher


def test_similar_items_and_users(client):
    items = client.get("/similar", params={"id": "b00"}).json()
    users = client.get("/similar", params={"id": "ann", "label": "User"}).json()
    assert [entry["target"] for entry in items] == ["b01", "b02"]
    assert [entry["target"] for entry in users] == ["bob"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"sources": ["ann"], "were": ["Category=Café"]}, "body.were: Extra inputs"),
        ({"sources": [9007199254740993]}, "body.sources.0: Input should be a valid string"),
        ({"sources": ["ann"], "n": 0}, "body.n: Input should be greater than or equal to 1"),
        ({"sources": ["ann"] * 1001}, "at most 1000 items"),
        ({"sources": ["ann"] * 101, "n": 1000}, "sources times n is over 100,000"),
        ({"sources": ["x" * 1001]}, "at most 1000 characters"),
        ({"sources": ["ann"], "where": ["MATCH (n) DELETE n"]}, "Cannot read the condition"),
        ({"sources": ["ann"], "deny": [["b01"]]}, "body.deny: It has none of the forms"),
        ({"sources": ["ann"], "deny": ["7"] * 100_001}, "at most 100,000 entries"),
        ({"sources": ["ann"], "diversity": 2}, "diversity must be a number from 0 to 1"),
        ({"new": [{"id": "zoe"}]}, "Give sources, or an anonymous session"),
    ],
)
def test_a_bad_request_names_its_cause(client, body, cause):
    response = client.post("/recommend", json=body)
    assert response.status_code == 422
    assert cause in response.json()["detail"]


@pytest.mark.parametrize(
    "text",
    [
        b'{"sources": ["ann"',
        b'{"sources": ["\\ud800"]}',
        b'{"sources": [], "\\ud800": 1}',
        b'{"sources": ["ann"], "n": NaN}',
        b'{"sources": [], "new": [{"label": "User", "id": "z", "profile": {"User": {"7": NaN}}}]}',
        b'{"sources": ["\xff"]}',
        b"[" * 100_000,
    ],
    ids=lambda text: str(text[:30]),
)
def test_unreadable_json_is_refused(client, text):
    response = client.post("/recommend", content=text, headers={"Content-Type": "application/json"})
    assert response.status_code in (400, 422)
    assert isinstance(response.json()["detail"], str)


@pytest.mark.parametrize(
    ("query", "cause"),
    [("n=3", "source: Field required"), ("source=ann&were=x", "were: Extra inputs")],
)
def test_a_bad_query_names_its_cause(client, query, cause):
    response = client.get(f"/recommend?{query}")
    assert response.status_code == 422
    assert cause in response.json()["detail"]


def test_a_body_that_is_not_declared_as_json_is_told_so(client):
    response = client.post("/recommend", data={"sources": "ann"})
    assert response.status_code == 415
    assert "Content-Type: application/json" in response.json()["detail"]

import io
import json
import subprocess
import sys

import pandas as pd
import pytest
from typer.testing import CliRunner

import hinrec
from hinrec.cli.main import app
from hinrec.errors import RequestError


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def table(*arguments):
    return pd.read_csv(io.StringIO(run(*arguments)), keep_default_na=False)


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return hinrec.write_sample(tmp_path_factory.mktemp("sample"), scale=0.5)


@pytest.fixture(scope="module", params=["hybrid", "mfhlt"])
def model(request, sample, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / request.param
    run("fit", request.param, "--graph", sample, "--target", "User-Movie", "--out", path)
    return path


def test_lists_equal_those_from_python_in_every_format(model, tmp_path):
    expected = hinrec.load_model(model).recommend(["u1", "u2"], 3, where="Genre=Western")
    asking = ["recommend", model, "-n", 3, "--where", "Genre=Western", "--for", "u1"]
    run(*asking, "u2", "--out", tmp_path / "lists.parquet")
    assert pd.read_parquet(tmp_path / "lists.parquet").equals(expected)
    assert table(*asking, "--for", "u2")["target_name"].tolist() == expected["target_name"].tolist()
    assert table("recommend", model, "--all", "-n", 1)["source"].nunique() == 150


def test_a_new_user_a_new_item_and_lists_of_ids(model, tmp_path):
    (tmp_path / "allow.csv").write_text("ID\nm1\nm2\nm3\nsoon\n")
    (tmp_path / "deny.csv").write_text("id\nm2\n")
    lists = table(
        *("recommend", model, "--new", json.dumps({"Movie": {"m1": 5, "zzz": 4}})),
        *("--add", 'Movie=soon={"Genre": ["Western"]}'),
        *("--allow", tmp_path / "allow.csv", "--deny", tmp_path / "deny.csv"),
    )
    assert set(lists["target"]) == {"m3", "soon"}


def test_every_rule_gives_the_list_that_python_gives(model, tmp_path):
    loaded = hinrec.load_model(model)
    best = loaded.recommend("u1", 2)["target"].tolist()
    (tmp_path / "deny.csv").write_text(f"movie_id,user_id\n{best[0]},u1\n{best[1]},u2\ngone,u1\n")
    rules = hinrec.Rules(
        where="Genre in Western,Mystery or year>=1990",
        deny={"u1": [best[0]], "u2": [best[1]]},
        cap={"Genre": 4},
        diversity=0.3,
        boost={"Genre=Mystery": 3},
        pin={"m40": 1, "m41": 4},
        new_share=0.2,
        new_if="year>=2010",
    )
    given = [
        *("--where", rules.where[0], "--deny", tmp_path / "deny.csv", "--cap", "Genre=4"),
        *("--diversity", 0.3, "--boost", "Genre=Mystery*3", "--pin", "m40", "--pin-at", "4=m41"),
        *("--new-share", 0.2, "--new-if", "year>=2010", "--for", "u1", "u2"),
    ]
    for command, expected in [
        ([], loaded.recommend(["u1", "u2"], rules=rules)),
        (["--group", "average"], loaded.recommend_group(["u1", "u2"], rules=rules)),
    ]:
        found = table("recommend", model, *given, *command)["target"].tolist()
        assert found == expected["target"].tolist()
        assert len(found) >= 10
        assert best[0] not in found[:10]
    basket = loaded.similar(["m1", "m2"], cap="Genre=2")["target"].tolist()
    assert table("similar", model, "m1", "m2", "--cap", "Genre=2")["target"].tolist() == basket


def test_reasons_and_why_not(model, tmp_path):
    expected = hinrec.load_model(model).recommend("u1", 3, reasons=True)
    asking = "recommend", model, "--for", "u1", "-n", 3, "--reasons"
    found = table(*asking)
    assert found["reason"].tolist() == expected["reason"].tolist()
    assert list(map(json.loads, found["evidence"])) == expected["evidence"].tolist()
    run(*asking, "--out", tmp_path / "lists.json")
    first = json.loads((tmp_path / "lists.json").read_text())[0]
    assert first["evidence"]["kind"] == expected["evidence"][0]["kind"]
    third = expected["target"][2]
    assert "at rank 3 of" in run("why-not", model, "u1", third, "-n", 2)
    run("why-not", model, "u1", third, "--where", "year<0", "--out", tmp_path / "why.csv")
    assert pd.read_csv(tmp_path / "why.csv")["rule"].tolist() == ["where year<0"]


def test_similar_takes_a_sentence(model):
    text = hinrec.load_model(model).targets.properties.set_index("name")["description"]
    found = table("similar", model, "--text", text.iloc[7], "-n", 1)
    assert text[found["target_name"][0]] == text.iloc[7]


def test_predict_passes_times_on(model, tmp_path):
    pairs = pd.DataFrame({"source": "u1", "target": "m7", "time": [1e9, 1.7e9, None]})
    expected = hinrec.load_model(model).predict(pairs)["prediction"].tolist()
    for times in (
        ["1000000000", "1700000000", ""],
        ["2001-09-09T01:46:40Z", "2023-11-14 22:13:20", ""],
    ):
        pairs.assign(time=times).to_csv(tmp_path / "pairs.csv", index=False)
        found = table("predict", model, tmp_path / "pairs.csv")["prediction"].tolist()
        assert found == pytest.approx(expected, abs=1e-4)
    pairs.assign(time="soon").to_csv(tmp_path / "pairs.csv", index=False)
    with pytest.raises(hinrec.HinrecError, match="soon"):
        run("predict", model, tmp_path / "pairs.csv")


def test_predict_explain_and_similar(model, tmp_path):
    (tmp_path / "pairs.csv").write_text("Source;Target\nu1;m7\n007;m7\n")
    answers = table("predict", model, tmp_path / "pairs.csv")
    assert answers[["source", "cold"]].to_numpy().tolist() == [["u1", False], ["007", True]]
    (best,) = table("recommend", model, "--for", "u1", "-n", 1).itertuples()
    run("explain", model, "u1", best.target, "--out", tmp_path / "parts.csv")
    total = pd.read_csv(tmp_path / "parts.csv")["value"].sum()
    assert total == pytest.approx(best.score, abs=1e-4)
    assert table("similar", model, "m7", "-n", 2)["rank"].tolist() == [1, 2]


def test_written_lists_replace_the_earlier_ones_and_are_not_learned_from(model, sample, neo4j_env):
    with hinrec.connect() as graph:
        graph.load(sample)
        before = graph.schema()
        for name, n in [("other", 1), ("mine", 3), ("mine", 3), ("mine", 2)]:
            run("recommend", model, "--for", "u1", "-n", n, "--write", name)
        written = graph.cypher("MATCH ()-[r:HINREC_RECOMMENDS]->() RETURN r.model AS model")
        assert sorted(written["model"]) == ["mine", "mine", "other"]
        assert graph.network().schema.relations == before.relations
        best = hinrec.load_model(model).recommend("u1", 1)["target"][0]
        assert len(graph.cypher(run("explain", model, "u1", best, "--cypher")))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Say who"),
        (["--all", "--for", "u1"], "Say who"),
        (["--for", "nobody"], "'nobody'"),
        (["--new", "b1"], "not JSON"),
        (["--new", "{}", "--write", "mine"], "not in Neo4j"),
        (["--all", "-n", 0], "1 to 10,000"),
        (["--all", "--out", "lists.txt"], "End it in"),
    ],
)
def test_bad_requests_name_the_cause(model, arguments, message):
    with pytest.raises(RequestError, match=message):
        run("recommend", model, *arguments)


def test_a_model_never_takes_the_place_of_a_table(sample):
    with pytest.raises(RequestError, match=r"like ratings\.model"):
        run("fit", "hybrid", "--graph", sample, "--target", "UM", "--out", sample / "ratings.csv")


def test_an_error_is_one_line_and_exit_code_1(tmp_path):
    command = [sys.executable, "-m", "hinrec", "recommend", "missing", "--all"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr == "Error: There is no model file at missing. Make one with `hinrec fit`.\n"

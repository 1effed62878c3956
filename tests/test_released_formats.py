"""What users stored with each format version still opens, whole. Never rewrite these fixtures."""

import json
from compression import zstd
from pathlib import Path

import pandas as pd
import pytest

import hinrec
from hinrec.cypher.quoting import quote
from tests.networks import contents

FIXTURES = Path(__file__).parent / "fixtures"
V1 = FIXTURES / "v1"


def test_the_manifest():
    relations = hinrec.connect(V1 / "crawl").schema().relations
    counts = json.loads((V1 / "relations.json").read_text())
    assert {str(relation): count for relation, count in relations.items()} == counts


def test_the_graph(neo4j_env):
    dump = json.loads((V1 / "graph.json").read_text())
    for label, rows in dump["nodes"].items():
        neo4j_env.write(f"UNWIND $rows AS row CREATE (n:{quote(label)}) SET n = row", rows=rows)
    for type, rows in dump["edges"].items():
        neo4j_env.write(
            "UNWIND $rows AS row MATCH (a:$(row[0]) {id: row[1]}), (b:$(row[2]) {id: row[3]}) "
            f"CREATE (a)-[r:{quote(type)}]->(b) SET r = row[4]",
            rows=rows,
        )
    with hinrec.connect() as graph:
        assert contents(graph.network()) == contents(hinrec.connect(V1 / "crawl").network())


@pytest.mark.parametrize(
    "name",
    [
        "v1/hybrid",
        "v1/hybrid-gain",
        "v1/mfhlt",
        "v1/mfhlt-paper",
        "v2/hybrid",
        "v3/hybrid",
        "v3/mfhlt",
        "v4/hybrid",
        "v4/mfhlt",
        "v5/hybrid",
        "v5/mfhlt",
        "v6/hybrid",
    ],
)
def test_the_models(name):
    path = FIXTURES / f"{name}.model"
    model, expected = hinrec.load_model(path), pd.read_csv(path.with_name("predictions.csv"))
    expected = expected[expected["model"] == path.stem]
    assert len(expected)
    assert model.predict(expected)["prediction"].tolist() == pytest.approx(
        expected["prediction"].tolist(), abs=1e-3
    )
    explanation = model.explain("u1", "m3")
    assert sum(part.value for part in explanation.parts) == pytest.approx(
        explanation.score, abs=1e-3
    )
    grown, _ = model.add("User", "zoe", {"Movie": {"m1": 5}})
    assert len(grown.recommend("zoe", 3)) == 3


@pytest.mark.parametrize("name", ["hybrid", "hybrid-time", "hybrid-last"])
def test_a_hybrid_of_format_3_gives_the_lists_that_it_gave(name, tmp_path):
    """The first is large enough for candidates and beams to matter."""
    folder = FIXTURES / "v3-large"
    (tmp_path / "old").write_bytes(zstd.decompress((folder / f"{name}.model.zst").read_bytes()))
    expected, old = pd.read_csv(folder / f"{name}-lists.csv"), hinrec.load_model(tmp_path / "old")
    old.save(tmp_path / "new")
    for model in old, hinrec.load_model(tmp_path / "new"):
        ids = model.sources.ids
        lists = pd.concat([model.recommend(ids[::4], 10), model.recommend(ids[1], 230)])
        assert lists["source"].tolist() == expected["source"].tolist()
        assert lists["target"].tolist() == expected["target"].tolist()
        assert lists["score"].tolist() == pytest.approx(expected["score"].tolist(), abs=1e-3)

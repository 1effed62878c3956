"""What users stored with each format version still opens, whole. Never rewrite these fixtures."""

import json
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

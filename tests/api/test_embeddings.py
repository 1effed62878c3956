import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import hinrec
from hinrec.baselines import BASELINES
from hinrec.cli.main import app
from hinrec.errors import RequestError
from tests.graphs import loaded
from tests.networks import RATED, network_of

ROWS = [(u, b, 1 + u * b % 5) for u in range(30) for b in range(u % 2, 20, 2) if (u + b) % 7]
FRAME = pd.DataFrame(ROWS, columns=["user", "item", "rating"])
EDGES = {RATED: [(f"u{u}", f"b{b}", rating) for u, b, rating in ROWS]}


@pytest.mark.parametrize("name", ["iALS", "BPR"])
def test_dot_products_of_embeddings_are_the_model_s_scores(name):
    model = hinrec.fit(BASELINES[name](), FRAME)
    users, items = (hinrec.embeddings(model, each).set_index("id") for each in ("user", None))
    best = model.recommend(3, n=1).iloc[0]
    product = users["embedding"][3] @ items["embedding"][best["target"]]
    assert product == pytest.approx(best["score"], abs=1e-4)


def test_mfhlt_s_embeddings_reach_a_file_and_other_models_have_none(tmp_path):
    model = hinrec.fit_mfhlt(FRAME, preset="paper")
    model.save(tmp_path / "m")
    CliRunner().invoke(app, ["embeddings", str(tmp_path / "m"), "--out", f"{tmp_path}/e.parquet"])
    found = np.stack(pd.read_parquet(tmp_path / "e.parquet")["embedding"])
    assert np.allclose(found, model.fitted.sides[1].vectors)
    with pytest.raises(RequestError, match="no embeddings"):
        hinrec.embeddings(hinrec.fit(BASELINES["popularity"](), FRAME))


def test_neo4j_s_index_finds_the_nearest_and_no_fit_reads_them(neo4j_env):
    loaded(neo4j_env, EDGES)
    network = network_of(EDGES)
    hinrec.write_embeddings(hinrec.fit_mfhlt(network, "UB", preset="paper"))  # another length
    model = hinrec.fit_hybrid(network, "UB", weights="gain", objective="any")
    index = hinrec.write_embeddings(model)
    with hinrec.connect() as graph:
        nearest = graph.cypher(
            "MATCH (b:Business {id: 'b0'}) "
            "CALL db.index.vector.queryNodes($index, 10, b._hinrec_embedding) YIELD node "
            "RETURN node.id AS id",
            {"index": index},
        )
        assert not graph.network().nodes["Business"].vectors
        graph.cypher(f"DROP INDEX {index}", write=True)
    assert set(nearest["id"]) == {f"b{b}" for b in range(0, 20, 2)}

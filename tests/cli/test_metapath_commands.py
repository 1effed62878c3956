import pandas as pd
import pytest
from scipy.sparse import load_npz
from typer.testing import CliRunner

from hinrec.cli.main import app
from hinrec.errors import RequestError
from tests.graphs import REVIEWS, loaded
from tests.networks import TINY


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout.splitlines()


def test_looking_at_a_loaded_graph(neo4j_env, tmp_path):
    loaded(neo4j_env, TINY)
    assert "relation,User-[RATED]->Business,5,rating" in run("schema")
    assert run("paths", "User", "--max-hops", 1)[0] == "path,hops,gain,relative_gain,pairs,exact"
    table = ["source,target,count", "ann,b1,2", "ann,b2,2", "ann,b3,2"]
    assert run("path", "UBLB", "--for", "ann") == table
    assert run("path", "UBLB", "--for", "ann", "--engine", "cypher") == table
    query = "\n".join(run("path", "UBLB", "--for", "ann", "--show-cypher"))
    assert sorted(run("cypher", query)) == sorted(table)
    assert run("path", "UBLB", "--for", "NA") == table[:1]
    assert run("path", "UBLB", "--for", "NA", "ann") == table
    run("path", "UB", "--out", tmp_path / "ub.npz")
    assert load_npz(tmp_path / "ub.npz").nnz == 5


def test_parameters_are_text_unless_marked(neo4j_env, tmp_path):
    query, out = "RETURN $id AS id, $n + 1 AS n, [$id, $n] AS both", tmp_path / "rows.parquet"
    run("cypher", query, "--param", "id=007", "--param", "n:=1", "--out", out)
    assert pd.read_parquet(out).loc[0].tolist() == ["007", 2, '["007", 1]']


def test_a_misspelt_label_is_pointed_out(neo4j_env, caplog):
    with caplog.at_level("INFO", logger="hinrec"):
        assert run("cypher", "MATCH (n:Moive) RETURN n") == ["n"]
    assert "Moive" in "".join(each.message for each in caplog.records if each.name == "hinrec")


def test_a_spreadsheet_gets_no_formula(neo4j_env):
    assert run("cypher", "RETURN '=HYPERLINK(1)' AS title") == ["title", "'=HYPERLINK(1)"]


def test_graph_options_reach_the_graph(neo4j_env):
    run("cypher", "--write", REVIEWS)
    by_name = ["--id-property", "User=name", "--for", "Ann"]
    assert run("path", "User-Business", *by_name)[1:] == ["Ann,wok,1"]
    assert not any("RATED" in line for line in run("schema", "--reviews", "none"))
    with pytest.raises(RequestError, match="Movie-User=3"):
        run("paths", "--least", "User-Business")

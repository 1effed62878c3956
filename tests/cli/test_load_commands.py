import pytest
from typer.testing import CliRunner

from hinrec.cli.main import app
from hinrec.errors import CrawlError, GraphError, RequestError
from tests.databases import contents, pairs

MANIFEST = """
[[edges]]
file = "ratings.csv"
type = "RATED"
from = { label = "User", column = "user" }
to = { label = "Movie", column = "movie" }
rating = "stars"
"""


@pytest.fixture(autouse=True)
def crawls(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for site, rows in {"a": "42,1,2\n42,1,5\n7,1,good\n", "b": "42,1,3\n"}.items():
        (tmp_path / "crawls" / site).mkdir(parents=True)
        (tmp_path / "crawls" / site / "crawl.toml").write_text(MANIFEST)
        (tmp_path / "crawls" / site / "ratings.csv").write_text("user,movie,stars\n" + rows)


def run(*arguments):
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_a_dry_run_counts_and_saves_rejected_rows_with_no_server(tmp_path):
    assert "User-[RATED]->Movie,1,1,0,1" in run("load", "crawls/a", "--dry-run")
    assert "good" in (tmp_path / "rejected" / "a.csv").read_text()
    assert not (tmp_path / ".hinrec").exists()


def test_two_folders_of_one_site_each_keep_their_rejected_rows(tmp_path):
    for folder, word in {"a": "good", "b": "poor"}.items():
        (tmp_path / "crawls" / folder / "crawl.toml").write_text('site = "one"\n' + MANIFEST)
        rows = f"user,movie,stars\n1,1,2\n2,1,3\n7,1,{word}\n"
        (tmp_path / "crawls" / folder / "ratings.csv").write_text(rows)
    run("load", "crawls", "--dry-run")
    assert "good" in (tmp_path / "rejected" / "one.csv").read_text()
    assert "poor" in (tmp_path / "rejected" / "one.2.csv").read_text()


def test_a_folder_of_crawls_loads_each_as_a_site(neo4j_env):
    assert run("load", "crawls").startswith("site,kind,name")
    assert pairs(neo4j_env, "RATED") == {("a:42", "a:1"): 5, ("b:42", "b:1"): 3}
    assert "b,b,whole,2,1" in run("datasets")


def test_a_second_folder_needs_a_site_and_a_corrected_one_replaces(neo4j_env, tmp_path):
    run("load", "crawls/a")
    with pytest.raises(GraphError, match="--site"):
        run("load", "crawls/b")
    (tmp_path / "crawls/a/ratings.csv").write_text("user,movie,stars\n43,1,4\n")
    run("load", "crawls/a/crawl.toml", "--replace")
    assert pairs(neo4j_env, "RATED") == {("43", "1"): 4}


def test_one_bad_crawl_stops_all_before_anything_is_written(neo4j_env, tmp_path):
    (tmp_path / "crawls/b/ratings.csv").unlink()
    with pytest.raises(CrawlError, match=r"ratings\.csv"):
        run("load", "crawls")
    assert not contents(neo4j_env)


def test_removal_must_be_confirmed(neo4j_env):
    run("load", "crawls/b", "--site", "films")
    with pytest.raises(RequestError, match=r"2 nodes and 1 edges of 'films'.*--yes"):
        run("remove", "films")
    assert pairs(neo4j_env, "RATED") == {("films:42", "films:1"): 3}
    run("remove", "films", "--yes")
    assert not contents(neo4j_env)

"""The report and the commands that write it."""

import io
import os

import pandas as pd
import pytest
from typer.testing import CliRunner

import hinrec
from hinrec.cli.main import app
from hinrec.graph.schema import Relation
from tests.evaluation import small
from tests.graphs import loaded
from tests.networks import RATED, network_of
from tests.web.browser import chromium, find_chromium

LABEL = "<img src=x onerror=alert(1)>"
MODELS = ['=HYPERLINK("x")', r"_$\no{$ 模型</text><script>"]
RATINGS = {
    RATED: [(f"u{u}", f"b{b}", 1 + u * b % 5) for u in range(12) for b in range(u % 3, 14, 3)]
}


def run(*arguments):
    result = CliRunner().invoke(app, ["compare", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return pd.read_csv(io.StringIO(result.stdout))


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    kinds = {Relation("Business", "IS", LABEL): [(f"b{b}", f"k{b % 3}") for b in range(14)]}
    models = dict.fromkeys(MODELS, small.ItemMeans())
    out = tmp_path_factory.mktemp("report")
    network = network_of(RATINGS | kinds)
    return hinrec.compare_hybrid(network, "UB", train=0.8, repeats=1, models=models, out=out).report


def test_names_stay_text_in_a_browser_and_nothing_is_fetched(report):
    if not find_chromium():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("no chromium on the PATH")
    with chromium() as browser:
        page, requests = browser.new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(report.as_uri())
        assert requests == [report.as_uri()]
        assert page.locator("img, script").count() == 0
        for place in "#results td", "#results svg text", "#curve svg text":
            assert set(MODELS) <= set(page.locator(place).all_text_contents())
        assert LABEL in page.locator("#gain").inner_text()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_spreadsheet_gets_no_formula(report):
    models = pd.read_csv(report.with_name("hybrid-results.csv"))["model"]
    assert "'" + MODELS[0] in models.tolist()


def test_from_neo4j_the_report_has_the_files_fingerprint_and_no_address(
    neo4j_env, server, tmp_path
):
    loaded(neo4j_env, RATINGS)
    options = ["--baseline", "mean", "--folds", 2, "--out", tmp_path]
    table = run("mfhlt", "--target", "User-Business", *options)
    in_memory = hinrec.compare_mfhlt(network_of(RATINGS), "UB", baselines="mean", folds=2)
    assert table["RMSE"].tolist() == pytest.approx(in_memory.table["RMSE"].tolist())
    page = (tmp_path / "mfhlt-report.html").read_text(encoding="utf-8")
    assert in_memory.record["Data fingerprint"] in page
    for secret in server.password, server.address.split("//")[1], str(tmp_path):
        assert secret not in page


def test_none_means_no_feature_and_no_other_site(crawl, tmp_path):
    options = ["--feature", "none", "--site", "none", "--baseline", "mean", "--split", "last"]
    run("mfhlt", "--graph", crawl, "--target", "User-Movie", *options, "--out", tmp_path)
    record = pd.read_csv(tmp_path / "mfhlt-record.csv", index_col="setting")["value"]
    assert (record["Features"], record["Sites"]) == ("none", "User-Movie")


def test_the_hybrid_command_takes_a_model_file(crawl, tmp_path):
    options = ["--path", "User-Movie", "--split", "last", "--threshold", 0.3, "-n", 5]
    mine = ["--model", small.__file__, "--out", tmp_path]
    table = run("hybrid", "--graph", crawl, "--target", "User-Movie", *options, *mine)
    assert {"ItemMeans", "HM-T0.3"} < set(table["model"]) and "NDCG@5" in table
    assert table.equals(pd.read_csv(tmp_path / "hybrid-results.csv"))

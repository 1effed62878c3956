"""The report and the commands that write it."""

import io
import os
import re
from xml.etree import ElementTree

import pandas as pd
import pytest
from typer.testing import CliRunner

import hinrec
from hinrec.cli.main import app
from hinrec.evaluation.report import latex
from hinrec.evaluation.report.tables import Section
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
    return hinrec.compare_hybrid(
        network, "UB", train=0.8, repeats=2, n=[5, 10], trials=1, models=models, out=out
    ).report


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


def test_printing_cuts_off_no_column(report):
    if not find_chromium():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("no chromium on the PATH")
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 640, "height": 900})  # A4 within its margins
        page.emulate_media(media="print")
        page.goto(report.as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        edges = page.locator("th").evaluate_all(
            "all => all.map(e => e.getBoundingClientRect().right)"
        )
        assert page.locator("#results th").get_by_text("p", exact=True).is_visible()
        assert max(edges) <= 640


def test_the_report_links_to_each_table_and_plot(report):
    links = re.findall(r'href="(hybrid-[^"]+)"', report.read_text(encoding="utf-8"))
    assert {*links, "hybrid-report.html", "hybrid-record.csv", ".finished"} == {
        each.name for each in report.parent.iterdir()
    }
    assert report.with_name("hybrid-results.pdf").read_bytes().startswith(b"%PDF")
    assert (
        MODELS[1] in ElementTree.parse(report.with_name("hybrid-results.svg")).getroot().itertext()
    )


def test_any_text_stays_text_in_latex(tmp_path):
    names = [r"\input{/etc/passwd}", "[1] 50% & $x$ #", "*<a|b>--\x00é"]
    table = pd.DataFrame({"model": names, "γ": [1.0, 2, 3], "x": [0.1, 0.3, 0.2]})
    marks = pd.DataFrame({"x": ["", "*†", ""]})
    section = Section("", "", "", table, best={"x": "max"}, marks=marks)
    source = latex.tables(section.grids(), "a_b ^ ~", "label")
    assert r"\textbf{0.3000}\rlap{$^{*\dagger}$}" in source
    printed = small.compiled(tmp_path, source)
    assert all(name in printed for name in [*names[:2], "*<a|b>--"])


def test_a_config_file_states_a_whole_experiment_and_options_override_it(tmp_path):
    rows = pd.DataFrame(RATINGS[RATED], columns=["user", "item", "rating"])
    rows = rows.sample(frac=1, random_state=0, ignore_index=True)
    for part, name in enumerate(["test", "validation"]):
        rows[part::7].to_csv(tmp_path / f"{name}.csv", index=False)
    rows[rows.index % 7 > 1].to_csv(tmp_path / "train.csv", index=False)
    files = "\n".join(f'{name} = "{name}.csv"' for name in ("test", "validation"))
    settings = 'n = [2, 5]\nmin_rating = 2\nnegatives = 4\nbaselines = "EASE"\ntrials = 2'
    (tmp_path / "run.toml").write_text(f'graph = "train.csv"\nout = "out"\n{files}\n{settings}')
    table = run("hybrid", "--config", tmp_path / "run.toml", "--negatives", 3)
    assert {"sampled NDCG@5", "sampled NDCG@2, all pairs"} < set(table)
    stated = (tmp_path / "out/hybrid-experiment.toml").read_text()
    assert "negatives = 3" in stated and str(tmp_path) not in stated
    (tmp_path / "again.toml").write_text(stated)
    again = hinrec.compare_hybrid(tmp_path / "train.csv", config=tmp_path / "again.toml")
    assert again.table["sampled NDCG@2"].tolist() == pytest.approx(list(table["sampled NDCG@2"]))
    assert "min_rating = 2.0" in again.html()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cutoff": 5}, "no setting cutoff"),
        ({"n": "ten"}, "n cannot be 'ten'"),
        ({"out": 3}, "`out` must be"),
        ({"config": "missing.toml"}, "Cannot read the config file"),
        ({"target": None}, "target must be"),
        ({"studies": "relations"}, "needs a second relation"),
        ({"validation": pd.DataFrame(RATINGS[RATED])}, "needs a test file"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(hinrec.HinrecError, match=message):
        hinrec.compare_hybrid(network_of(RATINGS), **{"target": "UB", **options})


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
    options = [
        "--path",
        "User-Movie",
        "--split",
        "last",
        "--threshold",
        0.3,
        "-n",
        5,
        "--baseline",
        "none",
    ]
    mine = ["--model", small.__file__, "--out", tmp_path]
    table = run("hybrid", "--graph", crawl, "--target", "User-Movie", *options, *mine)
    assert {"ItemMeans", "HM-T0.3"} < set(table["model"]) and "NDCG@5" in table
    assert table.equals(pd.read_csv(tmp_path / "hybrid-results.csv"))

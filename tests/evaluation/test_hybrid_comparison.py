import re

import numpy as np
import pytest
from distributed import LocalCluster

import hinrec
from hinrec import hybrid
from hinrec.evaluation.hybrid.entrants import Tuned
from hinrec.evaluation.protocol import Protocol
from hinrec.evaluation.tasks import Ranking
from hinrec.graph.metapath import parse
from hinrec.model import metrics, splits
from tests.evaluation import small
from tests.networks import CATEGORY, LOCATED, RATED, network_of


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("comparison")


@pytest.fixture(scope="module")
def comparison(network, folder):
    return small.hybrid(network, folds=2, out=folder, models=small.ItemMeans())


def test_every_variant_is_measured_and_hybrids_beat_popularity(comparison):
    table = comparison.table.set_index("model")
    assert {"hinrec default", "HM-1", "HM-IGW", "HM-T0.1", "HM-T0.2", "ItemMeans"} < {*table.index}
    assert table.loc["HM-1", "NDCG@10"] > table.loc["popularity", "NDCG@10"]
    assert table["p"].isna().sum() == 1
    curve = comparison.tables["curve"].query("model == 'HM-1'")
    assert curve["length"].tolist() == list(range(1, 11))
    assert curve["recall"].iloc[-1] == table.loc["HM-1", "recall@10"]


def test_a_threshold_drops_the_components_below_it(comparison):
    gains = comparison.tables["gain"].set_index("component")
    dropped = comparison.tables["thresholds"].set_index("model")["dropped"]["HM-T0.2"]
    assert set(dropped.splitlines()) == set(gains.query("`relative gain` < 0.2").index) != set()
    assert gains[["HM-1 weight", "HM-IGW weight"]].sum().tolist() == pytest.approx([1, 1])


def test_shared_work_gives_what_each_variant_gives_when_fitted_alone(network):
    table = small.hybrid(network, train=0.8, repeats=1, thresholds=[]).table.set_index("model")
    target, protocol = parse("User-Movie", network.schema), Protocol("random")
    holdout = protocol.holdout(network, target, protocol.plan()[0])
    split, paths = holdout.split, [parse(path, network.schema) for path in small.PATHS]
    sources, truth = metrics.relevant(split.sources, split.targets, len(network.nodes["Movie"]))
    for name, weights in ("HM-1", "pso"), ("HM-IGW", "gain"):
        model = hybrid.fit(
            split.train, target, weights=weights, paths=paths, seed=holdout.seed, objective="any"
        )
        found = metrics.hits(model.rank(sources, 10)[0], truth)
        assert table.loc[name, "NDCG@10"] == pytest.approx(metrics.ndcg(found, truth, 10).mean())


def test_the_spare_partition_learns_the_weights_of_every_fold(network):
    target, protocol = parse("User-Movie", network.schema), Protocol("folds", spare=True)
    held = [protocol.holdout(network, target, fold).validation() for fold in protocol.plan()]
    assert all(np.array_equal(each.targets, held[0].targets) for each in held)
    assert len(held[0].targets) == pytest.approx(len(network[target.hops[0]]) / 5, abs=1)


def test_a_second_run_resumes_and_writes_the_same_report(network, comparison, folder, monkeypatch):
    monkeypatch.setattr(hybrid, "fit", None)
    again = small.hybrid(network, folds=2, out=folder, models=small.ItemMeans())
    pages = [
        re.sub('(?s)<section id="(time|runs)">.*?</section>', "", c.html())
        for c in (comparison, again)
    ]
    assert pages[0] == pages[1]


def test_a_cluster_gives_the_same_results(network, comparison):
    settings = {"n_workers": 1, "processes": False, "dashboard_address": None, "protocol": "tcp"}
    with LocalCluster(host="127.0.0.1", **settings) as cluster:
        with hinrec.using(scheduler=cluster.scheduler_address):
            remote = small.hybrid(network, folds=2, models=small.ItemMeans())
        assert cluster.scheduler.n_tasks == 3  # the graph, and each fold
    assert small.untimed(remote) == small.untimed(comparison)


def test_the_default_learns_by_the_kind_of_split_that_judges_it(network):
    table = small.hybrid(network, split="last", thresholds=[]).table.set_index("model")
    target = parse("User-Movie", network.schema)
    split, seed = splits.leave_last_out(network, target), Protocol("last").plan()[0].seed
    sources, truth = metrics.relevant(split.sources, split.targets, len(network.nodes["Movie"]))
    paths = [parse(path, network.schema) for path in small.PATHS]
    model = hybrid.fit(split.train, target, paths=paths, split="last", objective="any", seed=seed)
    ndcg = metrics.ndcg(metrics.hits(model.rank(sources, 10)[0], truth), truth, 10).mean()
    assert table.loc["hinrec default", "NDCG@10"] == pytest.approx(ndcg)


def test_the_breakdowns_part_the_held_out_pairs(comparison):
    activity, popularity = (
        comparison.tables[name].query("model == 'HM-1'") for name in ("activity", "popularity")
    )
    assert activity["pairs"].sum() == popularity["pairs"].sum() > 0
    assert len(activity) > 1 and len(popularity) > 1


def test_the_ablation_finds_the_relation_and_the_metapath_that_matter():
    random = np.random.default_rng(0)
    edges = {
        RATED: [(f"u{u}", f"b{b}") for u in range(150) for b in range(u, 900, 150)],
        CATEGORY: [(f"b{b}", f"c{b % 150}") for b in range(900)],  # one for each user
        LOCATED: [(f"b{b}", f"l{random.integers(30)}") for b in range(900)],
    }
    options = {"studies": ["relations", "metapaths"], "train": 0.7, "repeats": 1}
    tables = hinrec.compare_hybrid(network_of(edges), "UB", **options).tables
    for name, useful, noise in [
        ("relations", str(CATEGORY), str(LOCATED)),
        ("metapaths", "User-Business-Category-Business", "User-Business-Location-Business"),
    ]:
        table = tables[name].set_index("removed")
        assert table.loc[useful, "95% to"] < 0 and table.loc[useful, "p"] < 0.01, table
        assert table.loc[noise, "95% from"] > table.loc[useful, "95% to"]


def test_a_baseline_gets_the_setting_that_does_best_on_validation(network, monkeypatch):
    target, protocol, tried = parse("User-Movie", network.schema), Protocol("random"), {}
    holdout, objective = protocol.holdout(network, target, protocol.plan()[0]), Ranking.objective

    def watched(task, fold, model):
        pairs = [set(zip(s.sources, s.targets, strict=True)) for s in (fold.split, holdout.split)]
        assert pairs[0] and not pairs[0] & pairs[1]
        assert model.history.nnz == len(holdout.split.train[target.hops[0]]) - len(pairs[0])
        return tried.setdefault(model.scorer.penalty, objective(task, fold, model))

    monkeypatch.setattr(Ranking, "objective", watched)
    model = Tuned("EASE", Ranking(), trials=6).fit(holdout)
    assert len(tried) == 6 and model.scorer.penalty == max(tried, key=tried.get)
    assert model.training.network is holdout.split.train

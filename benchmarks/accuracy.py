"""hinrec's defaults and the tuned peers on one split of any crawl folder.

python -m benchmarks.accuracy CRAWL User-Business lists
python -m benchmarks.accuracy CRAWL User-Business ratings --run hinrec ablations
python -m benchmarks.accuracy CRAWL User-Movie lists --split time

Like the peers, the hybrid is told the split and that every held-out pair is a hit.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import peers
from benchmarks.holdout import SPLITTERS, fit_told, hashed_split, ndcg, ordered_split
from hinrec import mfhlt
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.hybrid.proposals import propose
from hinrec.model.base import Model
from hinrec.model.metrics import rmse
from hinrec.model.queries import Queries
from hinrec.model.splits import Split
from hinrec.model.training import Training
from hinrec.scorers.component import Search
from hinrec.scorers.kinds import PAPER

type Row = tuple[str, float, float, float]


def lists(split: Split, target: Metapath, groups: set[str], kind: str) -> Iterator[Row]:
    """NDCG@10 of all users, of users with no history, and among items with no history."""
    cold_users, cold_items = _cold(split, target)

    def row(name: str, model: Model) -> Row:
        by_user = ndcg(model, split, cold_users[split.sources])
        by_item = ndcg(model, split, cold_items[split.targets], allowed=cold_items)
        return name, ndcg(model, split), by_user, by_item

    if "peers" in groups:
        for name in peers.GRIDS:
            model = peers.tune_irspack(name, split.train, target, False, SPLITTERS[kind])
            yield row(f"{name} {model.scorer.settings or ''}", model)
    if "peers" in groups and kind != "random":
        recent = peers.tune_recent(split.train, target, SPLITTERS[kind])
        yield row(f"popularity in the latest {recent.scorer.share:.0%}", recent)
    ablations = _hybrid_ablations(split.train, target, kind) if "ablations" in groups else {}
    told = partial(fit_told, split=kind)
    for name, fit in _ours(told, split.train, target, groups, ablations, kind != "random"):
        yield row(name, fit())


def ratings(split: Split, target: Metapath, groups: set[str]) -> Iterator[Row]:
    """RMSE of all pairs, of those whose user has no history, and of those whose item has none."""
    cold_users, cold_items = _cold(split, target)
    assert split.ratings is not None
    truth, pairs = split.ratings, (split.sources, split.targets)

    def row(name: str, predictions: np.ndarray) -> Row:
        user, item = (
            rmse(predictions[cold], truth[cold]) if cold.any() else np.nan
            for cold in (cold_users[split.sources], cold_items[split.targets])
        )
        return name, rmse(predictions, truth), user, item

    if "peers" in groups:
        yield row("myFM", peers.myfm_predictions(split.train, target, *pairs, other_sites=False))
        if _other_sites(split.train, target):
            predictions = peers.myfm_predictions(split.train, target, *pairs, other_sites=True)
            yield row("myFM with other sites", predictions)
    for name, fit in _ours(mfhlt.fit, split.train, target, groups, MFHLT_ABLATIONS):
        model = fit()
        yield row(
            name, model.scorer.predict(Queries.everyone(model.training), *pairs)["prediction"]
        )


def _hybrid_ablations(network: Network, target: Metapath, split: str) -> dict[str, dict]:
    search = Search(Training(network, target), splits=(split,))
    usual = {component.kind for component in propose(search, paper=False)}
    return {
        "the paper's four kinds only": {"kinds": [kind.kind for kind in PAPER]},
        "without iALS, SVD and EASE": {"kinds": sorted(usual - {"ials", "svd", "ease"})},
        "without random walks": {"kinds": sorted(usual - {"walk"})},
    }


MFHLT_ABLATIONS: dict[str, dict] = {
    "without neighbourhood residuals": {"config": {"residuals": {"min_z": 1e9}}},
    "the paper's model and settings": {"preset": "paper"},
    "the paper's model, validated": {"preset": "tuned"},
    "without any feature or history": {"features": []},
    "topics fitted apart": {"joint": False},
}


def _ours(
    fit: Callable[..., Model],
    network: Network,
    target: Metapath,
    groups: set[str],
    ablations: dict[str, dict],
    ordered: bool = False,
) -> Iterator[tuple[str, Callable[[], Model]]]:
    if "hinrec" in groups:
        yield "hinrec", partial(fit, network, target)
    if "ablations" not in groups:
        return
    if sites := _other_sites(network, target):
        edges = {relation: e for relation, e in network.edges.items() if relation not in sites}
        yield "without other sites", partial(fit, replace(network, edges=edges), target)
    relation = target.hops[0].relation
    if network.edges[relation].time is not None and not ordered:
        timeless = {
            each: replace(edges, time=None, repeats=None) for each, edges in network.edges.items()
        }
        yield "without times", partial(fit, replace(network, edges=timeless), target)
    alone = replace(network, edges={relation: network.edges[relation]})
    yield "target relation alone", partial(fit, alone, target)
    for name, settings in ablations.items():
        yield name, partial(fit, network, target, **settings)


def _other_sites(network: Network, target: Metapath) -> set:
    rated = {relation for relation, edges in network.edges.items() if edges.rating is not None}
    return rated - {target.hops[0].relation}


def _cold(split: Split, target: Metapath) -> tuple[np.ndarray, np.ndarray]:
    history = split.train[target.hops[0]].matrix
    return history.sum(axis=1) == 0, history.sum(axis=0) == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crawl", type=Path)
    parser.add_argument("target")
    parser.add_argument("task", choices=["lists", "ratings"])
    parser.add_argument("--split", choices=SPLITTERS, default="random")
    parser.add_argument("--salt", default="", help="gives another random split")
    parser.add_argument("--keep", type=float, default=1.0, help="share of training pairs to keep")
    parser.add_argument(
        "--run", nargs="+", choices=["peers", "hinrec", "ablations"], default=["peers", "hinrec"]
    )
    args = parser.parse_args()
    if args.split == "random":
        split, target = hashed_split(args.crawl, args.target, args.salt, args.keep)
    else:
        split, target = ordered_split(args.crawl, args.target, args.split)
    rows = partial(lists, kind=args.split) if args.task == "lists" else ratings
    print("   all  cold users  cold items  model")
    for name, *figures in rows(split, target, {*args.run}):
        print("{:6.4f} {:11.4f} {:11.4f} ".format(*figures), name, flush=True)


if __name__ == "__main__":
    main()

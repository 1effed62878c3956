"""Both papers' experiments, each as one call."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from hinrec.api import pairs
from hinrec.api.graph import connect
from hinrec.api.models import with_features
from hinrec.api.pairs import Pairs
from hinrec.evaluation.comparison import Comparison
from hinrec.evaluation.config import Splitting
from hinrec.evaluation.experiment import Experiment
from hinrec.evaluation.own import Models, entrants
from hinrec.evaluation.protocol import Protocol
from hinrec.graph.metapath import Metapath, parse

THRESHOLDS = (0.1, 0.2)
FINISHED = ".finished"
"""The folder within `out` that lets an interrupted comparison resume."""


def compare_hybrid(
    graph: Any,
    target: str | Metapath,
    *,
    out: str | PathLike[str] | None = None,
    models: Models = (),
    split: str | None = None,
    folds: int | None = None,
    train: float | None = None,
    repeats: int | None = None,
    test: Pairs | None = None,
    paths: Iterable[str | Metapath] = (),
    thresholds: Iterable[float] = THRESHOLDS,
    n: int = 10,
    seed: int = 0,
) -> Comparison:
    """Compare every single component, the WHyLDR paper's hybrids, the default and your `models`.

    out: a folder for the CSV files and the report. With it, an interrupted comparison resumes.
    split: `folds` (the default), `random`, `per-user`, `last` or `time`.
    folds: how many. Default: 4.
    train: the share to train on, for `random` (implied), `per-user` or `time`. Default: 0.8.
    repeats: how often to run the split. Default: 5 for `random` and `per-user`, else once.
    test: your own held-out pairs, in place of a split: a file or frame of source and target.
    paths: metapaths or Cypher queries to make components from. Default: from the schema.
    thresholds: a hybrid is pruned at each of these relative gains.
    n: the length of the lists.
    """
    from hinrec.evaluation import hybrid

    own = entrants(models)
    with connect(graph) as opened:
        network, (path, *along) = opened.resolve([target, *_several(paths)])
        held = (
            None
            if test is None
            else pairs.read(test, "test", _ends(network, path)).assign(rating=float("nan"))
        )
        usual = Protocol("folds", repeats=repeats, seed=seed, spare=True)
        protocol = usual.changed(
            Splitting.of(
                {"split": split, "train": train, "folds": folds, "repeats": repeats, "seed": seed}
            ),
            held,
        )
        experiment = Experiment(network, path, protocol, _finished(out))
        comparison = hybrid.compare(experiment, own, tuple(along), _several(thresholds), n)
    return comparison if out is None else comparison.write(out)


def compare_mfhlt(
    graph: Any,
    target: str | Metapath,
    *,
    out: str | PathLike[str] | None = None,
    models: Models = (),
    studies: Iterable[str] = ("main",),
    split: str | None = None,
    folds: int | None = None,
    train: float | Iterable[float] = (),
    repeats: int | None = None,
    test: Pairs | None = None,
    baselines: Iterable[str] | None = None,
    features: Iterable[str | Metapath] | None = None,
    sites: Iterable[str | Metapath] | None = None,
    preset: str = "tuned",
    tags: Pairs | None = None,
    seed: int = 0,
) -> Comparison:
    """Compare MFHLT, its paper's baselines and your `models` at predicting ratings.

    studies: any of main, activity, sites, features, topics, gamma, convergence, interpretation
        and reasons, or `all` that the graph allows.
    split: `random` by default. With `out`, `folds` and `repeats`, as in `compare_hybrid`.
    train: the shares to train on, 0.9 and 0.8 by default. Studies other than `main` use the first.
    test: a file or frame of source, target and rating, in place of a split.
    baselines: which to run. Default: all.
    features, sites: what the models may learn from, as in `fit_mfhlt`.
    preset: the model that the studies take apart, `tuned` or `paper`.
    tags: for `reasons`, a file or frame of source, target and tag. No model ever sees it.
        Default: the tags and review words that the graph credits to each user.
    """
    from hinrec.evaluation import mfhlt
    from hinrec.evaluation.mfhlt.reasons import credited_tags
    from hinrec.evaluation.mfhlt.runs import Bench, Variant
    from hinrec.mfhlt.baselines import NAMES

    own = entrants(models)
    with connect(graph) as opened:
        network, path, named = with_features(opened, target, features)
        others = tuple(parse(site, network.schema) for site in _several(sites or ()))
        base = Variant(preset, named, None if sites is None else others)
        held = None if test is None else pairs.read(test, "test", _ends(network, path), ["rating"])
        usual = Protocol("random", (0.9, 0.8), repeats=repeats, seed=seed)
        protocol = usual.changed(
            Splitting.of(
                {"split": split, "train": train, "folds": folds, "repeats": repeats, "seed": seed}
            ),
            held,
        )
        experiment = Experiment(network, path, protocol, _finished(out))
        given = (
            credited_tags(network, path)
            if tags is None
            else pairs.read(tags, "tags", _ends(network, path), ["tag"])
        )
        rivals = NAMES if baselines is None else _several(baselines)
        comparison = mfhlt.compare(Bench(experiment, base, rivals, own, given), _several(studies))
    return comparison if out is None else comparison.write(out)


def _ends(network: Any, path: Metapath) -> list:
    return [network.nodes[path.start], network.nodes[path.end]]


def _several(values: Any) -> tuple:
    """One value or many, each once."""
    many = isinstance(values, Iterable) and not isinstance(values, str)
    return tuple(dict.fromkeys(values if many else [values]))


def _finished(out: str | PathLike[str] | None) -> Path | None:
    return None if out is None else Path(out, FINISHED)

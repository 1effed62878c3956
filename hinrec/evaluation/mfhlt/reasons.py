"""Is the top reason for a rating among the tags that its user gave? (Table 12)"""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from hinrec.evaluation.experiment import Job
from hinrec.evaluation.mfhlt.runs import Setup, Variant
from hinrec.evaluation.protocol import Holdout
from hinrec.evaluation.report import plots, tables
from hinrec.evaluation.report.tables import Section
from hinrec.evaluation.summary import averaged
from hinrec.evaluation.tasks import RatingTest
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.mfhlt import Feature, find_features

_RIGHT = "right %"


def authored_tags(network: Network, target: Metapath) -> pd.DataFrame | None:
    """The tags and review words that the sources wrote about the targets, if the graph has any."""
    found = []
    for hop in network.schema.hops(target.end):
        edges = network[hop]
        if edges.provenance and edges.provenance.label == target.start:
            entries, authors = edges.provenance.shares.nonzero()
            columns = {
                "source": network.nodes[target.start].ids[authors],
                "target": network.nodes[target.end].ids[edges.sources[entries]],
                "tag": network.nodes[hop.end].names[edges.targets[entries]],
            }
            found.append(pd.DataFrame(columns))
    return pd.concat(found) if found else None


def reasons(setup: Setup) -> Iterator[Section]:
    """Each job names a word for every held-out pair. No job sees the tags."""
    variants = [replace(setup.base, method="default"), setup.base]
    jobs = [Job(_reasons, fold, (variant,)) for fold in setup.engine.folds for variant in variants]
    jobs += [Job(_baseline_words, fold, (setup.base,)) for fold in setup.engine.folds]
    results, tags = setup.engine.experiment.run(jobs, "Finding reasons"), _by_pair(setup)
    words = pd.concat(results[job].assign(run=job.fold.number).merge(tags) for job in jobs)
    words[_RIGHT] = [
        100.0 * contains_word(*each) for each in zip(words["word"], words["tag"], strict=True)
    ]
    groups = pd.concat(
        [words.assign(users="all users"), words.query("sparse").assign(users="sparsest fifth")]
    )
    keys = ["users", "model", "role"]
    runs = groups.groupby([*keys, "run"], sort=False)[_RIGHT].mean().reset_index()
    table = averaged(runs, keys, [_RIGHT])
    table["pairs"] = groups.groupby(keys, sort=False).size().to_numpy()
    yield Section(
        "reasons",
        "Reasons against the users' own tags",
        "The paper's Table 12. For each held-out rating that came with tags, MFHLT names the "
        "item's own word from the strongest feature topic or, as in the paper, that topic's top "
        "word. Each baseline names the item's main word of one feature. A word is right if it "
        "stands in one of those tags, and naming none counts as wrong.",
        table,
        plots.dots(dict(tables.parts(table, ["users"])), _RIGHT, bars=True) if len(table) else None,
        _finding(table[table["users"] == "all users"]),
        by=("users",),
        best={_RIGHT: "max"},
    )


def contains_word(word: object, tags: str) -> bool:
    """Whether the tags hold the word: in any letter case, and whole where the script has spaces."""
    if not isinstance(word, str) or not word.strip():
        return False
    whole = rf"(?<![a-z0-9]){re.escape(word.strip().casefold())}(?![a-z0-9])"
    return bool(re.search(whole, tags.casefold()))


def _finding(table: pd.DataFrame) -> str:
    if table.empty:
        return "No held-out rating has tags. Hold out more, or check the ids of the tags."
    ours, best = (
        rows.loc[rows[_RIGHT].idxmax()]
        for rows in (table[table["role"] == role] for role in ("default", "baseline"))
    )
    return (
        f"Of {ours['pairs']:,} tagged ratings, {ours['model']} is right for {ours[_RIGHT]:.1f}%, "
        f"and the best baseline, {best['model']}, for {best[_RIGHT]:.1f}%."
    )


def _by_pair(setup: Setup) -> pd.DataFrame:
    assert setup.tags is not None
    experiment, tags = setup.engine.experiment, setup.tags.dropna()
    network, target = experiment.network, experiment.target
    placed = tags.assign(
        source=network.nodes[target.start].find(tags["source"]),
        target=network.nodes[target.end].find(tags["target"]),
    )
    return placed.groupby(["source", "target"], as_index=False)["tag"].agg("\n".join)


def _word_frame(test: RatingTest, model: str, role: str, chosen: np.ndarray) -> pd.DataFrame:
    pairs = {"source": test.sources, "target": test.targets, "sparse": test.pairs["sparse"]}
    return pd.DataFrame(
        {"model": model, "role": role, **pairs, "word": pd.array(chosen, dtype="str")}
    )


def _reasons(holdout: Holdout, variant: Variant) -> pd.DataFrame:
    test = holdout.shared(RatingTest.of)
    model = variant.fit(test.holdout)
    pairs = zip(model.sources.ids[test.sources], model.targets.ids[test.targets], strict=True)
    found = model.reasons(pairs)
    return pd.concat(
        [
            _word_frame(test, variant.name, variant.role, found["word"].to_numpy()),
            _word_frame(test, f"{variant.name}, top word", "paper", found["top_word"].to_numpy()),
        ]
    )


def _baseline_words(holdout: Holdout, variant: Variant) -> pd.DataFrame:
    test = holdout.shared(RatingTest.of)
    train = test.holdout.split.train
    features = find_features(train, holdout.target, features=variant.features, sites=variant.sites)
    return pd.concat(
        _word_frame(test, each.name, "baseline", _main_words(train, each)[test.targets])
        for each in features
        if each.label == holdout.target.end
    )


def _main_words(network: Network, feature: Feature) -> np.ndarray:
    """Each node's heaviest word and, of several, the one that most nodes have."""
    nodes = np.arange(len(network.nodes[feature.label]))
    counts = feature.counts(network, nodes).tocoo()
    entries = pd.DataFrame({"word": feature.words(network)[counts.col]}, index=counts.row)
    order = np.lexsort((-np.bincount(counts.col)[counts.col], -counts.data))
    return entries["word"].iloc[order].groupby(level=0).first().reindex(nodes).to_numpy()

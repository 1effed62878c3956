"""Is the top reason for a rating among the tags that its user gave? (Table 12)"""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from hinrec.evaluation import plots, tables
from hinrec.evaluation.experiment import Job
from hinrec.evaluation.mfhlt.runs import Bench, Exam, Variant
from hinrec.evaluation.protocol import Holdout
from hinrec.evaluation.tables import Section
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.mfhlt import Feature, find_features

_RIGHT = "right %"


def credited_tags(network: Network, target: Metapath) -> pd.DataFrame | None:
    """The tags and review words that the graph credits to a source for a target, if any."""
    found = []
    for hop in network.schema.hops(target.end):
        edges = network[hop]
        if edges.provenance and edges.provenance.label == target.start:
            entries, givers = edges.provenance.shares.nonzero()
            columns = {
                "source": network.nodes[target.start].ids[givers],
                "target": network.nodes[target.end].ids[edges.sources[entries]],
                "tag": network.nodes[hop.end].names[edges.targets[entries]],
            }
            found.append(pd.DataFrame(columns))
    return pd.concat(found) if found else None


def reasons(bench: Bench) -> Iterator[Section]:
    """The tags stay here: a fold's jobs say a word for each held-out pair, and never see them."""
    variants = [replace(bench.base, method="default"), bench.base]
    jobs = [Job(_reasons, fold, (variant,)) for fold in bench.folds for variant in variants]
    jobs += [Job(_guesses, fold, (bench.base,)) for fold in bench.folds]
    results, tags = bench.experiment.run(jobs, "Finding reasons"), _by_pair(bench)
    said = pd.concat(results[job].assign(run=job.fold.number).merge(tags) for job in jobs)
    said[_RIGHT] = [100.0 * among(*each) for each in zip(said["word"], said["tag"], strict=True)]
    groups = pd.concat(
        [said.assign(users="all users"), said.query("sparse").assign(users="sparsest fifth")]
    )
    keys = ["users", "model", "role"]
    runs = groups.groupby([*keys, "run"], sort=False)[_RIGHT].mean().reset_index()
    table = tables.averaged(runs, keys, [_RIGHT])
    table["pairs"] = groups.groupby(keys, sort=False).size().to_numpy()
    yield Section(
        "reasons",
        "Reasons against the users' own tags",
        "The paper's Table 12. For each held-out rating that came with tags, MFHLT says the item's "
        "own word from the strongest feature topic or, as in the paper, that topic's top word. "
        "Each guess says the item's main word of one feature. A word is right if it stands in one "
        "of those tags, and saying nothing counts as wrong.",
        table,
        plots.dots(dict(tables.parts(table, ["users"])), _RIGHT, bars=True) if len(table) else "",
        _finding(table[table["users"] == "all users"]),
        by=("users",),
        best={_RIGHT: "max"},
    )


def among(word: object, tags: str) -> bool:
    """In any letter case, and as a whole word where the script has spaces."""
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
        f"and the best guess, {best['model']}, for {best[_RIGHT]:.1f}%."
    )


def _by_pair(bench: Bench) -> pd.DataFrame:
    assert bench.tags is not None
    network, target, tags = bench.experiment.network, bench.experiment.target, bench.tags.dropna()
    placed = tags.assign(
        source=network.nodes[target.start].find(tags["source"]),
        target=network.nodes[target.end].find(tags["target"]),
    )
    return placed.groupby(["source", "target"], as_index=False)["tag"].agg("\n".join)


def _said(exam: Exam, model: str, role: str, words: np.ndarray) -> pd.DataFrame:
    pairs = {"source": exam.sources, "target": exam.targets, "sparse": exam.truth["sparse"]}
    return pd.DataFrame(
        {"model": model, "role": role, **pairs, "word": pd.array(words, dtype="str")}
    )


def _reasons(holdout: Holdout, variant: Variant) -> pd.DataFrame:
    exam = holdout.once(Exam.of)
    model = variant.fit(exam.train, holdout.target, holdout.seed)
    pairs = zip(model.sources.ids[exam.sources], model.targets.ids[exam.targets], strict=True)
    found = model.reasons(pairs)
    return pd.concat(
        [
            _said(exam, variant.name, variant.role, found["word"].to_numpy()),
            _said(exam, f"{variant.name}, top word", "paper", found["top_word"].to_numpy()),
        ]
    )


def _guesses(holdout: Holdout, variant: Variant) -> pd.DataFrame:
    exam = holdout.once(Exam.of)
    features = find_features(
        exam.train, holdout.target, features=variant.features, sites=variant.sites
    )
    return pd.concat(
        _said(exam, each.name, "baseline", _main_words(exam.train, each)[exam.targets])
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

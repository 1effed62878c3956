"""Comparing lists: against baselines, and in the WHyLDR paper's experiment (sections 3.1 and 4)."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from hinrec.baselines import BASELINES
from hinrec.evaluation import metapaths, studies
from hinrec.evaluation.config import ListComparison
from hinrec.evaluation.engine import Engine, Entrant, check_names
from hinrec.evaluation.experiment import Experiment, Job
from hinrec.evaluation.hybrid import entrants, paper, sections
from hinrec.evaluation.hybrid.entrants import Default
from hinrec.evaluation.report.comparison import Comparison
from hinrec.evaluation.report.tables import Section
from hinrec.evaluation.tasks import Ranking
from hinrec.graph.metapath import Metapath, parse

STUDIES = ("main", "paper", "relations", "metapaths")
PAPER = (
    "Vahedian and Burke (2014). "
    "Predicting component utilities for linear-weighted hybrid recommendation."
)
ABLATED_METAPATHS = 6
"""How many the study `metapaths` takes if none is named. Each costs a fit in every run."""
MAX_HOPS = 3
"""The fewest hops with which a metapath can go from a user's items to similar ones."""


def compare(
    experiment: Experiment,
    config: ListComparison,
    yours: Sequence[Entrant],
    paths: tuple[Metapath, ...],
    settings: Mapping[str, Any],
) -> Comparison:
    task = Ranking(config.n, config.min_rating, config.negatives)
    engine, split = Engine(experiment, task), experiment.protocol.split
    objective = "any" if config.min_rating is None else "liked"
    default = Default(paths, split if split in ("time", "last") else "random", objective)
    has_graph = bool(studies.side_relations(engine))
    baselines = entrants.baselines(config.baselines, task, config.trials, has_graph)
    check_names(each.name for each in (*yours, default, *baselines))
    lacks = {} if has_graph else {"relations": "a second relation"}
    if len(paths or metapaths.between_ends(experiment.network, experiment.target, MAX_HOPS)) < 2:
        lacks["metapaths"] = "two or more metapaths between the target's ends"
    chosen, left_out = studies.chosen(config.studies, STUDIES, lacks)
    made = []
    if "main" in chosen or "paper" in chosen:
        jobs = engine.jobs([*yours, default, *(baselines if "main" in chosen else ())])
        if "paper" in chosen:
            jobs += [Job(paper.answers, f, (task, paths, config.thresholds)) for f in engine.folds]
        results = engine.results(jobs, "Comparing")
        check_names(each.model for each in results if each.fold == engine.folds[0])
        counts = Counter(each.model for each in results)  # a threshold may keep nothing in a fold
        results = [each for each in results if counts[each.model] == len(engine.folds)]
        made += sections.of(task, results, config)
    if "relations" in chosen:
        made.append(studies.relations(engine, default))
    if "metapaths" in chosen:
        made.append(_metapaths(engine, default))
    tuned = "main" in chosen and any(BASELINES[each.name].space for each in baselines)
    notes = {
        "Paper": PAPER if "paper" in chosen else "",
        "Ranked among": sections.candidates(task, split),
        "The default's options": f"--split {default.split} --objective {objective}",
        "Tuning budget": f"{config.trials} trials per baseline and run" if tuned else "",
        "Your models": ", ".join(entrant.name for entrant in yours),
        "Left out": left_out,
    }
    stated = {**settings, "baselines": [each.name for each in baselines]}
    return Comparison.of(experiment, "hybrid", "Hybrid comparison", made, notes, stated)


def _metapaths(engine: Engine, default: Default) -> Section:
    """Build the default on the user's metapaths, or else the best ones, and leave out each."""
    experiment, paths = engine.experiment, default.paths
    schema = experiment.network.schema
    if not paths:
        train = experiment.holdout(engine.folds[0]).split.train
        ranked = metapaths.by_accuracy(train, experiment.target, MAX_HOPS).query("hops > 0")
        paths = tuple(parse(text, schema) for text in ranked["path"][:ABLATED_METAPATHS])
    variants = {
        path.name(schema): replace(default, paths=tuple(each for each in paths if each != path))
        for path in paths
    }
    text = (
        "The default is built on these metapaths, beside its components that read the target "
        "alone, and then again without each."
    )
    full = replace(default, paths=paths)
    return studies.ablation(engine, "metapaths", "Which metapaths matter", text, full, variants)

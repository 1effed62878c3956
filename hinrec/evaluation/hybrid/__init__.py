"""Comparing lists: against baselines, and in the WHyLDR paper's experiment (sections 3.1 and 4)."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from hinrec.evaluation import studies
from hinrec.evaluation.config import ListComparison
from hinrec.evaluation.engine import Engine, Entrant, check_names
from hinrec.evaluation.experiment import Experiment, Job
from hinrec.evaluation.hybrid import runs, sections
from hinrec.evaluation.report.comparison import Comparison
from hinrec.evaluation.tasks import Ranking
from hinrec.graph.metapath import Metapath
from hinrec.hybrid.folds import SPLITS

STUDIES = ("main", "paper", "relations")
PAPER = (
    "Vahedian and Burke (2014). "
    "Predicting component utilities for linear-weighted hybrid recommendation."
)


def compare(
    experiment: Experiment,
    config: ListComparison,
    yours: Sequence[Entrant],
    paths: tuple[Metapath, ...],
    settings: Mapping[str, Any],
) -> Comparison:
    task = Ranking(config.n, config.min_rating, config.negatives)
    engine = Engine(experiment, task)
    split = experiment.protocol.split if experiment.protocol.split in SPLITS else "random"
    default = runs.Default(paths, split)
    lacks = {} if studies.side_relations(engine) else {"relations": "a second relation"}
    chosen, left_out = studies.chosen(config.studies, STUDIES, lacks)
    made = []
    if "main" in chosen or "paper" in chosen:
        jobs = engine.jobs([*yours, default])
        if "paper" in chosen:
            jobs += [
                Job(runs.paper, each, (task, paths, config.thresholds)) for each in engine.folds
            ]
        results = engine.results(jobs, "Comparing")
        check_names(each.model for each in results if each.fold == engine.folds[0])
        counts = Counter(each.model for each in results)  # a threshold may keep nothing in a fold
        results = [each for each in results if counts[each.model] == len(engine.folds)]
        made += sections.of(task, results, config.thresholds)
    if "relations" in chosen:
        made.append(studies.relations(engine, default))
    notes = {
        "Paper": PAPER if "paper" in chosen else "",
        "Ranked among": sections.candidates(task, experiment.protocol.split),
        "The default learns by": f"--split {split}",
        "Your models": ", ".join(entrant.name for entrant in yours),
        "Left out": left_out,
    }
    return Comparison.of(experiment, "hybrid", "Hybrid comparison", made, notes, settings)

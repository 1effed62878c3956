"""The experiment of the WHyLDR paper (sections 3.1 and 4)."""

from collections.abc import Sequence

from hinrec.errors import RequestError
from hinrec.evaluation.comparison import Comparison
from hinrec.evaluation.experiment import Experiment, Job
from hinrec.evaluation.hybrid import runs, sections
from hinrec.evaluation.own import Entrant
from hinrec.graph.metapath import Metapath
from hinrec.hybrid.folds import SPLITS

MAX_LENGTH = 100
PAPER = (
    "Vahedian and Burke (2014). "
    "Predicting component utilities for linear-weighted hybrid recommendation."
)


def compare(
    experiment: Experiment,
    entrants: Sequence[Entrant],
    paths: tuple[Metapath, ...],
    thresholds: tuple[float, ...],
    n: int,
) -> Comparison:
    if not 1 <= n <= MAX_LENGTH:
        raise RequestError(f"Lists to compare hold 1 to {MAX_LENGTH} entries, not {n}.")
    if not all(0 <= threshold <= 1 for threshold in thresholds):
        raise RequestError("A threshold is a share of H(A) from 0 to 1, like 0.1.")
    plan = experiment.protocol.plan()
    own = [Job(runs.own, fold, (each, n), foreign=True) for fold in plan for each in entrants]
    split = experiment.protocol.split if experiment.protocol.split in SPLITS else "random"
    default = [Job(runs.default, fold, (paths, split, n)) for fold in plan]
    paper = [Job(runs.paper, fold, (paths, thresholds, n)) for fold in plan]
    results = experiment.run([*own, *default, *paper], "Comparing")
    outcomes = [(job.fold, outcome) for job in (*default, *paper, *own) for outcome in results[job]]
    schema = experiment.network.schema
    settings = {
        "Paper": PAPER,
        "The default learns by": f"--split {split}",
        "List length": str(n),
        "Thresholds": ", ".join(f"{threshold:g}" for threshold in thresholds),
        "Metapaths": ", ".join(path.name(schema) for path in paths) or "from the schema",
        "Your models": ", ".join(entrant.name for entrant in entrants),
    }
    made = sections.of(outcomes, thresholds, n)
    return Comparison.of(experiment, "hybrid", "Hybrid comparison", made, settings)

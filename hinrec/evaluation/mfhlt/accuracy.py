"""Every model's error: overall (Table 7), by user activity (Fig. 3) and by item popularity."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from hinrec.evaluation import studies
from hinrec.evaluation.engine import Result
from hinrec.evaluation.mfhlt.runs import Setup
from hinrec.evaluation.report.tables import Section


def main(setup: Setup) -> Iterator[Section]:
    engine = setup.engine
    groups: dict[tuple[str, ...], list[Result]] = defaultdict(list)
    jobs = engine.jobs(setup.models, engine.experiment.protocol.plan())
    for each in engine.results(jobs, "Comparing"):
        sparse = replace(each, pairs=each.pairs.query("sparse"))
        groups[each.fold.setting, "all users"].append(each)
        groups[each.fold.setting, "sparsest fifth"].append(sparse)
    yield from studies.main(
        engine.task,
        groups,
        ("setting", "users"),
        "Rating prediction",
        "The paper's Table 7: the mean of the runs ± their standard deviation. Lower is better. "
        "MFHLT is hinrec's default; MFHLT tuned is the paper's model under the same validation as "
        "the baselines; MFHLT paper has the paper's own settings. The sparsest fifth are the "
        "tested users with the fewest training ratings.",
    )


def activity(setup: Setup) -> Iterator[Section]:
    yield _breakdown(setup, "activity")


def popularity(setup: Setup) -> Iterator[Section]:
    yield _breakdown(setup, "popularity")


def _breakdown(setup: Setup, column: str) -> Section:
    results = setup.engine.results(setup.engine.jobs(setup.models), "Comparing")
    return studies.breakdown(setup.engine.task, results, column)

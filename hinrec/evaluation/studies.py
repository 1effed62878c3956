"""The studies that both comparisons share: the main table, its breakdowns, and ablations."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from hinrec import progress
from hinrec.errors import RequestError, check_choice
from hinrec.evaluation import significance
from hinrec.evaluation.engine import Engine, Entrant, Result, Task
from hinrec.evaluation.protocol import Holdout
from hinrec.evaluation.report import plots, tables
from hinrec.evaluation.report.tables import Section
from hinrec.evaluation.summary import BASELINE_ROLES, Summary
from hinrec.graph.schema import Relation
from hinrec.model.base import Model

type Groups = Mapping[tuple[str, ...], Sequence[Result]]
"""Results by the values of the columns that part a table, such as the share of training."""

_BINS = {"0": 0, "1–2": 2, "3–5": 5, "6–10": 10, "11–20": 20, "21–50": 50, "51–100": 100}
_FULL_MODEL = "nothing"


def chosen(
    asked: Sequence[str], known: Iterable[str], lacks: Mapping[str, str]
) -> tuple[list[str], str]:
    """The studies to run, and a note on those that `all` leaves out for what the graph `lacks`."""
    known = list(known)
    for name in asked or [""]:
        check_choice("study", name, ["all", *known])
        if name in lacks:
            raise RequestError(f"The study {name!r} needs {lacks[name]}.")
    left_out = dict(lacks) if "all" in asked else {}
    for name, lack in left_out.items():
        progress.note(f"Leaving out the study {name!r}: it needs {lack}.")
    names = [name for name in known if (name in asked or "all" in asked) and name not in lacks]
    return names, "; ".join(f"{name} (needs {lack})" for name, lack in left_out.items())


def main(task: Task, groups: Groups, by: tuple[str, ...], title: str, text: str) -> list[Section]:
    """The main table, its significance tests, and each run's figures."""
    summaries = {key: Summary.of(task, results, every=True) for key, results in groups.items()}
    primary = task.headline[0]
    ranked = {key: _ranked(each) for key, each in summaries.items()}
    table = _stacked(ranked, by)
    marks = [summaries[key].marks().loc[rows["model"]] for key, rows in ranked.items()]
    figures = [name for name in table if f"{name} sd" in table]
    findings = (
        (f"{', '.join(key).capitalize()}: " if key else "")
        + (" " if key else "\n").join(each.verdicts())
        for key, each in summaries.items()
    )
    results = Section(
        "results",
        title,
        f"{text} The change and p compare {primary} with the best baseline's, by a paired t-test "
        "over sources with Holm's correction for the number of models.",
        table,
        plots.dots(dict(tables.parts(table, by)), primary, bars=task.best == "max"),
        "\n".join(findings),
        by=by,
        best={name: "min" if name == "popularity bias" else task.best for name in figures},
        minor=tuple(name for name in figures if name not in task.headline),
        marks=pd.concat(marks, ignore_index=True),
    )
    tests = Section(
        "significance",
        "Significance",
        "For each metric, the best model against the runner-up, and hinrec's default against the "
        "best baseline (with Holm's correction): the difference, and its 95% confidence interval.",
        _stacked({key: pd.DataFrame(_tests(each)) for key, each in summaries.items()}, by),
        by=by,
        folded=True,
    )
    runs = _stacked({key: each.runs for key, each in summaries.items()}, by)
    runs["fit seconds"] = [each.seconds["fit seconds"] for own in groups.values() for each in own]
    return [
        results,
        tests,
        Section("runs", "Each run", "The figures behind the means.", runs, by=by, folded=True),
    ]


def breakdown(task: Task, results: Sequence[Result], column: str) -> Section:
    """The headline metrics by the sources' `activity` or by the targets' `popularity`."""
    binned, label = defaultdict(list), f"training {task.unit}"
    for each in results:
        levels = np.searchsorted(list(_BINS.values()), each.pairs[column])
        for level, pairs in each.pairs.groupby(levels):
            binned[level].append(replace(each, pairs=pairs))
    names = [*_BINS, "over 100"]
    parts: dict[tuple[str, ...], pd.DataFrame] = {}
    for level, own in sorted(binned.items()):
        count = sum(len(each.pairs) for each in own if each.model == own[0].model)
        parts[names[level],] = Summary.of(task, own).table.assign(pairs=count)
    table = _stacked(parts, (label,))
    drawn = table[table["model"].isin(leaders(Summary.of(task, results)))]
    owner = "user" if column == "activity" else "item"
    return Section(
        column,
        f"By {owner} {column}",
        f"With {results[0].fold.setting}: the held-out pairs, grouped by their {owner}'s number of "
        f"{label}. The group 0 is the cold {owner}s. The plot shows only the two best baselines.",
        table,
        plots.lines(drawn, label, task.headline[:2], "model"),
        by=(label,),
        best=dict.fromkeys(task.headline, task.best),
        folded=True,
    )


def leaders(summary: Summary) -> list[str]:
    """Every model but the built-in baselines and components, and the two best of those."""
    primary = summary.task.headline[0]
    built_in = summary.ordered(primary, [role for role in BASELINE_ROLES if role != "yours"]).index
    return [*summary.ordered(primary).index.drop(built_in), *built_in[:2]]


def side_relations(engine: Engine) -> list[Relation]:
    """The relations that can be removed: all stored ones but the target's."""
    experiment = engine.experiment
    own = {hop.relation for hop in experiment.target.hops}
    edges = experiment.network.edges.items()
    return [
        relation for relation, each in edges if relation not in own and len(each) and not each.query
    ]


def relations(engine: Engine, model: Entrant) -> Section:
    """Fit `model` again without each relation, and without all but the target's."""
    sides = side_relations(engine)
    variants = {str(each): _WithoutRelations(model, (each,)) for each in sides}
    if len(sides) > 1:
        variants["all but the target"] = _WithoutRelations(model, tuple(sides))
    text = f"{model.name} is fitted again without each relation, and chooses everything anew."
    return ablation(engine, "relations", "Which relations matter", text, model, variants)


def ablation(
    engine: Engine, name: str, title: str, text: str, full: Entrant, variants: Mapping[str, Entrant]
) -> Section:
    """The change in the first headline metric from `full` to each variant, with its interval."""
    task, entrants = engine.task, {_FULL_MODEL: full, **variants}
    results = engine.results(engine.jobs(list(entrants.values())), title)
    labels = list(entrants) * len(engine.folds)
    named = (replace(each, model=label) for each, label in zip(results, labels, strict=True))
    summary, metric = Summary.of(task, named), task.headline[0]
    tests = summary.against(metric, _FULL_MODEL)
    tests = tests.sort_values("difference", ascending=task.best == "max", kind="stable")
    means = summary.table.set_index("model").loc[[_FULL_MODEL, *tests.index]]
    table = means[[metric, f"{metric} sd"]].join(tests).rename_axis("removed").reset_index()
    significant = tests[tests["p"] < significance.LEVEL]
    helps = summary.is_better(significant)
    findings = [
        f"{metric} is significantly {outcome} without: {'; '.join(names)}."
        for outcome, names in [
            ("worse", significant.index[~helps]),
            ("better", significant.index[helps]),
        ]
        if len(names)
    ]
    return Section(
        name,
        title,
        f"{text} The difference in {metric} from the full model has a 95% confidence interval over "
        "sources, and p has Holm's correction.",
        table,
        plots.intervals(table[1:], "removed", f"difference in {metric}"),
        "\n".join(findings) or f"No removal changes {metric} significantly.",
    )


@dataclass(frozen=True)
class _WithoutRelations(Entrant):
    """A model on a network whose `removed` relations have no edges."""

    model: Entrant
    removed: tuple[Relation, ...]

    @property
    def name(self) -> str:
        return self.model.name

    @property
    def role(self) -> str:
        return self.model.role

    def fit(self, holdout: Holdout) -> Model:
        network = holdout.split.train
        emptied = {
            r: network.edges[r].keep(np.zeros(len(network.edges[r]), bool)) for r in self.removed
        }
        return self.model.fit(
            holdout.trained_on(replace(network, edges={**network.edges, **emptied}))
        )


def _ranked(summary: Summary) -> pd.DataFrame:
    """The means, best first, with the change from the best baseline after the headline metrics."""
    primary = summary.task.headline[0]
    means, baseline = summary.ordered(primary), summary.best_baseline(primary)
    table = summary.table.set_index("model").loc[means.index]
    tests = summary.against(primary, baseline)
    table["change %"] = 100 * tests["difference"] / (means[baseline] or np.nan)
    table["p"] = tests["p"]
    headline = [column for name in summary.task.headline for column in (name, f"{name} sd")]
    first = ["role", *headline, "change %", "p"]
    return table[[*first, *table.columns.drop(first)]].reset_index()


def _tests(summary: Summary) -> Iterator[dict[str, object]]:
    for metric in summary.shares:
        winner, second, test = summary.against_runner_up(metric)
        yield {"metric": metric, "model": winner, "against": f"{second} (runner-up)", **test}
        baseline = summary.best_baseline(metric)
        for ours in summary.ordered(metric, ["default"]).index:
            test = summary.against(metric, baseline).loc[ours]
            yield {
                "metric": metric,
                "model": ours,
                "against": f"{baseline} (best baseline)",
                **test,
            }


def _stacked(parts: Mapping[tuple[str, ...], pd.DataFrame], by: Sequence[str]) -> pd.DataFrame:
    """One table, with each part's key in the first columns."""
    keyed = (rows.assign(**dict(zip(by, key, strict=True))) for key, rows in parts.items())
    table = pd.concat(keyed, ignore_index=True)
    return table[[*by, *table.columns.drop(list(by))]]

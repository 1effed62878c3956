"""The tables and plots of a comparison of lists."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from hinrec.evaluation import measures, studies
from hinrec.evaluation.config import ListComparison
from hinrec.evaluation.engine import Result
from hinrec.evaluation.hybrid.paper import LEARNED, pruned
from hinrec.evaluation.report import plots, tables
from hinrec.evaluation.report.tables import Section
from hinrec.evaluation.summary import Summary, averaged
from hinrec.evaluation.tasks import Ranking

MAX_CURVE_POINTS = 100

_WHO = ["model", "role"]


def of(task: Ranking, results: Sequence[Result], config: ListComparison) -> list[Section]:
    components = [each for each in results if each.role == "component"]
    main = studies.main(task, {(): results}, (), _title(task), _text(task, bool(components)))
    leaders = studies.leaders(Summary.of(task, results))
    made = [
        *main,
        studies.breakdown(task, results, "activity"),
        studies.breakdown(task, results, "popularity"),
        _curve(task, results, leaders),
    ]
    if tuned := [each for each in results if each.role == "baseline" and each.details]:
        made.append(_tuning(tuned, config.trials))
    if components:
        singles = _frame(components, lambda each: each.details)
        made += [*_thresholds(task, singles, main[0].table, config.thresholds), _gain(singles)]
    return [*made, _time(results, leaders)]


def candidates(task: Ranking, split: str) -> str:
    """What each list is chosen among."""
    pool = "cold targets" if split == "cold-items" else "unseen targets"
    return (
        f"the held-out and {task.negatives:,} sampled {pool}" if task.negatives else f"all {pool}"
    )


def _title(task: Ranking) -> str:
    return f"Accuracy among {task.negatives:,} sampled negatives" if task.negatives else "Accuracy"


def _text(task: Ranking, paper: bool) -> str:
    rated = "" if task.min_rating is None else f" rated {task.min_rating:g} or more"
    hybrids = (
        " The paper's HM-1 has weights from a particle swarm, HM-IGW from information gain, and "
        "HM-T drops components of low gain. Their single components count as baselines."
    )
    return (
        f"Over every source with a held-out pair{rated}: the mean of the runs ± their standard "
        f"deviation.{hybrids * paper} Coverage, novelty, diversity and popularity bias are those "
        f"of the top {task.cutoffs[0]}."
    )


def _frame(results: Iterable[Result], row: Callable[[Result], Mapping[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame({"model": each.model, "role": each.role, **row(each)} for each in results)


def _curve(task: Ranking, results: Sequence[Result], leaders: list[str]) -> Section:
    lengths = range(1, min(max(task.cutoffs), MAX_CURVE_POINTS) + 1)
    names = ["precision", "recall"]

    def points(result: Result) -> dict[str, Any]:
        means = measures.list_accuracy(
            result.pairs, [(m, k) for m in names for k in lengths]
        ).mean()
        return {"length": lengths, **{name: means[name].tolist() for name in names}}

    runs = _frame(results, points).explode(["length", *names]).infer_objects()
    table = averaged(runs, [*_WHO, "length"], names)
    return Section(
        "curve",
        "Precision and recall",
        "A point for each list length from 1 (left) up, as in the WHyLDR paper's Fig. 3. The plot "
        "shows only the two best baselines.",
        table,
        plots.lines(table[table["model"].isin(leaders)], "recall", ["precision"], "model"),
        by=("model",),
        folded=True,
    )


def _tuning(results: Sequence[Result], trials: int) -> Section:
    def row(result: Result) -> dict[str, Any]:
        settings = (f"{name} {value:.4g}" for name, value in result.details.items())
        return {"run": result.fold.number, "settings": ", ".join(settings).replace("_", " ")}

    return Section(
        "tuning",
        "What tuning chose",
        f"In each run, every baseline tries {trials} settings: its default, then those that "
        "Optuna's TPE sampler suggests. The best on validation is fitted on all training pairs.",
        _frame(results, row).sort_values("model", kind="stable", ignore_index=True),
        folded=True,
    )


def _thresholds(
    task: Ranking, singles: pd.DataFrame, results: pd.DataFrame, thresholds: Sequence[float]
) -> Iterator[Section]:
    f1 = results.set_index("model")[task.label("f1", task.cutoffs[0])]
    rows = []
    for threshold in thresholds:
        shares = (singles["relative gain"] < threshold).groupby(singles["model"], sort=False).mean()
        dropped = [f"{name}{' (in some runs)' * (s < 1)}" for name, s in shares.items() if s]
        own = f1.get(pruned(threshold), np.nan)
        change = 100 * (own / (f1[LEARNED] or np.nan) - 1)
        kept = f"{(shares == 0).sum()} of {len(shares)}"
        rows.append((pruned(threshold), kept, own, change, "\n".join(dropped) or "none"))
    if rows:
        yield Section(
            "thresholds",
            "What each threshold drops",
            "The paper's Table 2. A component is dropped when its relative gain, the information "
            f"gain over H(A), is below the threshold. The change is that of F1 from {LEARNED}.",
            pd.DataFrame(rows, columns=["model", "components", f1.name, "change %", "dropped"]),
        )


def _gain(singles: pd.DataFrame) -> Section:
    gain, weight = "gain bits", f"{LEARNED} weight"
    table = averaged(singles, ["model", "kind"], singles.select_dtypes("float").columns)
    table = table.sort_values(gain, ascending=False, kind="stable", ignore_index=True)
    table = table.rename(columns={"model": "component"})
    table.insert(0, "point", range(1, len(table) + 1))
    return Section(
        "gain",
        "Gain against learned weight",
        "Does a component's information gain predict the weight that the swarm gives it? HM-IGW "
        "assumes so. Points are numbered as in the table.",
        table,
        plots.scatter(table, gain, weight, "kind"),
        _correlation(table[gain], table[weight]),
    )


def _correlation(gains: pd.Series, weights: pd.Series) -> str:
    if len(gains) < 3 or gains.nunique() < 2 or weights.nunique() < 2:
        return "These components are too few or too alike for a correlation."
    linear, ranked = stats.pearsonr(gains, weights), stats.spearmanr(gains, weights)
    return (
        f"Over {len(gains)} components, the correlation of gain and weight is "
        f"{linear.statistic:.2f} (Pearson, {tables.p_value(linear.pvalue)}), and by rank "
        f"{ranked.statistic:.2f} (Spearman, {tables.p_value(ranked.pvalue)})."
    )


def _time(results: Sequence[Result], leaders: list[str]) -> Section:
    runs = _frame(results, lambda each: {**each.seconds, "seconds": sum(each.seconds.values())})
    table = averaged(runs, _WHO, runs.columns[len(_WHO) :])
    table = table.sort_values("seconds", ascending=False, ignore_index=True)
    drawn = (table["role"] != "component") | table["model"].isin(leaders)
    return Section(
        "time",
        "Time",
        "Seconds for one run: tuning and fitting, then a list for every tested source. The paper's "
        "variants share their components, so each is charged its part of the work that it needs.",
        table,
        plots.dots({"": table[drawn]}, "seconds", bars=True),
        folded=True,
    )

"""The hybrid comparison's tables and plots, from what each fold gave."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from hinrec.evaluation import plots, tables
from hinrec.evaluation.hybrid.runs import LEARNED, Outcome, pruned
from hinrec.evaluation.own import check_names
from hinrec.evaluation.protocol import Fold
from hinrec.evaluation.tables import Section

type Outcomes = Sequence[tuple[Fold, Outcome]]

_WHO = ["model", "role"]


def of(outcomes: Outcomes, thresholds: Sequence[float], n: int) -> list[Section]:
    runs = _frame(outcomes, lambda outcome: outcome["judgement"]["means"])
    check_names(runs)
    folds = runs.groupby("model")["run"].nunique()
    outcomes = [each for each in outcomes if folds[each[1]["model"]] == folds.max()]
    results = _results(outcomes, n)
    singles = _frame(outcomes, lambda outcome: outcome.get("component", {})).dropna(subset="kind")
    return [
        results,
        _curve(outcomes, results.table),
        *_thresholds(singles, results.table, thresholds, n),
        _gain(singles),
        _cost(outcomes, results.table),
        tables.each_run(runs),
    ]


def _frame(outcomes: Outcomes, figures: Callable[[Outcome], Mapping[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame(
        {"run": fold.number, "model": each["model"], "role": each["role"], **figures(each)}
        for fold, each in outcomes
    )


def _results(outcomes: Outcomes, n: int) -> Section:
    ndcg, measures = f"NDCG@{n}", list(outcomes[0][1]["judgement"]["means"])
    runs = _frame(outcomes, lambda outcome: outcome["judgement"]["means"])
    table = tables.averaged(runs, _WHO, measures)
    table = table.sort_values(ndcg, ascending=False, kind="stable", ignore_index=True)
    shares = [
        (each["model"], each["judgement"]["sources"], own / len(own))
        for _, each in outcomes
        for own in [each["judgement"]["ndcg"]]
    ]
    table = tables.tested(table, ndcg, "max", shares)
    return Section(
        "results",
        "Accuracy",
        f"Top {n} over all unseen targets, for every source with a held-out pair: the mean of the "
        "runs ± their standard deviation. HM-1 has weights from a particle swarm, HM-IGW from "
        "information gain, and HM-T drops components of low gain. The baselines are the single "
        "components and any models of yours. Coverage is the share of targets ever listed, "
        "novelty how rare they are, and diversity how unlike the targets of one list are. "
        f"{tables.TEST.format(ndcg)}",
        table,
        plots.dots({"": table}, ndcg, bars=True),
        "\n".join(tables.verdict(table, ndcg, "max", role) for role in ("default", "paper")),
        best=dict.fromkeys(measures, "max"),
        minor=tuple(name for name in measures if name not in (ndcg, f"recall@{n}")),
    )


def _curve(outcomes: Outcomes, results: pd.DataFrame) -> Section:
    def points(outcome: Outcome) -> dict[str, Any]:
        precision, recall = outcome["judgement"]["precision"], outcome["judgement"]["recall"]
        return {"length": range(1, len(recall) + 1), "precision": precision, "recall": recall}

    runs = _frame(outcomes, points).explode(["length", "precision", "recall"]).infer_objects()
    table = tables.averaged(runs, [*_WHO, "length"], ["precision", "recall"])
    return Section(
        "curve",
        "Precision and recall",
        "The paper's Fig. 3: the hybrids and the best single component, with a point for each list "
        "length from 1 (left) up.",
        table,
        plots.lines(
            table[table["model"].isin(_leaders(results))], "recall", ["precision"], "model"
        ),
        by=("model",),
        folded=True,
    )


def _thresholds(
    singles: pd.DataFrame, results: pd.DataFrame, thresholds: Sequence[float], n: int
) -> Iterator[Section]:
    f1 = results.set_index("model")[f"F1@{n}"]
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
            pd.DataFrame(rows, columns=["model", "components", f"F1@{n}", "change %", "dropped"]),
        )


def _gain(singles: pd.DataFrame) -> Section:
    gain, weight = "gain bits", f"{LEARNED} weight"
    figures = list(singles.select_dtypes("float").columns)
    table = tables.averaged(singles, ["model", "kind"], figures)
    table = table.sort_values(gain, ascending=False, kind="stable", ignore_index=True)
    table = table.rename(columns={"model": "component"})
    table.insert(0, "point", range(1, len(table) + 1))
    return Section(
        "gain",
        "Gain against learned weight",
        "Does a component's information gain foretell the weight that the swarm gives it? HM-IGW "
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


def _cost(outcomes: Outcomes, results: pd.DataFrame) -> Section:
    runs = _frame(outcomes, lambda outcome: outcome["cost"])
    table = tables.averaged(runs, _WHO, list(outcomes[0][1]["cost"]))
    table = table.sort_values("seconds", ascending=False, ignore_index=True)
    return Section(
        "time",
        "Time",
        "Seconds for one run: fitting, then a list for every tested source. The paper's variants "
        "share their components, so each is charged its part of the work that it needs.",
        table,
        plots.dots({"": table[table["model"].isin(_leaders(results))]}, "seconds", bars=True),
        folded=True,
    )


def _leaders(results: pd.DataFrame) -> list[str]:
    """Every model but the single components, and the best of those."""
    single = results["role"] == "baseline"
    return [*results["model"][~single], results["model"][single].iloc[0]]

"""From the results of several runs to means, standard deviations and paired tests."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hinrec.evaluation import significance
from hinrec.evaluation.engine import Result, Task
from hinrec.evaluation.report import tables

BASELINE_ROLES = ("baseline", "component", "yours")
"""The roles from which the best baseline is taken."""


@dataclass(frozen=True, eq=False)
class Summary:
    """Several models, measured on the same held-out pairs."""

    task: Task
    runs: pd.DataFrame
    """A row per run and model."""
    table: pd.DataFrame
    """A row per model: each figure's mean over the runs, and its standard deviation."""
    shares: dict[str, pd.DataFrame]
    """For each metric, sources × models: each source's additive share of the mean."""

    @classmethod
    def of(cls, task: Task, results: Iterable[Result], every: bool = False) -> Summary:
        """Measure the headline metrics, or `every` metric and figure."""
        rows, parts = [], defaultdict(list)
        for each in results:
            means, shares = task.measure(each.pairs, every)
            who = {"run": each.fold.number, "model": each.model, "role": each.role}
            rows.append({**who, **means, **(each.figures if every else {})})
            parts[each.model].append(shares)
        runs = pd.DataFrame(rows)
        totals = {m: pd.concat(own).groupby(level=0).sum() / len(own) for m, own in parts.items()}
        by_metric = {name: pd.DataFrame({m: t[name] for m, t in totals.items()}) for name in means}
        return cls(task, runs, averaged(runs, ["model", "role"], runs.columns[3:]), by_metric)

    def ordered(self, metric: str, roles: Sequence[str] = ()) -> pd.Series:
        """Each model's mean, best first."""
        rows = self.table[self.table["role"].isin(roles)] if roles else self.table
        means = rows.set_index("model")[metric]
        return means.sort_values(ascending=self.task.best == "min", kind="stable")

    def best_baseline(self, metric: str) -> str:
        return self.ordered(metric, BASELINE_ROLES).index[0]

    def against(self, metric: str, reference: str, models: Sequence[str] = ()) -> pd.DataFrame:
        """Each model's `difference` from `reference`, with its 95% interval and Holm's `p`."""
        means, shares = self.table.set_index("model")[metric], self.shares[metric]
        shares = shares[[*models, reference]] if models else shares
        others = shares.columns.drop(reference)
        margins = [significance.margin((shares[m] - shares[reference]).to_numpy()) for m in others]
        margin = len(shares) * np.array(margins)
        if metric == "RMSE":  # a² - b² = (a - b)(a + b)
            margin = margin / (means[others] + means[reference]).clip(lower=1e-12)
        difference = means[others] - means[reference]
        return pd.DataFrame(
            {
                "difference": difference,
                "95% from": difference - margin,
                "95% to": difference + margin,
                "p": significance.against(shares, reference)[others],
            }
        )

    def against_runner_up(self, metric: str) -> tuple[str, str, pd.Series]:
        """The best model, the second best, and the test between them."""
        winner, second = self.ordered(metric).index[:2]
        return winner, second, self.against(metric, second, [winner]).iloc[0]

    def is_better(self, test: pd.DataFrame | pd.Series) -> pd.Series | bool:
        """Whether a test found a significant difference in the model's favour."""
        sign = 1 if self.task.best == "max" else -1
        return (sign * test["difference"] > 0) & (test["p"] < significance.LEVEL)

    def marks(self) -> pd.DataFrame:
        """By model and metric, the signs that `tables.MARKS` explains."""
        marks = pd.DataFrame("", index=self.table["model"], columns=list(self.shares))
        for metric in self.shares:
            tests = self.against(metric, self.best_baseline(metric))
            marks.loc[tests.index[self.is_better(tests)], metric] = "*"
            winner, _, test = self.against_runner_up(metric)
            marks.loc[winner, metric] += "†" if self.is_better(test) else ""
        return marks

    def verdicts(self) -> list[str]:
        """In words: the best model against the runner-up, and ours against the best baseline."""
        metric = self.task.headline[0]
        winner, second, test = self.against_runner_up(metric)
        lines = [self._verdict(winner, "the runner-up", second, test)]
        baseline = self.best_baseline(metric)
        tests = self.against(metric, baseline)
        for role in "default", "paper":
            for ours in self.ordered(metric, [role]).index[:1]:
                if (ours, baseline) == (winner, second):
                    lines = [self._verdict(ours, "the runner-up and best baseline", second, test)]
                elif (ours, baseline) != (second, winner):
                    lines.append(
                        self._verdict(ours, "the best baseline", baseline, tests.loc[ours])
                    )
        return lines

    def _verdict(self, model: str, title: str, other: str, test: pd.Series) -> str:
        metric = self.task.headline[0]
        means = self.ordered(metric)
        outcome = "is ahead of" if self.is_better(test) else "is behind"
        if test["p"] >= significance.LEVEL:
            outcome = "cannot be told apart from"
        return (
            f"{model} ({metric} {means[model]:.4f}) {outcome} {title}, "
            f"{other} ({means[other]:.4f}; {tables.p_value(test['p'])})."
        )


def averaged(runs: pd.DataFrame, keys: Sequence[str], values: Iterable[str]) -> pd.DataFrame:
    """Each value's mean over the runs and, under `<value> sd`, its standard deviation."""
    groups = runs.groupby(list(keys), sort=False)
    columns: dict[str, pd.Series] = {}
    for value in values:
        columns |= {value: groups[value].mean(), f"{value} sd": groups[value].std()}
    return pd.DataFrame(columns).reset_index()

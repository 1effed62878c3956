"""From per-fold figures to what people read: means with their spread, tests, and sections."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hinrec.evaluation import significance

BASELINES = ("baseline", "yours")
"""The roles from which the best baseline is taken."""
TEST = (
    "The change and p compare {} with the best baseline's: a paired t-test over sources, with "
    "Holm's correction for the number of models."
)

type Shares = Iterable[tuple[str, np.ndarray, np.ndarray]]
"""For each model and run: the model, sources, and what each entry adds to the run's figure."""


@dataclass(frozen=True, eq=False)
class Section:
    """One experiment's outcome: a part of the report, and a CSV file."""

    name: str
    title: str
    text: str
    table: pd.DataFrame
    plot: str = ""
    finding: str = ""
    """What the figures say, in a sentence or two."""
    by: tuple[str, ...] = ()
    """People see a small table for each value of these columns."""
    best: Mapping[str, str] | None = None
    """For the columns whose best value is marked, whether that is the `min` or the `max`."""
    minor: tuple[str, ...] = ()
    """Columns that a terminal leaves out, and whose spread the report tells only on hover."""
    folded: bool = False
    """The table is a detail, shown on request."""

    def parts(self) -> Iterator[tuple[str, pd.DataFrame]]:
        """The small tables, each with its caption."""
        return parts(self.table, self.by)


def parts(table: pd.DataFrame, by: Sequence[str]) -> Iterator[tuple[str, pd.DataFrame]]:
    if not by:
        yield "", table
        return
    for values, rows in table.groupby(list(by), sort=False):
        yield ", ".join(map(str, values)), rows.drop(columns=list(by))


def averaged(runs: pd.DataFrame, keys: Sequence[str], values: Sequence[str]) -> pd.DataFrame:
    """Each value's mean over the runs and, under `<value> sd`, its standard deviation."""
    groups = runs.groupby(list(keys), sort=False)
    columns: dict[str, pd.Series] = {}
    for value in values:
        columns |= {value: groups[value].mean(), f"{value} sd": groups[value].std()}
    return pd.DataFrame(columns).reset_index()


def tested(table: pd.DataFrame, value: str, best: str, shares: Shares) -> pd.DataFrame:
    """Add each model's `change %` in `value` from the best baseline, and the test's `p`.

    The baseline's own `p` is blank.
    """
    scores: dict[str, pd.Series] = {}
    for model, sources, added in shares:
        own = pd.Series(added).groupby(sources).sum()
        scores[model] = own.add(scores.get(model, 0), fill_value=0)
    rivals = table[table["role"].isin(BASELINES)].set_index("model")[value]
    baseline = str(rivals.agg(f"idx{best}"))
    change = 100 * (table[value] / (rivals[baseline] or float("nan")) - 1)
    p = table["model"].map(significance.against(pd.DataFrame(scores), baseline))
    return table.assign(**{"change %": change.where(p.notna()), "p": p})


def verdict(table: pd.DataFrame, value: str, best: str, role: str = "default") -> str:
    """How the best model of a role did against the best baseline, from a `tested` table."""
    baseline = table[table["p"].isna()].iloc[0]
    ours = table[table["role"] == role]
    leader = ours.loc[ours[value].agg(f"idx{best}")]
    gain = (leader[value] - baseline[value]) * (1 if best == "max" else -1)
    outcome = "is ahead of" if gain > 0 else "is behind"
    if leader["p"] >= significance.LEVEL:
        outcome = "cannot be told apart from"
    return (
        f"{leader['model']} ({value} {leader[value]:.4f}) {outcome} the best baseline, "
        f"{baseline['model']} ({baseline[value]:.4f}; {p_value(leader['p'])})."
    )


def p_value(p: float) -> str:
    return f"p {'' if p < 0.001 else '= '}{cell('p', p)}"


def each_run(runs: pd.DataFrame) -> Section:
    return Section("runs", "Each run", "The figures behind the means.", runs, folded=True)


def as_text(table: pd.DataFrame) -> pd.DataFrame:
    """Cells as people read them, with each spread beside its mean."""
    shown = {}
    for name in (name for name in table.columns if not name.endswith(" sd")):
        spreads = table.get(f"{name} sd", [None] * len(table))
        shown[name] = [
            cell(name, value) + ("" if pd.isna(spread) else f" ± {cell(name, spread)}")
            for value, spread in zip(table[name], spreads, strict=True)
        ]
    return pd.DataFrame(shown, index=table.index)


def cell(column: str, value: object) -> str:
    if pd.isna(value):
        return ""
    if not isinstance(value, float):
        return f"{value:,}" if isinstance(value, int) else str(value)
    if column == "p":
        return "< 0.001" if value < 0.001 else f"{value:.3f}"
    if column.endswith("%"):
        return f"{value:+z.1f}" if column == "change %" else f"{value:.1f}"
    if column == "γ":
        return f"{value:g}"
    coarse = column.endswith(("seconds", "bits")) or abs(value) >= 100
    return f"{value:,.2f}" if coarse else f"{value:.4f}"

"""From per-fold figures to what people read: means with their spread, tests, and sections."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from hinrec.evaluation import significance

BASELINES = ("baseline", "yours")
"""The roles from which the best baseline is taken."""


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
    columns = {}
    for value in values:
        columns |= {value: groups[value].mean(), f"{value} sd": groups[value].std()}
    return pd.DataFrame(columns).reset_index()


def tested(table: pd.DataFrame, value: str, best: str, scores: pd.DataFrame) -> pd.DataFrame:
    """Add each model's `change %` in `value` from the best baseline, and the test's `p`.

    `scores` has a row per source and a column per model. The baseline's own `p` is blank.
    """
    rivals = table[table["role"].isin(BASELINES)].set_index("model")[value]
    baseline = str(rivals.agg(f"idx{best}"))
    change = 100 * (table[value] / (rivals[baseline] or float("nan")) - 1)
    p = table["model"].map(significance.against(scores, baseline))
    return table.assign(**{"change %": change.where(p.notna()), "p": p})


def verdict(table: pd.DataFrame, value: str, best: str) -> str:
    """How the best of hinrec's models did against the best baseline, from a `tested` table."""
    baseline = table[table["p"].isna()].iloc[0]
    ours = table[~table["role"].isin(BASELINES)]
    leader = ours.loc[ours[value].agg(f"idx{best}")]
    gain = (leader[value] - baseline[value]) * (1 if best == "max" else -1)
    outcome = "is ahead of" if gain > 0 else "is behind"
    if leader["p"] >= significance.LEVEL:
        outcome = "cannot be told apart from"
    p = cell("p", leader["p"])
    return (
        f"{leader['model']} ({value} {leader[value]:.4f}) {outcome} the best baseline, "
        f"{baseline['model']} ({baseline[value]:.4f}; p {p if '<' in p else '= ' + p})."
    )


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
        return f"{value:+.1f}" if column == "change %" else f"{value:.1f}"
    if column == "γ":
        return f"{value:g}"
    coarse = column.endswith(("seconds", "bits")) or abs(value) >= 100
    return f"{value:,.2f}" if coarse else f"{value:.4f}"

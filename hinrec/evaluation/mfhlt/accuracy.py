"""Every model's error: overall (Table 7) and by the users' activity (Fig. 3)."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from hinrec.evaluation import plots, tables
from hinrec.evaluation.mfhlt.runs import ERRORS, Bench, errors
from hinrec.evaluation.tables import Section

_ACTIVITY = {"0": 0, "1–2": 2, "3–5": 5, "6–10": 10, "11–20": 20, "21–50": 50, "51–100": 100}
_ACTIVITY_BINS = [-1, *_ACTIVITY.values(), np.inf], [*_ACTIVITY, "over 100"]
_GROUP, _WHO = ["setting", "users"], ["model", "role"]


def main(bench: Bench) -> Iterator[Section]:
    plan = bench.experiment.protocol.plan()
    rows, shares = [], defaultdict(list)
    for model, fold, everyone, seconds in bench.predictions(bench.models, plan, "Comparing"):
        for users, pairs in ("all users", everyone), ("sparsest fifth", everyone.query("sparse")):
            labels = {"setting": fold.setting, "users": users, "run": fold.number}
            who = {"model": model.name, "role": model.role}
            rows.append({**labels, **who, **errors(pairs), "fit seconds": seconds})
            squares = ((pairs["prediction"] - pairs["rating"]) ** 2).groupby(pairs["source"]).sum()
            own = model.name, squares.index.to_numpy(), squares.to_numpy() / len(pairs)
            shares[fold.setting, users].append(own)
    runs = pd.DataFrame(rows)
    means = tables.averaged(runs, [*_GROUP, *_WHO], ERRORS)
    groups = [
        tables.tested(group.sort_values("RMSE", kind="stable"), "RMSE", "min", shares[key])
        for key, group in means.groupby(_GROUP, sort=False)
    ]
    table = pd.concat(groups, ignore_index=True)
    panels = dict(tables.parts(table, _GROUP))
    yield Section(
        "results",
        "Rating prediction",
        "The paper's Table 7: the mean of the runs ± their standard deviation. Lower is better. "
        "MFHLT is hinrec's default; MFHLT tuned is the paper's model under the same validation as "
        "the baselines; MFHLT paper has the paper's own settings. The sparsest fifth are the "
        f"tested users with the fewest training ratings. {tables.TEST.format('RMSE')}",
        table,
        plots.dots(panels, "RMSE"),
        "\n".join(
            f"{caption.capitalize()}: {tables.verdict(rows, 'RMSE', 'min')}"
            for caption, rows in panels.items()
        ),
        by=tuple(_GROUP),
        best=dict.fromkeys(ERRORS, "min"),
    )
    yield tables.each_run(runs)


def activity(bench: Bench) -> Iterator[Section]:
    rows = []
    for model, _, pairs, _ in bench.predictions(bench.models, bench.folds, "User activity"):
        levels = pd.cut(pairs["history"], _ACTIVITY_BINS[0], labels=False)
        for level, group in pairs.groupby(levels):
            who = {"level": level, "model": model.name, "role": model.role}
            rows.append({**who, "pairs": len(group), **errors(group)})
    runs = pd.DataFrame(rows).sort_values("level", kind="stable")
    runs["training ratings"] = np.take(_ACTIVITY_BINS[1], runs["level"])
    table = tables.averaged(runs, ["training ratings", *_WHO], ERRORS)
    table["pairs"] = runs.groupby(["level", "model"], sort=False)["pairs"].sum().to_numpy()
    rivals = runs[runs["role"] == "baseline"]
    best = (rivals["RMSE"] ** 2 * rivals["pairs"]).groupby(rivals["model"]).sum().idxmin()
    drawn = (table["role"] != "baseline") | table["model"].isin([best, "PMF", "biases"])
    yield Section(
        "activity",
        "Error by user activity",
        f"The paper's Fig. 3, with {bench.folds[0].setting}: users grouped by their number of "
        "training ratings. The plot has PMF, biases and the best baseline; the table has them all.",
        table,
        plots.lines(table[drawn], "training ratings", ERRORS, "model"),
        by=("training ratings",),
        best=dict.fromkeys(ERRORS, "min"),
        folded=True,
    )

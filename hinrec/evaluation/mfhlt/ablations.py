"""The effect of relations, sites (Fig. 4), features (Table 8), γ (Fig. 5), iterations (Fig. 6)."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from hinrec.evaluation import studies
from hinrec.evaluation.experiment import Job
from hinrec.evaluation.mfhlt.runs import BINS, ERRORS, Setup, Variant
from hinrec.evaluation.protocol import Holdout
from hinrec.evaluation.report import plots, tables
from hinrec.evaluation.report.tables import Section
from hinrec.evaluation.summary import averaged
from hinrec.evaluation.tasks import RatingPrediction, RatingTest, predicted
from hinrec.mfhlt import Iteration, ratings_of

GAMMAS = (0.01, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0)
"""Two orders of magnitude to each side of the default."""
ITERATIONS = 30
"""Three times what the paper runs, to show whether it has converged."""
PAPER_ITERATIONS = 10
"""The paper finds that the model converges in about this many iterations."""


def relations(setup: Setup) -> Iterator[Section]:
    yield studies.relations(setup.engine, replace(setup.base, method="default"))


def sites(setup: Setup) -> Iterator[Section]:
    train = setup.engine.experiment.holdout(setup.engine.folds[0]).split.train
    own, *others = (ratings_of(train, site).nnz for site in setup.sites)
    cases = [
        (
            {"added from": origin, "bins added": bins, "ratings added": count * bins // (2 * BINS)},
            replace(setup.base, features=(), bins=(bins * in_site, bins * (not in_site))),
        )
        for origin, count, in_site in [
            ("this site", own, True),
            ("other sites", sum(others), False),
        ]
        for bins in range(BINS + 1)
    ]
    table = setup.errors(cases, "In-site and cross-site ratings")
    start, in_site, cross_site = table["RMSE"].iloc[[0, BINS, -1]]
    yield Section(
        "sites",
        "In-site against cross-site ratings",
        f"The paper's Fig. 4. {setup.base.name}, with no features, starts from half of each site's "
        f"training ratings. The rest comes back in {BINS} bins, from this site or the others.",
        table,
        plots.lines(table, "bins added", ERRORS, "added from"),
        f"From {start:.4f}, RMSE goes to {in_site:.4f} with {own // 2:,} more ratings here, "
        f"and to {cross_site:.4f} with {sum(others) // 2:,} more on the other sites.",
        folded=True,
    )


def features(setup: Setup) -> Iterator[Section]:
    alone = {"no feature": (), **{each.name: (each.name,) for each in setup.features}}
    cases = [
        ({"model": variant.name, "role": variant.role, "feature": name}, variant)
        for method in ("FLDA", "FMF", setup.base.method)
        for name, chosen in alone.items()
        for variant in [replace(setup.base, method=method, features=chosen)]
    ]
    table = setup.errors(cases, "One feature at a time")
    own = table[table["model"] == setup.base.name].set_index("feature")["RMSE"].round(4)
    bare, each = own.iloc[0], own.iloc[1:]
    yield Section(
        "features",
        "One feature at a time",
        f"The paper's Table 8, with {setup.engine.folds[0].setting}: each model is given every "
        "site's ratings and a single content feature.",
        table,
        plots.dots(dict(tables.parts(table, ["model"])), "RMSE", row="feature", sharex=True),
        f"With no feature, {setup.base.name} has RMSE {bare:.4f}. That falls with "
        f"{(each < bare).sum()} of {len(each)} features. The best is {each.idxmin()}, "
        f"with {each.min():.4f}.",
        by=("model",),
        best=dict.fromkeys(ERRORS, "min"),
        folded=True,
    )


def gamma(setup: Setup) -> Iterator[Section]:
    varied = {"every site": setup.sites}
    if len(setup.sites) > 1:
        varied |= {"this site only": setup.sites[:1], "other sites only": setup.sites[1:]}
    cases = [
        (
            {"changed for": name, "γ": value},
            replace(setup.base, gamma=tuple((site, value) for site in chosen if value != 1)),
        )
        for name, chosen in varied.items()
        for value in GAMMAS
    ]
    table = setup.errors(cases, "Sensitivity to γ")
    table.loc[table["untrained runs"] > 0, table.filter(regex="RMSE|MAE").columns] = np.nan
    yield Section(
        "gamma",
        "Sensitivity to γ",
        f"The paper's Fig. 5, for {setup.base.name}. γ is the weight of a site's ratings against "
        "the topics' words. Where it is not changed it stays 1. The preset tuned chooses λ anew "
        "for each γ, which makes up for much of the change; paper keeps λ fixed. A γ has no "
        "result if, in some run, validation preferred biases alone and the model was not trained.",
        table,
        plots.lines(table, "γ", ERRORS, "changed for", log=True) if table["RMSE"].any() else None,
        _gamma_finding(table),
        by=("changed for",),
        best=dict.fromkeys(ERRORS, "min"),
        folded=True,
    )


def _gamma_finding(table: pd.DataFrame) -> str:
    trained = table.dropna(subset="RMSE")
    if trained.empty:
        return "No γ was trained in every run. To see the effect of γ, use --preset paper."
    best = trained.loc[trained["RMSE"].idxmin()]
    return (
        f"Over the {len(trained)} of {len(table)} settings that were trained, RMSE ranges from "
        f"{best['RMSE']:.4f} (γ = {best['γ']:g} for {best['changed for']}) "
        f"to {trained['RMSE'].max():.4f}."
    )


def convergence(setup: Setup) -> Iterator[Section]:
    variants = [replace(setup.base, method=preset) for preset in ("tuned", "paper")]
    jobs = [Job(_trace, fold, (variant,)) for fold in setup.engine.folds for variant in variants]
    results = setup.engine.experiment.run(jobs, "Convergence")
    runs = pd.concat(results[job] for job in jobs)
    table = averaged(runs, ["model", "iteration"], ["objective", "decrease left %", *ERRORS])
    findings = [
        f"{name} makes {100 - rows['decrease left %'].head(PAPER_ITERATIONS).iloc[-1]:.0f}% of its "
        f"objective's decrease in the first {PAPER_ITERATIONS} iterations, and has its lowest "
        f"RMSE at iteration {rows['iteration'][rows['RMSE'].idxmin()]}."
        for name, rows in tables.parts(table, ["model"])
    ]
    yield Section(
        "convergence",
        "Convergence",
        f"The paper's Fig. 6: the error on held-out ratings after each of {ITERATIONS} iterations, "
        "and how much of the objective's decrease from the first to the last is left.",
        table,
        plots.lines(table, "iteration", ["RMSE", "decrease left %"], "model"),
        "\n".join(findings),
        by=("model",),
        folded=True,
    )


def _trace(holdout: Holdout, variant: Variant) -> pd.DataFrame:
    test, rows = holdout.shared(RatingTest.of), []

    def watch(step: Iteration) -> None:
        pairs = test.pairs.assign(prediction=predicted(step.model, test.sources, test.targets))
        errors, _ = RatingPrediction().measure(pairs, every=False)
        rows.append({"iteration": step.number, "objective": step.objective, **errors})

    variant.fit(test.holdout, iterations=ITERATIONS, on_iteration=watch)
    trace = pd.DataFrame(rows).assign(model=variant.name)
    above = trace["objective"] - trace["objective"].iloc[-1]
    return trace.assign(**{"decrease left %": 100 * above / (above.iloc[0] or 1)})

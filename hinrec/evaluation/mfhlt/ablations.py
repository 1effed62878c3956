"""What sites (Fig. 4), features (Table 8), γ (Fig. 5) and iterations (Fig. 6) are worth."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from hinrec.evaluation import plots, tables
from hinrec.evaluation.experiment import Job
from hinrec.evaluation.mfhlt.runs import BINS, ERRORS, STUDIED_PRESETS, Bench, Exam, Variant, errors
from hinrec.evaluation.protocol import Holdout
from hinrec.evaluation.tables import Section
from hinrec.mfhlt import Iteration, ratings_of

GAMMAS = (0.01, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0)
ITERATIONS = 30
CLAIMED = 10
"""The paper finds that the model converges in about this many iterations."""


def sites(bench: Bench) -> Iterator[Section]:
    train = bench.experiment.holdout(bench.folds[0]).split.train
    own, *others = (ratings_of(train, site).nnz for site in bench.sites)
    cases = [
        (
            {"added from": origin, "bins added": bins, "ratings added": count * bins // (2 * BINS)},
            replace(bench.base, features=(), bins=(bins * in_site, bins * (not in_site))),
        )
        for origin, count, in_site in [
            ("this site", own, True),
            ("other sites", sum(others), False),
        ]
        for bins in range(BINS + 1)
    ]
    table = bench.errors(cases, "In-site and cross-site ratings")
    start, in_site, cross_site = table["RMSE"].iloc[[0, BINS, -1]]
    yield Section(
        "sites",
        "In-site against cross-site ratings",
        f"The paper's Fig. 4. {bench.base.name}, with no features, starts from half of each site's "
        f"training ratings. The rest comes back in {BINS} bins, from this site or the others.",
        table,
        plots.lines(table, "bins added", ERRORS, "added from"),
        f"From {start:.4f}, RMSE goes to {in_site:.4f} with {own // 2:,} more ratings here, "
        f"and to {cross_site:.4f} with {sum(others) // 2:,} more on the other sites.",
        folded=True,
    )


def features(bench: Bench) -> Iterator[Section]:
    alone = {"no feature": (), **{each.name: (each.name,) for each in bench.features}}
    cases = [
        ({"model": variant.name, "role": variant.role, "feature": name}, variant)
        for method in ("FLDA", "FMF", bench.base.method)
        for name, chosen in alone.items()
        for variant in [replace(bench.base, method=method, features=chosen)]
    ]
    table = bench.errors(cases, "One feature at a time")
    own = table[table["model"] == bench.base.name].set_index("feature")["RMSE"].round(4)
    bare, each = own.iloc[0], own.iloc[1:]
    yield Section(
        "features",
        "One feature at a time",
        f"The paper's Table 8, with {bench.folds[0].setting}: each model is given every site's "
        "ratings and a single content feature.",
        table,
        plots.dots(dict(tables.parts(table, ["model"])), "RMSE", row="feature", sharex=True),
        f"With no feature, {bench.base.name} has RMSE {bare:.4f}. That falls with "
        f"{(each < bare).sum()} of {len(each)} features. The best is {each.idxmin()}, "
        f"with {each.min():.4f}.",
        by=("model",),
        best=dict.fromkeys(ERRORS, "min"),
        folded=True,
    )


def gamma(bench: Bench) -> Iterator[Section]:
    varied = {"every site": bench.sites}
    if len(bench.sites) > 1:
        varied |= {"this site only": bench.sites[:1], "other sites only": bench.sites[1:]}
    cases = [
        (
            {"changed for": name, "γ": value},
            replace(bench.base, gamma=tuple((site, value) for site in chosen if value != 1)),
        )
        for name, chosen in varied.items()
        for value in GAMMAS
    ]
    table = bench.errors(cases, "Sensitivity to γ")
    best = table.loc[table["RMSE"].idxmin()]
    yield Section(
        "gamma",
        "Sensitivity to γ",
        f"The paper's Fig. 5, for {bench.base.name}. γ is the weight of a site's ratings against "
        "the topics' words. Where it is not changed it stays 1. The preset tuned chooses λ anew "
        "for each γ, which makes up for much of the change; paper keeps λ fixed.",
        table,
        plots.lines(table, "γ", ERRORS, "changed for", log=True),
        f"RMSE is {table['RMSE'][GAMMAS.index(1)]:.4f} at γ = 1. It ranges from {best['RMSE']:.4f} "
        f"(γ = {best['γ']:g} for {best['changed for']}) to {table['RMSE'].max():.4f}.",
        by=("changed for",),
        best=dict.fromkeys(ERRORS, "min"),
        folded=True,
    )


def convergence(bench: Bench) -> Iterator[Section]:
    variants = [replace(bench.base, method=preset) for preset in STUDIED_PRESETS]
    jobs = [Job(_trace, fold, (variant,)) for fold in bench.folds for variant in variants]
    results = bench.experiment.run(jobs, "Convergence")
    runs = pd.concat(results[job] for job in jobs)
    table = tables.averaged(runs, ["model", "iteration"], ["objective", "fall to come %", *ERRORS])
    findings = [
        f"{name} makes {100 - rows['fall to come %'].head(CLAIMED).iloc[-1]:.0f}% of its "
        f"objective's fall in the first {CLAIMED} iterations, and has its lowest RMSE at "
        f"iteration {rows['iteration'][rows['RMSE'].idxmin()]}."
        for name, rows in tables.parts(table, ["model"])
    ]
    yield Section(
        "convergence",
        "Convergence",
        f"The paper's Fig. 6: the error on held-out ratings after each of {ITERATIONS} iterations, "
        "and how much of the objective's fall from the first to the last is still to come.",
        table,
        plots.lines(table, "iteration", ["RMSE", "fall to come %"], "model"),
        "\n".join(findings),
        by=("model",),
        folded=True,
    )


def _trace(holdout: Holdout, variant: Variant) -> pd.DataFrame:
    exam, rows = holdout.once(Exam.of), []

    def watch(step: Iteration) -> None:
        pairs = exam.truth.assign(prediction=step.model.score_pairs(exam.sources, exam.targets))
        rows.append({"iteration": step.number, "objective": step.objective, **errors(pairs)})

    variant.fit(exam.train, holdout.target, holdout.seed, iterations=ITERATIONS, on_iteration=watch)
    trace = pd.DataFrame(rows).assign(model=variant.name)
    above = trace["objective"] - trace["objective"].iloc[-1]
    return trace.assign(**{"fall to come %": 100 * above / (above.iloc[0] or 1)})

"""The three presets: each one's solver, with its penalties and iterations chosen by validation."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from hinrec import progress
from hinrec.mfhlt.model.factorisation import Factorisation
from hinrec.mfhlt.training.ascent import PINNED, Ascent, Settings
from hinrec.mfhlt.training.biases import Biases
from hinrec.mfhlt.training.blending import choice_model
from hinrec.mfhlt.training.neighbours import Selection
from hinrec.mfhlt.training.problem import Problem
from hinrec.mfhlt.training.validation import Validation
from hinrec.mfhlt.training.variational import Variational

type Watcher = Callable[[int, float, Factorisation], None] | None
"""Called with the number, objective and model of each iteration of the final fit."""
type Solver = Callable[[Problem, Biases, Settings], Ascent]


def default(problem: Problem, watcher: Watcher = None) -> Factorisation:
    """Variational Bayes, neighbourhood residuals, and a choice model for lists.

    A trial fit runs until its held-out error stalls, and then continues on all ratings. If plain
    biases did clearly better, they take its place.
    """
    problem, config = replace(problem, linked=True), problem.config
    starts = {"shrunk": config.variational.shrunk_start, "loose": config.variational.loose_start}
    if len(problem.ratings.values) >= config.variational.two_starts_below:
        del starts["loose"]
    if (validation := Validation.of(problem)) is None:
        biases = Biases.fit(problem.ratings, config.validation.damping)
        solver = Variational(problem, biases, starts["shrunk"])
        return _finished(
            solver, config.iterations or config.validation.max_iterations // 2, watcher
        )
    with progress.task("Fitting", len(starts) * config.validation.max_iterations) as advance:
        solvers = {
            name: Variational(validation.problem, validation.biases, start)
            for name, start in starts.items()
        }
        trials = [(name, *_trial(each, validation, advance)) for name, each in solvers.items()]
        start, predictions, trial = trials[
            -1 if validation.beats(trials[-1][1], trials[0][1]) else 0
        ]
        plain = validation.by_biases(validation.biases)
        notes = {
            "validation RMSE": validation.error(predictions),
            "validation RMSE of biases": validation.error(plain),
        }
        if validation.beats(plain, predictions):
            progress.note(
                "Plain biases predicted the held-out ratings better, so they are the model."
            )
            predictions, trial = plain, biases_only(validation.problem, validation.biases.damping)
            model = _with_intervals(
                biases_only(problem, validation.biases.damping), validation.error(plain)
            )
        else:
            solvers[start].continue_on(problem)
            model = _finished(
                solvers[start], config.iterations or config.variational.final_iterations, watcher
            )
            model = (
                Selection.of(trial, validation).added_to(model, problem).noting({"start": start})
            )
        choice = choice_model(trial, validation, problem.training)
    return replace(
        model, choice=choice, report=validation.report(validation.error(predictions))
    ).noting(notes)


def tuned(
    problem: Problem, watcher: Watcher = None, solver: Solver = Ascent, **changes: bool
) -> Factorisation:
    """The paper's model with f centred on 1, and one λ for ε, f and A that validation chooses."""
    config, notes, report = problem.config, {}, None

    def start(problem: Problem, biases: Biases, penalty: float) -> Ascent:
        factors = config.factors or config.ascent.factors
        settings = Settings(factors, penalty, penalty, penalty, joint=config.joint)
        return solver(problem, biases, replace(settings, **changes))

    damping, penalty = config.validation.damping, config.ascent.penalty
    iterations = config.validation.max_iterations
    if validation := Validation.of(problem):
        notes["validation RMSE"], iterations, penalty = _best_run(validation, start)
        report = validation.report(notes["validation RMSE"])
        damping, problem = validation.biases.damping, replace(problem, trial=validation.problem)
    final = start(problem, Biases.fit(problem.ratings, damping), penalty)
    model = _ascended(final, config.iterations or iterations, watcher)
    return replace(model, report=report).noting(notes)


def paper(problem: Problem, watcher: Watcher = None) -> Factorisation:
    """The paper's exact model and settings."""
    config, own = problem.config, problem.config.paper
    features = replace(config.features, alpha=own.pseudo_count, beta=own.pseudo_count)
    problem = replace(problem, config=replace(config, features=features), standardised=False)
    penalties = own.penalty, own.feature_penalty, own.feature_penalty
    settings = Settings(config.factors or own.factors, *penalties, 0, config.joint)
    solver = Ascent(problem, Biases.fit(problem.ratings, own.damping), settings)
    return _ascended(solver, config.iterations or own.iterations, watcher)


PRESETS: dict[str, Callable[[Problem, Watcher], Factorisation]] = {
    "default": default,
    "tuned": tuned,
    "paper": paper,
}


def biases_only(problem: Problem, damping: float) -> Factorisation:
    problem = replace(problem, linked=False)
    return Ascent(problem, Biases.fit(problem.ratings, damping), Settings(1, PINNED, 1, 1)).model()


def _trial(
    solver: Variational, validation: Validation, advance: Callable[[float], None]
) -> tuple[np.ndarray, Factorisation]:
    """Run the trial fit and set its multiplier. Returns its best held-out predictions and model."""
    errors: list[float] = []
    while not validation.stalled(errors, solver.config.min_iterations):
        solver.step()
        advance(1)
        best = solver.predict(validation.users, validation.items)
        errors.append(validation.error(best))
    chosen, model = solver.config.penalty_multipliers[0], solver.model()
    for multiplier in solver.config.penalty_multipliers[1:]:
        solver.multiplier = multiplier
        solver.step()
        predictions = solver.predict(validation.users, validation.items)
        if not validation.beats(predictions, best):
            break
        best, chosen, model = predictions, solver.multiplier, solver.model()
    solver.multiplier = chosen
    return best, model


def _finished(solver: Variational, iterations: int, watcher: Watcher) -> Factorisation:
    for number in range(1, iterations + 1):
        solver.step()
        if watcher:
            watcher(number, np.nan, solver.model())
    notes = {"penalty multiplier": solver.multiplier or 1, "iterations": solver.steps}
    return solver.model().noting(notes)


def _with_intervals(model: Factorisation, error: float) -> Factorisation:
    """Biases have no posterior, so their held-out `error` stands for all of the uncertainty."""
    users, *items = (replace(side, variances=np.zeros_like(side.vectors)) for side in model.sides)
    site = replace(model.sites[0], precision=max(error / model.sites[0].spread, 1e-6) ** -2)
    users = replace(users, noise_precisions=np.ones(len(users.vectors), np.float32))
    return replace(model, sites=(site, *model.sites[1:]), sides=(users, *items))


def _ascended(solver: Ascent, iterations: int, watcher: Watcher) -> Factorisation:
    for number in progress.track(range(1, iterations + 1), "Fitting"):
        solver.step()
        if watcher:
            watcher(number, solver.objective(), solver.model())
    chosen = {"λ": solver.settings.penalty, "bias damping": solver.biases.damping}
    return solver.model().noting({**chosen, "iterations": iterations})


def _best_run(
    validation: Validation, start: Callable[[Problem, Biases, float], Ascent]
) -> tuple[float, int, float]:
    """The error, iterations and λ of the best run. No iterations at all is biases alone."""
    config = validation.problem.config
    penalties, least = config.ascent.penalties, config.ascent.min_iterations
    best = plain = (validation.error(validation.by_biases(validation.biases)), 0, penalties[0])
    for penalty in progress.track(penalties, "Choosing λ"):
        solver, errors = start(validation.problem, validation.biases, penalty), list[float]()
        while not validation.stalled(errors, least):
            solver.step()
            errors.append(validation.error(solver.predict(validation.users, validation.items)))
        run = min((error, n, penalty) for n, error in enumerate(errors, 1) if n >= least)
        if run[0] > (best[0] + plain[0]) / 2 * (1 + config.validation.tolerance):
            break
        best = min(best, run)
    return best

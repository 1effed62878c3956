"""Running each preset's solver, with its penalties and iterations chosen by validation."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from hinrec import progress
from hinrec.mfhlt.scorer import Mfhlt
from hinrec.mfhlt.training import neighbours as likeness
from hinrec.mfhlt.training.ascent import Ascent, Settings
from hinrec.mfhlt.training.biases import Biases
from hinrec.mfhlt.training.problem import Problem
from hinrec.mfhlt.training.validation import USUAL_DAMPING, Validation
from hinrec.mfhlt.training.variational import BOLD, CAUTIOUS, Variational

PENALTIES = (64.0, 32.0, 16.0, 8.0, 4.0, 2.0)
MOST_ITERATIONS = 20
FEWEST_ITERATIONS = 4
FINAL_ITERATIONS = 3
FEW_RATINGS = 50_000
"""Below this, where a fit starts matters, and trying twice is cheap."""
STRENGTHS = (0.8, 2.0, 4.0, 8.0)
"""Multipliers of the learned penalties. Variational Bayes shrinks a little too much."""
LEAST_GAIN = 2e-4
"""An iteration that lowers the error by less than this share of it is the last."""
_NO_FACTORS = Settings(factors=1, penalty=1e4, weight_penalty=1, transform_penalty=1)


@dataclass(frozen=True)
class Iteration:
    number: int
    objective: float
    """Minus the log posterior, up to a constant. Lower is better. NaN in the default preset."""
    model: Mfhlt


type Watcher = Callable[[Iteration], None]
type Starter = Callable[[Problem, Biases, float], Ascent]
"""Makes a solver with a given λ."""


def tuned(
    problem: Problem, start: Starter, watcher: Watcher | None = None, exactly: int | None = None
) -> Mfhlt:
    """Choose the damping, λ and the number of iterations, then fit on every rating."""
    damping, iterations, penalty, found = USUAL_DAMPING, MOST_ITERATIONS, PENALTIES[3], {}
    if validation := Validation.of(problem):
        error, iterations, penalty = _best_run(validation, start)
        damping, problem = validation.biases.damping, replace(problem, part=validation.problem)
        found = {"validation RMSE": error}
    solver = start(problem, Biases.fit(problem.ratings, damping), penalty)
    return climbed(solver, exactly or iterations, watcher).noting(found)


def climbed(solver: Ascent, iterations: int, watcher: Watcher | None = None) -> Mfhlt:
    for number in progress.track(range(1, iterations + 1), "Fitting"):
        solver.step()
        if watcher:
            watcher(Iteration(number, solver.objective(), solver.model()))
    chosen = {"λ": solver.settings.penalty, "bias damping": solver.biases.damping}
    return solver.model().noting({**chosen, "iterations": iterations})


def biases_only(problem: Problem, damping: float) -> Mfhlt:
    problem = replace(problem, curved=False)
    return Ascent(problem, Biases.fit(problem.ratings, damping), _NO_FACTORS).model()


def inferred(
    problem: Problem, factors: int, joint: bool, watcher: Watcher | None, exactly: int | None
) -> Mfhlt:
    """The default preset. The trial fit runs until its error stalls, tries stronger penalties, and
    then carries on with every rating. Biases alone are served if they did clearly better."""
    validation = Validation.of(problem)
    found: dict[str, str | float] = {}
    circles: dict[likeness.Key, float] = {}
    starts = [CAUTIOUS, BOLD] if len(problem.ratings.values) < FEW_RATINGS else [CAUTIOUS]
    with progress.task("Fitting", len(starts) * MOST_ITERATIONS + FINAL_ITERATIONS) as advance:
        if validation:
            trials = [
                Variational(validation.problem, validation.biases, factors, joint, start)
                for start in starts
            ]
            tried = [(each, *_tried(each, validation, advance)) for each in trials]
            better = validation.beats(tried[-1][1], tried[0][1])
            solver, predictions, trial = tried[-1 if better else 0]
            plain = validation.by_biases(validation.biases)
            found["validation RMSE"] = validation.error(predictions)
            found["validation RMSE of biases"] = validation.error(plain)
            if validation.beats(plain, predictions):
                progress.note("Plain biases did better on held-out ratings, so the model is those.")
                model = biases_only(problem, validation.biases.damping)
                return _with_intervals(model, validation.error(plain)).noting(found)
            circles = likeness.weights_for(trial, validation)
            solver.turn_to(problem)
        else:
            biases = Biases.fit(problem.ratings, USUAL_DAMPING)
            solver = Variational(problem, biases, factors, joint)
        for number in range(exactly or (FINAL_ITERATIONS if validation else MOST_ITERATIONS // 2)):
            solver.step()
            advance(1)
            if watcher:
                watcher(Iteration(number + 1, np.nan, solver.model()))
        model = likeness.with_circles(solver.model(), problem, circles)
    found |= {
        "start": solver.start.name,
        "penalty multiplier": solver.strength or 1,
        "iterations": solver.steps,
    }
    return model.noting(found)


def _with_intervals(model: Mfhlt, error: float) -> Mfhlt:
    """Biases have no posterior, so their held-out `error` stands for all noise and doubt."""
    users, *items = (replace(side, variances=np.zeros_like(side.vectors)) for side in model.sides)
    precision = max(error / model.sites[0].spread, 1e-6) ** -2
    users = replace(users, steadiness=np.full(len(users.vectors), precision, np.float32))
    return replace(model, sides=(users, *items))


def _best_run(validation: Validation, start: Starter) -> tuple[float, int, float]:
    """The error, iterations and λ of the best run. No iterations at all is biases alone."""
    best = plain = (validation.error(validation.by_biases(validation.biases)), 0, PENALTIES[0])
    for penalty in progress.track(PENALTIES, "Choosing λ"):
        run = (*_run(validation, start(validation.problem, validation.biases, penalty)), penalty)
        if run[0] > max(best[0], (best[0] + plain[0]) / 2) * (1 + LEAST_GAIN):
            break
        best = min(best, run)
    return best


def _run(validation: Validation, solver: Ascent) -> tuple[float, int]:
    errors: list[float] = []
    while len(errors) < MOST_ITERATIONS:
        solver.step()
        errors.append(validation.error(solver.predict(validation.users, validation.items)))
        if _stalled(errors, FEWEST_ITERATIONS):
            break
    return min((error, n) for n, error in enumerate(errors, 1) if n >= FEWEST_ITERATIONS)


def _tried(
    solver: Variational, validation: Validation, advance: Callable[[float], None]
) -> tuple[np.ndarray, Mfhlt]:
    """Run the trial fit and set its strength. Returns its best held-out predictions and model."""
    errors: list[float] = []
    while len(errors) < MOST_ITERATIONS and not _stalled(errors, 2 * FEWEST_ITERATIONS):
        solver.step()
        advance(1)
        best = solver.predict(validation.users, validation.items)
        errors.append(validation.error(best))
    advance(MOST_ITERATIONS - len(errors))
    chosen, model = STRENGTHS[0], solver.model()
    for solver.strength in STRENGTHS[1:]:
        solver.step()
        predictions = solver.predict(validation.users, validation.items)
        if not validation.beats(predictions, best):
            break
        best, chosen, model = predictions, solver.strength, solver.model()
    solver.strength = chosen
    return best, model


def _stalled(errors: list[float], fewest: int) -> bool:
    return len(errors) >= fewest and errors[-1] >= errors[-2] * (1 - LEAST_GAIN)

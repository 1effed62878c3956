"""Tuning a baseline's settings with Optuna."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

import optuna
from optuna.distributions import BaseDistribution, FloatDistribution, IntDistribution

from hinrec.baselines.base import Range

RANDOM_TRIALS = 5
"""Before the sampler models the results. Optuna's ten would be most of a small budget."""


def search(
    space: Mapping[str, Range],
    first: Mapping[str, float],
    objective: Callable[[Mapping[str, float]], float],
    trials: int,
    seed: int,
) -> dict[str, float]:
    """The best of `trials` settings: `first`, then those that TPE suggests."""
    distributions = {name: _distribution(each) for name, each in space.items()}
    sampler = optuna.samplers.TPESampler(n_startup_trials=RANDOM_TRIALS, seed=seed)
    with _quiet():
        study = optuna.create_study(direction="maximize", sampler=sampler)
        study.enqueue_trial(dict(first))
        for _ in range(trials):
            trial = study.ask(distributions)
            study.tell(trial, objective(trial.params))
    return study.best_params


def _distribution(values: Range) -> BaseDistribution:
    if isinstance(values.low, int):
        return IntDistribution(values.low, int(values.high), log=values.log)
    return FloatDistribution(values.low, values.high, log=values.log)


@contextmanager
def _quiet() -> Iterator[None]:
    before = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(before)

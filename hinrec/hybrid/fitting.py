"""`fit`: from a network and a target to a hybrid."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hinrec import progress
from hinrec.components.base import Component, Task
from hinrec.components.kinds import KINDS, PAPER
from hinrec.errors import RequestError, suggestion
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.hybrid import weighted
from hinrec.hybrid.model import Hybrid
from hinrec.hybrid.swarm import Trial, swarm_weights
from hinrec.model import splits

WEIGHTINGS = ("learned", "pso", "gain")
MAX_COMPONENTS = 100


def fit(
    network: Network,
    target: Metapath,
    *,
    weights: str = "learned",
    paths: Sequence[Metapath] | None = None,
    kinds: Sequence[str] | None = None,
    threshold: float = 0.0,
    seed: int = 0,
) -> Hybrid:
    """Fit a hybrid that recommends the end of `target` to its start.

    `weights` is `learned` (a ranking loss), or the paper's `pso` (HM-1) or `gain` (HM-IGW).
    `paths` replaces the metapaths that the schema suggests, and `kinds` the kinds of component.
    Components whose gain over H(A) is under `threshold` are never built (HM-T0.1, HM-T0.2).
    """
    task = Task(network, target, seed)
    _check(task, weights, threshold)
    components = propose(task, kinds, paths)
    measured = weighted.gains(task, components)
    kept = _passing(task, components, measured[1], threshold)
    components, measured = [components[place] for place in kept], measured[:, kept]
    if weights != "pso":
        return weighted.build(task, components, measured)
    split = splits.at_random(network, target, seed=seed)
    trial = Trial.of(weighted.build(Task(split.train, target, seed), components), split, seed)
    found = swarm_weights(trial, seed=seed)
    return replace(weighted.build(task, components, measured), weights=found)


def propose(
    task: Task, kinds: Sequence[str] | None = None, paths: Sequence[Metapath] | None = None
) -> list[Component]:
    """The components of these `kinds` (the paper's by default), from the schema or `paths`."""
    for kind in kinds or ():
        if kind not in KINDS:
            raise RequestError(
                f"There is no kind of component called {kind!r}.{suggestion(kind, KINDS)} "
                f"The kinds: {', '.join(KINDS)}."
            )
    chosen = [each for name, each in KINDS.items() if name in kinds] if kinds else PAPER
    proposals = (each.along(task, paths) if paths else each.propose(task) for each in chosen)
    components = list(dict.fromkeys(each for proposal in proposals for each in proposal))
    return components


def _check(task: Task, weights: str, threshold: float) -> None:
    if weights not in WEIGHTINGS:
        raise RequestError(f"Weights are {', '.join(WEIGHTINGS)}, not {weights!r}.")
    if not 0 <= threshold <= 1:
        raise RequestError(f"A threshold is a share of H(A) from 0 to 1, not {threshold}.")
    if not task.history.nnz:
        name = task.target.name(task.network.schema)
        raise RequestError(f"{name} joins no pairs, so there is nothing to learn from.")


def _passing(
    task: Task, components: list[Component], shares: np.ndarray, threshold: float
) -> np.ndarray:
    kept = np.flatnonzero(shares >= threshold)
    if not len(kept):
        raise RequestError(
            f"No component reaches the threshold {threshold}. The highest has {shares.max():.3f}."
        )
    for place in np.flatnonzero(shares < threshold):
        progress.note(f"Left out {components[place].name(task)}: its gain is {shares[place]:.3f}.")
    return kept

"""`fit`: from a network and a target to a hybrid."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hinrec import compute, progress
from hinrec.components.base import Component, Task
from hinrec.components.kinds import KINDS, PAPER
from hinrec.errors import RequestError, check_choice
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.hybrid import training, weighted
from hinrec.hybrid.folds import SPLITS
from hinrec.hybrid.model import Hybrid
from hinrec.hybrid.swarm import Trial, swarm_weights
from hinrec.model import splits

WEIGHTINGS = ("learned", "pso", "gain")
MAX_COMPONENTS = 100
BYTES_PER_EDGE = 300
"""About how a fit's peak memory grows with the network."""
MAX_BUDGET = 10


def fit(
    network: Network,
    target: Metapath,
    *,
    weights: str = "learned",
    paths: Sequence[Metapath] | None = None,
    kinds: Sequence[str] | None = None,
    threshold: float = 0.0,
    budget: float = 1.0,
    split: str = "random",
    seed: int = 0,
) -> Hybrid:
    """Fit a hybrid that recommends the end of `target` to its start.

    `weights` is `learned` (a ranking loss), or the paper's `pso` (HM-1) or `gain` (HM-IGW).
    `paths` replaces the metapaths that the schema suggests, and `kinds` the kinds of component.
    Components whose gain over H(A) is under `threshold` are never built (HM-T0.1, HM-T0.2).
    `budget` multiplies the work that `learned` may spend on trying metapaths.
    `split` is what `learned` holds out, and so learns to find: `random` edges, the latest in
    `time`, or each source's `last`.
    """
    task = Task(network, target, seed, budget, split)
    _check(task, weights, threshold)
    edges = sum(map(len, network.edges.values()))
    compute.require(BYTES_PER_EDGE * edges, "Fitting a hybrid")
    with compute.one_blas_thread:
        components = propose(task, kinds, paths, paper=weights != "learned")
        if weights != "learned":
            return _papers(task, components, threshold, swarm=weights == "pso")
        if threshold and (personal := [each for each in components if each.paths]):
            components, _ = _passing(task, personal, threshold)
        return training.train(task, components, choose=not paths)


def _papers(task: Task, components: list[Component], threshold: float, swarm: bool) -> Hybrid:
    components, measured = _passing(task, components, threshold)
    if not swarm:
        return weighted.build(task, components, measured)
    split = splits.at_random(task.network, task.target, seed=task.seed)
    fold = Task(split.train, task.target, task.seed)
    trial = Trial.of(weighted.build(fold, components), split, task.seed)
    found = swarm_weights(trial, seed=task.seed)
    return replace(weighted.build(task, components, measured), weights=found)


def propose(
    task: Task,
    kinds: Sequence[str] | None = None,
    paths: Sequence[Metapath] | None = None,
    paper: bool = True,
) -> list[Component]:
    """Components along `paths`, or else from the schema: the `paper`'s, or the default's."""
    components: list[Component] = []
    for kind in _kinds(kinds) if kinds else PAPER if paper else KINDS.values():
        if paths:
            components += kind.along(task, list(dict.fromkeys(paths)))
        elif paper:
            components += kind.propose(task)
        else:
            components += list(kind.essentials(task)) or (kind.propose(task) if kinds else ())
    components = list(dict.fromkeys(components))
    read = {path for component in components for path in component.paths}
    for path in paths or ():
        if path not in read:
            raise RequestError(
                f"No component can use {path.name(task.network.schema)}. A path must start at "
                f"{task.target.start} or {task.target.end}, and suit one of the kinds chosen."
            )
    if not components:
        raise RequestError("This graph has no component of those kinds. Choose others.")
    if paths and len(components) > MAX_COMPONENTS:
        raise RequestError(f"Those paths make over {MAX_COMPONENTS} components. Name fewer.")
    return components


def _kinds(names: Sequence[str]) -> list[type[Component]]:
    for name in names:
        check_choice("kind of component", name, KINDS)
    return [kind for name, kind in KINDS.items() if name in names]


def _check(task: Task, weights: str, threshold: float) -> None:
    check_choice("weighting", weights, WEIGHTINGS)
    check_choice("split", task.split, SPLITS)
    if task.split != "random" and weights != "learned":
        raise RequestError(f"The split {task.split!r} needs learned weights, not {weights!r}.")
    if task.split != "random" and task.network[hop := task.target.hops[0]].time is None:
        raise RequestError(f"{hop.relation} has no times. Choose a random split.")
    if not 0 <= threshold <= 1:
        raise RequestError(f"A threshold is a share of H(A) from 0 to 1, not {threshold}.")
    if not 0 < task.budget <= MAX_BUDGET:
        raise RequestError(f"A budget is above 0 and at most {MAX_BUDGET}, not {task.budget}.")
    if task.seed < 0:
        raise RequestError(f"A seed is 0 or more, not {task.seed}.")
    if not task.history.nnz:
        name = task.target.name(task.network.schema)
        raise RequestError(f"{name} joins no pairs, so there is nothing to learn from.")


def _passing(
    task: Task, components: list[Component], threshold: float
) -> tuple[list[Component], np.ndarray]:
    """The components that reach the threshold, and their gains."""
    measured = weighted.gains(task, components)
    shares = measured[1]
    kept = np.flatnonzero(shares >= threshold)
    if not len(kept):
        raise RequestError(
            f"No component reaches the threshold {threshold}. The highest has {shares.max():.3f}."
        )
    for place in np.flatnonzero(shares < threshold):
        progress.note(f"Left out {components[place].name(task)}: its gain is {shares[place]:.3f}.")
    return [components[place] for place in kept], measured[:, kept]

"""From the name of a preset or baseline and a user's choices to a fitted `Factorisation`."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from numbers import Real

from hinrec import compute, progress
from hinrec.errors import RequestError, check_choice
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.mfhlt.config import MfhltConfig
from hinrec.mfhlt.data.discovery import Discovery
from hinrec.mfhlt.data.features import Feature
from hinrec.mfhlt.data.sites import find_sites
from hinrec.mfhlt.model.factorisation import Factorisation
from hinrec.mfhlt.training.baselines import BASELINES
from hinrec.mfhlt.training.presets import PRESETS, Watcher
from hinrec.mfhlt.training.problem import Problem
from hinrec.model.training import Training


def problem_for(
    training: Training,
    method: str,
    config: MfhltConfig,
    features: Iterable[Feature | Metapath | str] | None = None,
    sites: Iterable[Metapath | str] | None = None,
    gamma: float | Mapping[Metapath | str, float] = 1.0,
) -> Problem:
    check_choice("method", method, [*PRESETS, *BASELINES])
    paths = find_sites(training.network, training.target, sites)
    gammas, discovery = (
        _gammas(training.network, paths, gamma),
        Discovery(training.network, paths, config),
    )
    chosen = discovery.found(method == "default") if features is None else discovery.named(features)
    return Problem(training, gammas, chosen, config)


def solve(method: str, problem: Problem, watcher: Watcher = None) -> Factorisation:
    nodes = sum(problem.size(side) for side in range(len(problem.labels)))
    edges, factors = sum(map(len, problem.network.edges.values())), problem.config.factors or 31
    compute.require(60 * nodes * factors + 280 * edges, "Fitting MFHLT")
    if method in BASELINES:
        model = BASELINES[method](problem).noting({"baseline": method})
    else:
        _note_disjoint_sites(problem)
        model = PRESETS[method](problem, watcher).noting({"preset": method})
    sides = (replace(s, topics=tuple(each.compact() for each in s.topics)) for s in model.sides)
    return replace(model, sides=tuple(sides))


def _gammas(
    network: Network, sites: list[Metapath], gamma: float | Mapping[Metapath | str, float]
) -> dict[Metapath, float]:
    gammas = dict.fromkeys(sites, 1.0 if isinstance(gamma, Mapping) else gamma)
    for name, value in gamma.items() if isinstance(gamma, Mapping) else ():
        site = find_sites(network, sites[0], [name])[-1]
        if site not in gammas:
            raise RequestError(f"gamma is given for {name}, which is not among the sites.")
        gammas[site] = value
    for value in gammas.values():
        if not (isinstance(value, Real) and 1e-6 <= value <= 1e6):
            raise RequestError(f"gamma must be a number from 0.000001 to 1,000,000, not {value!r}.")
    return gammas


def _note_disjoint_sites(problem: Problem) -> None:
    raters, schema = problem.ratings.counts > 0, problem.network.schema
    for site, shared in zip(problem.sites, raters.T @ raters[:, 0], strict=True):
        if not shared:
            other, own = site.path.name(schema), problem.training.target.name(schema)
            progress.note(
                f"No user has ratings on both {other} and {own}, so one tells little of the other. "
                "If accounts belong to the same people, join them with `hinrec link`."
            )

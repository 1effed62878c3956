"""`fit`: from a network and a few optional choices to a model."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from math import isfinite

from hinrec import compute, progress
from hinrec.errors import RequestError, check_choice
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.mfhlt.config import LeakageConfig
from hinrec.mfhlt.data import discovery
from hinrec.mfhlt.data.discovery import content_features, history_features, named_features
from hinrec.mfhlt.data.features import Feature
from hinrec.mfhlt.data.sites import find_sites
from hinrec.mfhlt.scorer import Mfhlt
from hinrec.mfhlt.training.ascent import Ascent, Settings
from hinrec.mfhlt.training.biases import Biases
from hinrec.mfhlt.training.presets import Starter, Watcher, climbed, inferred, tuned
from hinrec.mfhlt.training.problem import Problem
from hinrec.mfhlt.training.variational import factors_for

type Features = Iterable[Feature | Metapath | str] | None
type Sites = Iterable[Metapath | str] | None
type Gamma = float | Mapping[str, float] | Mapping[Metapath | str, float]

PRESETS = ("default", "tuned", "paper")
MAX_FACTORS = 256
MAX_TOPICS = 256
MAX_ITERATIONS = 10_000
TUNED_FACTORS = 10

PAPER = Settings(factors=30, penalty=5, weight_penalty=2, transform_penalty=2, usual_weight=0)
PAPER_ITERATIONS = 10
PAPER_DAMPING = 5


def fit(
    network: Network,
    target: Metapath,
    *,
    preset: str = "default",
    features: Features = None,
    sites: Sites = None,
    gamma: Gamma = 1.0,
    factors: int | None = None,
    topics: int | None = None,
    joint: bool = True,
    iterations: int | None = None,
    seed: int = 0,
    on_iteration: Watcher | None = None,
) -> Mfhlt:
    """Learn to predict the `target`'s ratings.

    preset: `default` is the Bayesian model; `tuned` is the paper's solver with λ chosen
        by validation; `paper` is the paper's exact model and settings.
    features: metapaths, properties (`Movie.year`) or names from `find_features`. Default: all.
    sites: the other rated relations to learn from. Default: all.
    gamma: the weight of ratings, for all sites or by site.
    factors, topics: the length of q, and the number of topics of each word-like feature.
    joint: whether ratings move the topics.
    iterations: how many the final fit runs, in place of the preset's choice.
    on_iteration: called after each iteration of the final fit.
    """
    check_choice("preset", preset, PRESETS)
    _check_count("factors", factors, MAX_FACTORS)
    _check_count("iterations", iterations, MAX_ITERATIONS)
    _check_count("topics", topics, MAX_TOPICS)
    problem = posed(network, target, features, sites, gamma, seed, history=preset == "default")
    problem = replace(problem, topic_count=topics or problem.topic_count)
    _require_memory(problem, factors or PAPER.factors)
    _note_strangers(problem)
    if preset == "default":
        problem = replace(problem, curved=True)
        model = inferred(problem, factors or factors_for(problem), joint, on_iteration, iterations)
    elif preset == "tuned":
        model = tuned(problem, starter(factors, joint=joint), on_iteration, iterations)
    else:
        problem = replace(problem, alpha=1, beta=1, standardised=False)
        settings = replace(PAPER, factors=factors or PAPER.factors, joint=joint)
        solver = Ascent(problem, Biases.fit(problem.ratings, PAPER_DAMPING), settings)
        model = climbed(solver, iterations or PAPER_ITERATIONS, on_iteration)
    return model.noting({"preset": preset})


def find_features(
    network: Network,
    target: Metapath,
    history: bool = False,
    *,
    features: Features = None,
    sites: Sites = None,
) -> list[Feature]:
    """The content features that a fit finds and, with `history`, those the default preset adds."""
    return posed(network, target, features, sites, history=history).features


def without_leaks(network: Network, target: Metapath, sites: Sites = None) -> Network:
    """The network without the features that were computed from its ratings.

    A comparison calls it before it splits, since all ratings together show a leak best.
    """
    return discovery.without_leaks(network, find_sites(network, target, sites), LeakageConfig())


def posed(
    network: Network,
    target: Metapath,
    features: Features = None,
    sites: Sites = None,
    gamma: Gamma = 1.0,
    seed: int = 0,
    history: bool = False,
) -> Problem:
    """The problem that these choices of `fit` stand for."""
    paths = find_sites(network, target, [sites] if isinstance(sites, str | Metapath) else sites)
    if features is None:
        honest = discovery.without_leaks(network, paths, LeakageConfig())
        chosen = content_features(honest, paths)
        chosen += history_features(honest, paths) if history else []
    else:
        named = [features] if isinstance(features, str | Metapath) else features
        chosen = named_features(network, paths, named)
    return Problem(network, target, _gammas(network, paths, gamma), chosen, seed)


def settings_for(penalty: float, factors: int | None = None) -> Settings:
    """One λ for ε, f and A, with f centred on 1."""
    return Settings(factors or TUNED_FACTORS, penalty, penalty, penalty)


def starter(factors: int | None = None, **changes: bool) -> Starter:
    """The paper's solver for any λ, with these changes to its settings."""

    def start(problem: Problem, biases: Biases, penalty: float) -> Ascent:
        return Ascent(problem, biases, replace(settings_for(penalty, factors), **changes))

    return start


def _gammas(network: Network, sites: list[Metapath], gamma: Gamma) -> dict[Metapath, float]:
    gammas = dict.fromkeys(sites, 1.0 if isinstance(gamma, Mapping) else gamma)
    for name, value in gamma.items() if isinstance(gamma, Mapping) else ():
        site = find_sites(network, sites[0], [name])[-1]
        if site not in gammas:
            raise RequestError(f"γ is given for {name}, which is not among the sites.")
        gammas[site] = value
    if not all(isfinite(value) and 1e-6 <= value <= 1e6 for value in gammas.values()):
        raise RequestError("γ must lie between 0.000001 and 1,000,000.")
    return gammas


def _note_strangers(problem: Problem) -> None:
    raters = problem.ratings.counts > 0
    for site, shared in zip(problem.sites, raters.T @ raters[:, 0], strict=True):
        if not shared:
            other, own = (each.name(problem.network.schema) for each in (site.path, problem.target))
            progress.note(
                f"No user has ratings on both {other} and {own}, so one tells little of the other. "
                "If accounts belong to the same people, join them with `hinrec link`."
            )


def _check_count(name: str, count: int | None, most: int) -> None:
    if count is not None and not 1 <= count <= most:
        raise RequestError(f"The number of {name} must be 1 to {most}, not {count}.")


def _require_memory(problem: Problem, factors: int) -> None:
    nodes = sum(problem.size(side) for side in range(len(problem.labels)))
    edges = sum(map(len, problem.network.edges.values()))
    compute.require(60 * nodes * factors + 280 * edges, "Fitting MFHLT")

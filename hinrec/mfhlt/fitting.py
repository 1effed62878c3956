"""`fit`: from a network and a few optional choices to a model."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from hinrec.errors import RequestError, check_choice
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.mfhlt.config import MfhltConfig
from hinrec.mfhlt.data.discovery import Discovery
from hinrec.mfhlt.data.features import Feature
from hinrec.mfhlt.data.sites import find_sites, training_for
from hinrec.mfhlt.model.factorisation import Factorisation
from hinrec.mfhlt.scorer import MfhltScorer
from hinrec.mfhlt.training import presets
from hinrec.mfhlt.verbs import Mfhlt
from hinrec.model.config import Settings

type Features = Iterable[Feature | Metapath | str] | Metapath | str | None
type Sites = Iterable[Metapath | str] | Metapath | str | None
type Gamma = float | Mapping[Any, float]

PRESETS = tuple(presets.PRESETS)


@dataclass(frozen=True)
class Iteration:
    number: int
    objective: float
    """Minus the log posterior, up to a constant. Lower is better. NaN in the default preset."""
    model: Mfhlt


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
    joint: bool | None = None,
    iterations: int | None = None,
    config: Settings = None,
    keep: Iterable[tuple[str, str]] = (),
    seed: int = 0,
    on_iteration: Callable[[Iteration], None] | None = None,
) -> Mfhlt:
    """Learn to predict the `target`'s ratings.

    preset: `default` is the Bayesian model; `tuned` is the paper's solver with λ chosen
        by validation; `paper` is the paper's exact model and settings.
    features: metapaths, properties (`Movie.year`) or names from `find_features`. Default: all.
    sites: the other rated relations to learn from. Default: all.
    gamma: the weight of ratings, for all sites or by site.
    factors, topics, joint, iterations: these settings of `config`, which they override.
    config: an `MfhltConfig`, a mapping of settings, or a TOML file of them.
    keep: the (label, property) pairs of people to keep, beside those that are features.
    on_iteration: called after each iteration of the final fit.
    """
    check_choice("preset", str(preset), PRESETS)
    given = {"factors": factors, "joint": joint, "iterations": iterations}
    changes: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    changes |= {} if topics is None else {"features": {"topics": topics}}
    scorer = scorer_for(preset, MfhltConfig.of(config).changed(changes), features, sites, gamma)
    training = training_for(network, target, seed)

    def watch(number: int, objective: float, fitted: Factorisation) -> None:
        assert on_iteration
        on_iteration(Iteration(number, objective, Mfhlt(training, scorer.having(training, fitted))))

    return Mfhlt.of(training, scorer.fit(training, watch if on_iteration else None), keep)


def scorer_for(
    method: str, config: MfhltConfig, features: Features, sites: Sites, gamma: Gamma = 1.0
) -> MfhltScorer:
    return MfhltScorer(
        method, config, _several("features", features), _several("sites", sites), gamma
    )


def find_features(
    network: Network,
    target: Metapath,
    history: bool = False,
    *,
    features: Features = None,
    sites: Sites = None,
) -> list[Feature]:
    """The content features that a fit finds and, with `history`, those the default preset adds."""
    discovery, named = _discovery(network, target, sites), _several("features", features)
    return discovery.found(history) if named is None else discovery.named(named)


def without_leaks(network: Network, target: Metapath, sites: Sites = None) -> Network:
    """The network without the features that were computed from its ratings.

    A comparison calls it before it splits, since all ratings together show a leak best.
    """
    return _discovery(network, target, sites).without_leaks()


def _discovery(network: Network, target: Metapath, sites: Sites) -> Discovery:
    return Discovery(network, find_sites(network, target, _several("sites", sites)), MfhltConfig())


def _several(argument: str, given: Features) -> tuple[Any, ...] | None:
    if given is None:
        return None
    several = (
        tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)
    )
    for each in several:
        if not isinstance(each, str | Metapath | Feature):
            raise RequestError(f"{argument} must be names such as 'User-Movie', not {each!r}.")
    return several

"""`fit`: from a network and a target to a hybrid model."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from hinrec import compute
from hinrec.errors import RequestError
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.hybrid.config import HybridConfig
from hinrec.hybrid.ranked import RankedHybrid
from hinrec.hybrid.weighted import WeightedHybrid
from hinrec.model.base import Model
from hinrec.model.config import Settings
from hinrec.model.objective import training_for
from hinrec.model.scorer import Scorer

BYTES_PER_EDGE = 200
"""About how a fit's peak memory grows with the network."""


def fit(
    network: Network,
    target: Metapath,
    *,
    paths: Sequence[Metapath] | None = None,
    scorers: Sequence[Scorer] = (),
    keep: Iterable[tuple[str, str]] = (),
    config: Settings = None,
    **settings: Any,
) -> Model:
    """Fit a hybrid that recommends the end of `target` to its start.

    `settings` are fields of `HybridConfig`. Unless None, they take the place of those in `config`.
    """
    given = {name: value for name, value in settings.items() if value is not None}
    chosen = HybridConfig.of(config).changed(given)
    if chosen.split in ("time", "last") and chosen.weights != "learned":
        raise RequestError(
            f"The split {chosen.split!r} needs learned weights, not {chosen.weights!r}."
        )
    compute.require(BYTES_PER_EDGE * sum(map(len, network.edges.values())), "Fitting a hybrid")
    learns = chosen.weights == "learned"
    repeats = chosen.repeats
    if repeats is None and (chosen.split == "random" or not learns):
        repeats = False
    training = training_for(network, target, chosen.seed, chosen.objective, repeats)
    training = replace(training, config=chosen.training)
    hybrid = (RankedHybrid if learns else WeightedHybrid)(
        chosen, tuple(paths or ()), tuple(scorers)
    )
    with compute.one_blas_thread:
        return Model.of(training, hybrid.fit(training), keep)

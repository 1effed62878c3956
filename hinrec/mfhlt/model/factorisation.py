"""`Factorisation`: all that a fit learned, beside the network that it describes."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.memo import cached_property, memoised
from hinrec.mfhlt.config import MfhltConfig
from hinrec.mfhlt.data.features import stored_nodes
from hinrec.mfhlt.data.sites import Site
from hinrec.mfhlt.model.choice import ChoiceModel
from hinrec.mfhlt.model.neighbourhood import Neighbourhood, TimeNeighbourhood
from hinrec.mfhlt.model.sides import Side
from hinrec.model.file import stored
from hinrec.model.queries import Queries
from hinrec.model.report import FitReport

type Notes = Mapping[str, str | float]


class Moments(NamedTuple):
    """Of what each of a side's features adds to its nodes' vectors."""

    means: np.ndarray
    """Features × width."""
    covariances: np.ndarray
    """Features × width × features × width."""


@stored("mfhlt.factorisation")
@dataclass(frozen=True, eq=False, repr=False)
class Factorisation:
    network: Network
    config: MfhltConfig
    sites: tuple[Site, ...]
    """The target's first."""
    sides: tuple[Side, ...]
    """The users, then each site's items. A side is known by its place here."""
    neighbourhoods: tuple[Neighbourhood, ...] = ()
    time_neighbourhoods: tuple[TimeNeighbourhood, ...] = ()
    choice: ChoiceModel | None = None
    notes: Notes = frozendict()
    """What the fit chose and measured."""
    report: FitReport | None = None
    _shared: dict[Any, Any] = field(default_factory=dict, init=False)

    @property
    def factors(self) -> int:
        return self.sides[1].vectors.shape[1] - 1

    def noting(self, notes: Notes) -> Self:
        return replace(self, notes={**notes, **self.notes})

    def side_of(self, target: Metapath) -> int:
        """The side that the target starts at: 0, or 1 if it runs from items to users."""
        return int(target != self.sites[0].path)

    def path_from(self, side: int) -> Metapath:
        """From the users to the target's items, or from a site's items to the users."""
        return self.sites[side - 1].path.reversed if side else self.sites[0].path

    def nodes(self, side: int, rows: np.ndarray | None = None) -> Queries:
        return stored_nodes(self.network, self.sides[side].label, rows)

    def operand(self, side: int, vectors: np.ndarray, one: int = 1) -> np.ndarray:
        """Users as (q, b, one) or items as (q, one, b), whose dot product is a latent score."""
        size = self.factors
        return np.insert(vectors[:, : size + 1], size + 1 - side, one, axis=1)

    @cached_property
    def operands(self) -> tuple[np.ndarray, np.ndarray]:
        return self.operand(0, self.sides[0].vectors), self.operand(1, self.sides[1].vectors)

    def moments(self, side: int) -> Moments:
        return self.shared(_moments, side)

    def average(self, side: int) -> np.ndarray:
        """The vector of a node with average features and no ε."""
        return self.sides[side].centre + self.moments(side).means.sum(axis=0)

    def shared[T](self, build: Callable[..., T], *arguments: Hashable) -> T:
        """`build(self, *arguments)`, computed once."""
        return memoised(self._shared, (build, *arguments), lambda: build(self, *arguments))


def _moments(model: Factorisation, side: int) -> Moments:
    count, width = model.sides[side].vectors.shape
    topics, step = model.sides[side].topics, -(-count // model.config.moment_nodes)
    nodes = model.nodes(side, np.arange(0, count, step))
    vectors = np.hstack(
        [np.zeros((len(nodes), 0), np.float32), *(each.describe(nodes).vectors for each in topics)]
    )
    means = vectors.mean(axis=0, dtype=float)
    vectors -= means
    covariances = (vectors.T @ vectors / len(nodes)).reshape(2 * (len(topics), width))
    return Moments(means.reshape(len(topics), width), covariances)

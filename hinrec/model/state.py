"""`ModelState`: what a model holds, and how it takes in new events with no refit."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from hinrec import compute, progress
from hinrec.errors import RequestError
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network, Nodes, id_text
from hinrec.graph.projection import pairs
from hinrec.memo import PickledAsFields, cached_property
from hinrec.model import privacy
from hinrec.model.change import Change
from hinrec.model.events import Profile, with_profiles
from hinrec.model.profiles import Description, extended, read_events, read_profile
from hinrec.model.queries import Queries
from hinrec.model.report import FitReport
from hinrec.model.scorer import Scorer, rebound
from hinrec.model.tables import one_id
from hinrec.model.training import Training
lazy from hinrec.api import updating

MOST_PROFILES = 10_000
"""Past so many sources with new events, the events are merged into the network."""
REFIT_SHARE = 0.2
"""The share of the target's edges that may change before a refit is due."""


@dataclass(frozen=True, eq=False, repr=False)
class ModelState(PickledAsFields):
    """A fitted scorer with its network. It never changes: new events give a new one."""

    training: Training
    scorer: Scorer
    profiles: Mapping[str, Profile] = frozendict()
    """By source id: the events that have not been merged into `training` yet."""
    drift: float = 0.0
    """The share of the target's edges that updates have changed since the fit."""
    validation: FitReport | None = None
    """The held-out score of a scorer that does not measure its own."""

    @classmethod
    def of(cls, training: Training, scorer: Scorer, keep: Iterable[tuple[str, str]] = ()) -> Self:
        """A model of a fitted scorer. Of people's properties it has only those used, and `keep`."""
        network = training.network
        fewer = privacy.minimised(network, training.target, {*scorer.properties_used(), *keep})
        if fewer is not network:
            training = replace(training, network=fewer)
            scorer = rebound(scorer, training)
        return cls(training, scorer)

    @property
    def target(self) -> Metapath:
        return self.training.target

    @cached_property
    def network(self) -> Network:
        """The model's own copy of the graph, with all the events that it has been given."""
        if not self.profiles:
            return self.training.network
        return with_profiles(self.training.network, self.target.start, [*self.profiles.values()])

    @property
    def sources(self) -> Nodes:
        return self.network.nodes[self.target.start]

    @property
    def targets(self) -> Nodes:
        if self.target.start == self.target.end:
            return self.sources
        return self.training.network.nodes[self.target.end]

    @cached_property
    def history(self) -> csr_array:
        """Sources × targets: the pairs that the network has."""
        return pairs(self.network, self.target)

    @property
    def refit_due(self) -> bool:
        """Whether updates have changed so much of the graph that a new fit would do better."""
        return self.drift >= REFIT_SHARE

    def add(self, label: str, id: object, profile: Description) -> tuple[Self, list[str]]:
        """A model that knows a new node or more of a known one, and the neighbours it did not know.

        `model.add("User", "zoe", {"Business": {"b1": 5, "b2": 3}, "User": ["ann"]})`
        """
        label = self._end(label)
        new, unknown = read_profile(self.training, label, one_id("id", id), profile)
        if unknown and self.profiles.keys() & set(unknown):
            return self.merged().add(label, id, profile)
        if label == self.target.start:
            return self._with([new]), unknown
        new = extended(self.training, Profile(new.id), new)
        return self.on(with_profiles(self.network, label, [new])), unknown

    def with_events(self, events: Iterable[Mapping[str, Any]]) -> tuple[Self, list[str]]:
        """A model whose next lists reflect these events, and the target ids that it did not know.

        An event has a `source`, a `target`, and perhaps a `type`, `rating` and `time`. Its cost
        does not grow with the graph. Other sources' lists change at the next `update`.
        """
        profiles, unknown = read_events(self.training, events)
        return self._with(profiles), unknown

    def update(self, graph: Any = None) -> Self:
        """This model, with no refit, on a graph as it is now or with a frame of further events.

        `graph` is anything that `connect` takes. What it no longer has is gone from the model.
        """
        updated = self.on(updating.later_network(self, graph))
        if updated.refit_due:
            progress.note(
                f"{updated.drift:.0%} of the edges have changed since the fit. Fit again."
            )
        return updated

    def on(self, network: Network) -> Self:
        """This model, with no refit, on a later state of its network."""
        change = Change(self.training, replace(self.training, network=network))
        drift = self.drift + change.share
        with compute.one_blas_thread:
            scorer = self.scorer.update(change)
        return replace(self, training=change.after, scorer=scorer, profiles={}, drift=drift)

    def merged(self) -> Self:
        """This model with its events merged into the network, so that they count for everyone."""
        return self.on(self.network) if self.profiles else self

    def knows(self, source: object) -> bool:
        """Whether there is a source of this id."""
        return id_text(source) in self.profiles or self._ends[0].find([source])[0] >= 0

    def queries(self, ids: Sequence[str] | np.ndarray, strict: bool = True) -> Queries:
        """What is known now about these sources. If `strict`, an unknown id is an error."""
        known = self._ends[0]
        positions, profiles = known.find(ids), {}
        if self.profiles:
            own = np.where(positions >= 0, known.id_array[positions], np.array(ids, dtype=object))
            profiles = {row: self.profiles[id] for row, id in enumerate(own) if id in self.profiles}
        queries = Queries(self.training, positions, profiles)
        if strict and positions.min(initial=0) < 0:
            known.locate(ids[row] for row in np.flatnonzero(unknown(queries)).tolist())
        return queries

    @property
    def _ends(self) -> tuple[Nodes, Nodes]:
        """The sources and the targets that the scorer has positions for."""
        nodes = self.training.network.nodes
        return nodes[self.target.start], nodes[self.target.end]

    def _with(self, new: list[Profile]) -> Self:
        known, profiles = self._ends[0], dict(self.profiles)
        for profile, position in zip(new, known.find(each.id for each in new), strict=True):
            id = profile.id if position < 0 else known.id_array[position]
            profiles[id] = extended(self.training, profiles.get(id) or Profile(id), profile)
        model = replace(self, profiles=profiles)
        return model.merged() if len(profiles) > MOST_PROFILES else model

    def _end(self, label: str) -> str:
        label = self.training.network.schema.label(str(label))
        if label not in (self.target.start, self.target.end):
            raise RequestError(f"This model is about {self.target.start} and {self.target.end}.")
        return label


def unknown(queries: Queries) -> np.ndarray:
    """Mark the queries about which nothing at all is known."""
    marks = queries.sources < 0
    marks[list(queries.profiles)] = False
    return marks

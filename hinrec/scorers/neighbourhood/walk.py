"""Random walks from a source to the targets, along any metapath that joins the two."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from math import ceil
from typing import Self

import numpy as np
from scipy.sparse import csr_array, eye_array

from hinrec.graph import factored
from hinrec.graph.metapath import Metapath
from hinrec.graph.schema import Relation
from hinrec.linalg.kernels import Rows
from hinrec.linalg.matrices import inverse, pruned, scaled, stochastic
from hinrec.model.queries import Queries
from hinrec.model.training import Training
from hinrec.scorers import citations, encodings
from hinrec.scorers.citations import Citation, Pair
from hinrec.scorers.component import Component, Search
from hinrec.scorers.config import WalkConfig
from hinrec.scorers.weights import SparseProduct

type Route = tuple[Metapath, ...]


class RandomWalk(Component):
    """s(u, i) = the probability that a walk from u along the path ends at i.

    It starts towards what u rated or weighted highly, and from an attribute it prefers popular
    targets.
    """

    config: WalkConfig = WalkConfig()
    steps: Route = ()
    """The path cut into steps. Left empty, each hop is one."""

    kind = "walk"

    @classmethod
    def variants(cls, search: Search) -> Iterable[Self]:
        """The shortest and cheapest routes first, for as long as the budget lasts."""
        training, config = search.training, search.config.walk
        work = {route: _work(training, route, config) for route in _routes(training, config)}
        routes = sorted(work, key=lambda route: (len(route), work[route]))
        routes = routes[: ceil(config.max_walks * search.budget)]
        spent = np.cumsum([work[route] for route in routes])
        affordable = max(1, int(np.searchsorted(spent, config.work * search.budget)))
        return [cls((sum(route[1:], route[0]),), config, route) for route in routes[:affordable]]

    @classmethod
    def along(cls, search: Search, paths: Sequence[Metapath]) -> Iterable[Self]:
        target = search.training.target
        joining = (p for p in paths if (p.start, p.end) == (target.start, target.end))
        return [cls((path,), search.config.walk) for path in joining if path != target]

    @property
    def route(self) -> Route:
        return self.steps or tuple(Metapath((hop,)) for hop in self.paths[0].hops)

    @property
    def must_earn_weight(self) -> bool:
        return len(self.route) >= self.config.max_hops

    @property
    def is_user_based(self) -> bool:
        target = self.training.target
        return self.route == (target, target.reversed, target)

    def restricted(self, useful: Collection[Relation]) -> Self | None:
        return self if self.reads_only(useful) else None

    def encode(self, queries: Queries) -> Rows:
        return encodings.preferences(queries, self.route[0])

    def weights(self) -> SparseProduct:
        """A step that compacting leaves alone is pruned once, for all the walks that take it."""
        training, config, onward = self.training, self.config, self.route[1:]
        if not onward:
            return SparseProduct([training.shared(identity)])
        if config.max_peers and len(onward) > 1 and onward[-1] == training.target:
            first = [training.shared(_pruned_transitions, step, config) for step in onward[:-2]]
            peers = training.shared(_to_peers, onward[-2], config)
            return SparseProduct([*first, peers, training.history], config.max_peers)
        steps = [training.shared(_transitions, step, config) for step in onward]
        factors = []
        for factor in factored.compacted(steps):
            same = [step for step, each in zip(onward, steps, strict=True) if each is factor]
            shared = training.shared(_pruned_transitions, same[0], config) if same else None
            factors.append(pruned(factor, config.max_edges) if shared is None else shared)
        return SparseProduct(factors, config.beam)

    def cite(self, pair: Pair) -> Citation:
        return citations.along(pair, self.paths[0])


def identity(training: Training) -> csr_array:
    """The weights of a scorer whose encoded queries are already scores of targets."""
    return eye_array(training.shape[1], format="csr", dtype=np.float32)


def _pruned_transitions(training: Training, step: Metapath, config: WalkConfig) -> csr_array:
    return pruned(training.shared(_transitions, step, config), config.max_edges)


def _to_peers(training: Training, step: Metapath, config: WalkConfig) -> csr_array:
    """A step to sources, times the probability of going on to any one of a source's targets."""
    transitions = _transitions(training, step, config)
    return pruned(scaled(transitions, columns=inverse(training.activity)), config.max_peers)


def _transitions(training: Training, step: Metapath, config: WalkConfig) -> csr_array:
    links = training.factors(step)[0] if len(step) == 1 else training.links(step)
    if step.end == training.target.end and step != training.target:
        links = scaled(links, columns=training.popularity + config.popularity_prior)
    return stochastic(links)


def _routes(training: Training, config: WalkConfig) -> Iterator[Route]:
    target = training.target
    level: list[Route] = [(step,) for step in training.steps(target.start)]
    for _ in range(config.max_hops):
        yield from (route for route in level if route[-1].end == target.end and route != (target,))
        longer = ((*route, step) for route in level for step in training.steps(route[-1].end))
        level = list(islice(longer, 10_000))


def _work(training: Training, route: Route, config: WalkConfig) -> float:
    """About how many additions one source's walk takes."""
    nodes, work = 1.0, 0.0
    for step in route:
        reach = nodes * training.shared(_mean_degree, step, config.max_edges)
        nodes, work = min(reach, config.beam, training.links(step).shape[1]), work + reach
    return work


def _mean_degree(training: Training, step: Metapath, most: int) -> float:
    """The mean number of edges that leave a node, counting each node as often as it has edges."""
    degrees = np.diff(training.links(step).indptr)
    return float(np.minimum(degrees, most) @ (degrees / max(degrees.sum(), 1)))

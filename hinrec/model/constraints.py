"""`Constraints`: rules resolved against one network, as masks and positions."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from hinrec import progress
from hinrec.errors import NotFoundError, RequestError, suggestion
from hinrec.graph.metapath import Metapath, parse
from hinrec.graph.network import Nodes
from hinrec.graph.projection import pairs
from hinrec.model.filters import Filter
from hinrec.model.profiles import latest_time
from hinrec.model.queries import Queries
from hinrec.model.rules import Rules
from hinrec.model.training import Training

NEW_FOR = 30 * 86400
"""The seconds after its first event during which a target counts as new."""


@dataclass(frozen=True, eq=False)
class Constraints:
    """A filter is named as the user wrote it, so that `why_not` can say which one applied."""

    filters: Mapping[str, np.ndarray]
    """The masks that hold for everyone."""
    allowed: Mapping[str, np.ndarray]
    """Positions by source id, like `denied`."""
    denied: Mapping[str, np.ndarray]
    excluded: Sequence[tuple[str, Metapath]]
    caps: Mapping[str, tuple[csr_array, int]]
    """By attribute: nodes × its values, and the most entries for one value."""
    boosts: np.ndarray | None
    pins: Mapping[int, int]
    """Positions by rank."""
    new: np.ndarray | None
    new_share: float
    diversity: float
    label: str

    @classmethod
    def of(cls, rules: Rules, training: Training, label: str) -> Self:
        """For lists of the nodes of `label`. Ids that the network lacks are skipped."""
        given: Any = rules  # each setting is in its one checked form
        test, nodes = Filter(training, label), training.network.nodes[label]
        sources = training.network.nodes[training.target.start]
        filters = {f"where {text}": mask for text, mask in test.masks(rules.where)}
        if isinstance(rules.allow, list):
            filters["allow"] = _mask(len(nodes), _found(nodes, rules.allow))
        if rules.deny and isinstance(rules.deny, list):
            filters["deny"] = ~_mask(len(nodes), _found(nodes, rules.deny))
        factors = [np.where(test.meeting(text), by, 1.0) for text, by in given.boost.items()]
        pins = zip(given.pin.values(), nodes.find(given.pin).tolist(), strict=True)
        new = None
        if rules.new_share:
            masks = [mask for _, mask in test.masks(rules.new_if)]
            new = np.all(masks, axis=0) if masks else training.shared(new_nodes, label)
        return cls(
            filters,
            _by_source(sources, nodes, rules.allow),
            _by_source(sources, nodes, rules.deny),
            [(name, path) for name in rules.exclude_via for path in _paths(training, name)],
            {key: (test.attribute(key), most) for key, most in given.cap.items()},
            np.prod(factors, axis=0) if factors else None,
            {rank: position for rank, position in pins if position >= 0},
            new,
            rules.new_share,
            rules.diversity,
            label,
        )

    @property
    def personal(self) -> bool:
        """Whether the filters differ between sources."""
        return bool(self.allowed or self.denied or self.excluded)

    @property
    def rearranges(self) -> bool:
        """Whether a list is more than the best that pass the filters, in order."""
        others = self.caps or self.pins or self.new_share or self.diversity
        return bool(others) or self.boosts is not None

    def masks(self, queries: Queries, ids: Sequence[str]) -> Iterator[tuple[str, np.ndarray]]:
        """Each filter's name and mask: one for all the queries, or a row for each."""
        yield from self.filters.items()
        network = queries.training.network
        sources = network.nodes[queries.training.target.start]
        shape = len(queries), len(network.nodes[self.label])
        for name, lists, keeps in ("allow", self.allowed, True), ("deny", self.denied, False):
            if lists:
                mask = np.ones(shape, bool)
                for row, id in enumerate(own_ids(sources, ids)):
                    if id in lists:
                        mask[row] = _mask(shape[1], lists[id]) == keeps
                yield name, mask
        for name, path in self.excluded:
            reached = queries.all_edges(path.hops[0]).matrix
            for hop in path.hops[1:]:
                reached = reached @ network[hop].matrix
            yield f"exclude_via {name}", reached.toarray() == 0

    def mask(self, queries: Queries, ids: Sequence[str]) -> np.ndarray | None:
        """What passes every filter, or None if there are none."""
        passing = None
        for _, mask in self.masks(queries, ids):
            passing = mask if passing is None else passing & mask
        return passing


def unknown_ids(rules: Rules, nodes: Nodes, knows_source: Callable[[str], bool]) -> list[str]:
    """The ids in `allow`, `deny` and `pin` that are not among the nodes, or are no source's."""
    ids = list(map(str, rules.pin))
    sources: list[str] = []
    for given in rules.allow or (), rules.deny:
        sources += given if isinstance(given, dict) else ()
        for each in given.values() if isinstance(given, dict) else [given]:
            ids += map(str, each)
    missing = [ids[place] for place in np.flatnonzero(nodes.find(ids) < 0)]
    return list(dict.fromkeys(missing + [id for id in sources if not knows_source(id)]))


def report_unknown(ids: list[str], nodes: Nodes) -> None:
    """A warning, which Python shows even where no logging is set up."""
    if ids:
        shown = ", ".join(map(repr, ids[:5])) + f" and {len(ids) - 5:,} more" * (len(ids) > 5)
        message = f"The rules name ids that the model lacks, which were skipped: {shown}."
        progress.log.warning("%s", message + nodes.site_hint(ids[0]))


def own_ids(nodes: Nodes, ids: Sequence[str]) -> list[str]:
    """The ids, with each alias replaced by its node's own id."""
    found = zip(ids, nodes.find(ids), strict=True)
    return [id if position < 0 else nodes.id_array[position] for id, position in found]


def new_nodes(training: Training, label: str) -> np.ndarray:
    """Mark the nodes with no edge of the target, or whose first is recent."""
    path = training.target.reversed if label == training.target.end else training.target
    if len(path) > 1:
        return np.diff(pairs(training.network, path).indptr) == 0
    edges = training.network[path.hops[0]]
    first = np.full(edges.matrix.shape[0], np.inf)
    times = np.full(len(edges), np.nan) if edges.time is None else edges.time
    np.minimum.at(first, edges.sources, np.nan_to_num(times, nan=-np.inf))
    if edges.repeats:
        np.fmin.at(first, edges.sources[edges.repeats.entries], edges.repeats.times)
    return first > training.shared(latest_time) - NEW_FOR


def _paths(training: Training, name: str) -> list[Metapath]:
    """The hops of this type from the sources to the targets, forwards if any, or a metapath."""
    schema, target = training.network.schema, training.target
    hops = schema.hops(target.start, target.end)
    if typed := [hop for hop in hops if hop.relation.type.casefold() == name.casefold()]:
        return [Metapath((hop,)) for hop in [h for h in typed if not h.backward] or typed]
    if "-" not in name:
        types = sorted({hop.relation.type for hop in hops})
        raise NotFoundError(
            f"exclude_via: no relation {name!r} joins {target.start} to {target.end}."
            f"{suggestion(name, types)} Choose from {', '.join([*types, 'or give a metapath'])}."
        )
    path = parse(name, schema)
    if (path.start, path.end) != (target.start, target.end):
        raise RequestError(f"exclude_via: {name} must lead from {target.start} to {target.end}.")
    return [path]


def _by_source(sources: Nodes, nodes: Nodes, given: object) -> dict[str, np.ndarray]:
    lists: dict[str, list[str]] = {}
    if isinstance(given, dict):
        for id, ids in zip(own_ids(sources, list(given)), given.values(), strict=True):
            lists.setdefault(id, []).extend(ids)
    return {id: _found(nodes, ids) for id, ids in lists.items()}


def _found(nodes: Nodes, ids: Sequence[object]) -> np.ndarray:
    positions = nodes.find(ids)
    return positions[positions >= 0]


def _mask(size: int, positions: np.ndarray) -> np.ndarray:
    mask = np.zeros(size, bool)
    mask[positions] = True
    return mask

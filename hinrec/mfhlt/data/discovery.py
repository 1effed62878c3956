"""Finding the features of a graph from its schema, or by name."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd

from hinrec import progress
from hinrec.errors import NotFoundError, RequestError, suggestion
from hinrec.graph.metapath import Metapath, parse
from hinrec.graph.network import Network
from hinrec.graph.projection import project
from hinrec.memo import cached_property
from hinrec.mfhlt.config import MfhltConfig
from hinrec.mfhlt.data.content import TextFeature, VectorFeature
from hinrec.mfhlt.data.features import (
    CategoryFeature,
    Feature,
    Kind,
    Measure,
    NumberFeature,
    RelationFeature,
    stored_nodes,
)
from hinrec.mfhlt.data.leakage import MeanRatings, named_numbers
from hinrec.mfhlt.data.sites import is_rated, ratings_of
from hinrec.model.queries import Queries


@dataclass(frozen=True, eq=False)
class Discovery:
    """The features that a network offers for the users and for the items of some sites."""

    network: Network
    sites: list[Metapath]
    config: MfhltConfig

    def found(self, history: bool) -> list[Feature]:
        """The content features that do not leak and, with `history`, those made of the edges."""
        honest = [each for each in self._content if each not in self.leaks]
        return honest + (list(self._history(self.without_leaks())) if history else [])

    def named(self, names: Iterable[Feature | Metapath | str]) -> list[Feature]:
        """From metapaths, properties (`Movie.year`) and the names that a model's summary shows."""
        properties = (each for label in self._labels for each in self._properties(label))
        others = (*properties, *self._history(self.network)) if (names := list(names)) else ()
        known = {each.name: each for each in others}
        known |= {f"{each.label}.{key}": each for each in known.values() for key in each.keys}
        found: dict[str, Feature] = {}
        for each in names:
            if isinstance(each, str) and each in known:
                each = known[each]
            elif isinstance(each, str) and "." in each and "-" not in each:
                raise NotFoundError(
                    f"The feature {each!r} is not a property with two or more values."
                    f"{suggestion(each, known)}"
                )
            elif isinstance(each, str | Metapath):
                each = self._relation(parse(each, self.network.schema))
            if each.label not in self._labels:
                labels = " or ".join(self._labels)
                raise RequestError(f"The feature {each.name} must start at {labels}.")
            found[each.name] = each
        return list(found.values())

    @cached_property
    def leaks(self) -> list[Feature]:
        """The content features that were computed from the sites' ratings."""
        paths = [path for site in self.sites for path in (site, site.reversed)]
        means = cache(lambda path: MeanRatings.of(ratings_of(self.network, path)))
        leaks = [
            feature
            for feature in self._content
            if self._leaks(feature, (means(path) for path in paths if path.start == feature.label))
        ]
        for feature in leaks:
            progress.note(
                f"Left out {feature.name}: it seems to be computed from the ratings, so it would "
                "give away the ones to predict. Name it as a feature to use it anyway."
            )
        return leaks

    def without_leaks(self) -> Network:
        """The network in which the properties and relations that leak are empty."""
        nodes, edges = dict(self.network.nodes), dict(self.network.edges)
        for feature in self.leaks:
            if isinstance(feature, RelationFeature):
                relation = feature.path.hops[0].relation
                edges[relation] = edges[relation].keep(np.zeros(len(edges[relation]), bool))
            elif isinstance(feature, VectorFeature):
                vectors = {
                    k: v for k, v in nodes[feature.label].vectors.items() if k != feature.key
                }
                nodes[feature.label] = replace(nodes[feature.label], vectors=vectors)
            else:
                own, blank = nodes[feature.label], dict.fromkeys(feature.keys, np.nan)
                nodes[own.label] = replace(own, properties=own.properties.assign(**blank))
        return replace(self.network, nodes=nodes, edges=edges) if self.leaks else self.network

    @property
    def _labels(self) -> list[str]:
        return list(dict.fromkeys([self.sites[0].start, *(site.end for site in self.sites)]))

    @cached_property
    def _content(self) -> list[Feature]:
        """Every unrated relation and every usable property."""
        network = self.network
        found: list[Feature] = []
        for label in self._labels:
            hops = [hop for hop in network.schema.hops(label) if not is_rated(network, hop)]
            found += [self._relation(Metapath((hop,))) for hop in hops if len(network[hop])]
            found += filter(self._recurs, self._properties(label))
        return found

    def _history(self, network: Network) -> Iterator[Feature]:
        """What each user rated and who rated each item, when, and how many edges each node has."""
        for label in self._labels:
            for hop in network.schema.hops(label):
                path, timed = Metapath((hop,)), network.edges[hop.relation].time is not None
                name, rated = path.name(network.schema), bool({path, path.reversed} & {*self.sites})
                if rated:
                    yield replace(self._relation(path), kind="words")
                if rated and timed:
                    yield from self._number(f"time of {name}", label, "time", path)
                if rated or (len(network[hop]) and not is_rated(network, hop)):
                    yield from self._number(f"number of {name}", label, "degree", path)

    def _relation(self, path: Metapath) -> RelationFeature:
        """A category if no node has two neighbours along the path, and else word-like."""
        network = self.network
        if len(path) == 1:
            most = np.diff(network[path.hops[0]].matrix.indptr)
        else:
            most = project(network, path).entry_bounds()
        kind: Kind = "category" if most.max(initial=0) <= 1 else "words"
        name, size = path.name(network.schema), len(network.nodes[path.end])
        return RelationFeature(name, path.start, kind, path, size)

    def _properties(self, label: str) -> Iterator[Feature]:
        nodes = self.network.nodes[label]
        for key, column in nodes.properties.items():
            if pd.api.types.is_numeric_dtype(column):
                yield from self._number(f"{label}.{key}", label, "property", key)
            elif key not in ("name", *nodes.texts) and column.nunique() > 1:
                levels = tuple(sorted(column.dropna().unique()))
                yield CategoryFeature(f"{label}.{key}", label, "category", key, levels)
        config = self.config.features
        yield from filter(None, [TextFeature.of(nodes, config)])
        yield from filter(None, (VectorFeature.of(nodes, key, config) for key in nodes.vectors))

    def _number(self, name: str, label: str, measure: Measure, of: str | Metapath) -> list[Feature]:
        """The feature with knots at its quantiles, or nothing if it does not vary."""
        number = NumberFeature(name, label, "number", measure, of)
        values = number.values(self._nodes[label])
        values = values[np.isfinite(values)]
        if not len(values) or values.min() == values.max():
            return []
        knots = np.quantile(values, self.config.features.quantiles, method="nearest")
        if measure == "degree":  # the few nodes with many edges have most of the ratings
            knots = np.expm1(np.linspace(0, np.log1p(knots.max()), len(knots))).round()
        return [replace(number, knots=tuple(np.unique(knots).tolist()))]

    @cached_property
    def _nodes(self) -> dict[str, Queries]:
        return {label: stored_nodes(self.network, label) for label in self._labels}

    def _recurs(self, feature: Feature) -> bool:
        """False for addresses, links and other text that differs from node to node."""
        if not isinstance(feature, CategoryFeature):
            return True
        column = self.network.nodes[feature.label].properties[feature.key]
        return 2 * len(feature.levels) <= column.count()

    def _leaks(self, feature: Feature, means: Iterable[MeanRatings]) -> bool:
        """Review words and queries do not: what a held-out rating brought is held out with it."""
        if isinstance(feature, RelationFeature):
            edges = self.network.edges[feature.path.hops[0].relation]
            if edges.provenance or edges.query:
                return False
        nodes, config = self._nodes[feature.label], self.config.leakage
        words, values = feature.read(nodes), np.full(len(nodes), np.nan)
        if isinstance(feature, NumberFeature):
            values = feature.values(nodes)
        elif feature.kind == "category":
            values = named_numbers(words, feature.words(self.network))
        return any(
            own.tracked_by(values, config) or own.known_to(words, config, feature.kind == "vector")
            for own in means
        )

"""Finding the features of a graph from its schema, or by name."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from hinrec import progress
from hinrec.errors import NotFoundError, RequestError, suggestion
from hinrec.graph.metapath import Metapath, parse
from hinrec.graph.network import Network
from hinrec.graph.projection import project
from hinrec.mfhlt.config import LeakageConfig
from hinrec.mfhlt.data.features import Feature, Levels, Neighbours, Number
from hinrec.mfhlt.data.leakage import MeanRatings, named_numbers
from hinrec.mfhlt.data.sites import is_rated, ratings_of

_QUANTILES = (0, 0.05, 0.2, 0.4, 0.6, 0.8, 0.95, 1)


def content_features(network: Network, sites: list[Metapath]) -> list[Feature]:
    """Every unrated relation and every usable property of the users and of each site's items."""
    found: list[Feature] = []
    for label in _labels(sites):
        hops = [hop for hop in network.schema.hops(label) if not is_rated(network, hop)]
        found += [_neighbours(network, Metapath((hop,))) for hop in hops if len(network[hop])]
        properties = _properties(network, label)
        found += [f for f in properties if not isinstance(f, Levels) or _recurs(network, f)]
    return found


def without_leaks(network: Network, sites: list[Metapath], config: LeakageConfig) -> Network:
    """The network with no values in the properties and relations that hold the sites' ratings."""
    paths = [path for site in sites for path in (site, site.reversed)]
    means = cache(lambda path: MeanRatings.of(ratings_of(network, path)))
    nodes, edges = dict(network.nodes), dict(network.edges)
    for feature in content_features(network, sites):
        own = (means(path) for path in paths if path.start == feature.label)
        if not _leaks(network, feature, own, config):
            continue
        progress.note(
            f"Left out {feature.name}: it seems to be computed from the ratings, so it would give "
            "away the ones to predict. Name it as a feature to use it anyway."
        )
        if isinstance(feature, Neighbours):
            relation = feature.path.hops[0].relation
            edges[relation] = edges[relation].keep(np.zeros(len(edges[relation]), bool))
        else:
            key = feature.name.removeprefix(f"{feature.label}.")
            properties = nodes[feature.label].properties.assign(**{key: np.nan})
            nodes[feature.label] = replace(nodes[feature.label], properties=properties)
    return replace(network, nodes=nodes, edges=edges)


def history_features(network: Network, sites: list[Metapath]) -> list[Feature]:
    """What each user rated and who rated each item, when, and how many edges each node has."""
    found: list[Feature] = []
    for label in _labels(sites):
        for hop in network.schema.hops(label):
            path, edges = Metapath((hop,)), network[hop]
            name, rated = path.name(network.schema), path in sites or path.reversed in sites
            if rated:
                found.append(replace(_neighbours(network, path), kind="words"))
            if rated and edges.time is not None:
                found += _knotted(network, Number(f"time of {name}", label, "time", path))
            if rated or not is_rated(network, hop):
                found += _knotted(network, Number(f"number of {name}", label, "degree", path))
    return found


def named_features(
    network: Network, sites: list[Metapath], named: Iterable[Feature | Metapath | str]
) -> list[Feature]:
    """Read metapaths, properties (`Movie.year`) and the names that a model's summary shows."""
    labels = _labels(sites)
    known = {each.name: each for label in labels for each in _properties(network, label)}
    known |= {each.name: each for each in history_features(network, sites)}
    found: dict[str, Feature] = {}
    for each in named:
        if isinstance(each, str) and each in known:
            each = known[each]
        elif isinstance(each, str) and "." in each and "-" not in each:
            raise NotFoundError(
                f"{each!r} is no property with two or more values.{suggestion(each, known)}"
            )
        elif isinstance(each, str | Metapath):
            each = _neighbours(network, parse(each, network.schema))
        if each.label not in labels:
            raise RequestError(f"The feature {each.name} must start at {' or '.join(labels)}.")
        found[each.name] = each
    return list(found.values())


def _labels(sites: list[Metapath]) -> list[str]:
    return list(dict.fromkeys([sites[0].start, *(site.end for site in sites)]))


def _neighbours(network: Network, path: Metapath) -> Neighbours:
    """A category if no node has two, else word-like."""
    single = project(network, path).entry_bounds().max(initial=0) <= 1
    kind, size = "category" if single else "words", len(network.nodes[path.end])
    return Neighbours(path.name(network.schema), path.start, kind, path, size)  # type: ignore[arg-type]


def _properties(network: Network, label: str) -> Iterator[Feature]:
    for key, column in network.nodes[label].properties.items():
        name = f"{label}.{key}"
        if pd.api.types.is_numeric_dtype(column):
            yield from _knotted(network, Number(name, label, "property", key))
        elif key != "name" and column.nunique() > 1:
            yield Levels(name, label, key, tuple(sorted(column.dropna().unique())))


def _knotted(network: Network, number: Number) -> list[Feature]:
    """The feature with knots at its quantiles, or nothing if it does not vary."""
    values = number.values(network)
    values = values[np.isfinite(values)]
    if not len(values) or values.min() == values.max():
        return []
    knots = np.quantile(values, _QUANTILES, method="nearest")
    if number.measure == "degree":  # the few nodes with many edges have most of the ratings
        knots = np.expm1(np.linspace(0, np.log1p(knots[-1]), len(knots))).round()
    return [replace(number, knots=tuple(np.unique(knots).tolist()))]


def _recurs(network: Network, feature: Levels) -> bool:
    """Not so for addresses, links and other text that differs from node to node."""
    return 2 * len(feature.levels) <= network.nodes[feature.label].properties[feature.key].count()


def _leaks(
    network: Network, feature: Feature, means: Iterable[MeanRatings], config: LeakageConfig
) -> bool:
    """Review words and queries are honest: what a held-out rating brought leaves with it."""
    if isinstance(feature, Neighbours):
        edges = network.edges[feature.path.hops[0].relation]
        if edges.provenance or edges.query:
            return False
    words = feature.counts(network, np.arange(len(network.nodes[feature.label])))
    values = np.full(words.shape[0], np.nan)
    if isinstance(feature, Number):
        values = feature.values(network)
    elif feature.kind == "category":
        values = named_numbers(words, feature.words(network))
    return any(each.tracked_by(values, config) or each.known_to(words, config) for each in means)

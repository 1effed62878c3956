"""Finding the features of a graph from its schema, or by name."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from hinrec import progress
from hinrec.errors import NotFoundError, RequestError, suggestion
from hinrec.graph.metapath import Metapath, parse
from hinrec.graph.network import Network
from hinrec.graph.projection import project
from hinrec.mfhlt.data.features import Feature, Levels, Neighbours, Number
from hinrec.mfhlt.data.sites import is_rated, ratings_of

_QUANTILES = (0, 0.05, 0.2, 0.4, 0.6, 0.8, 0.95, 1)


def content_features(network: Network, sites: list[Metapath]) -> list[Feature]:
    """Every unrated relation and every usable property of the users and of each site's items."""
    found: list[Feature] = []
    for label in _labels(sites):
        hops = [hop for hop in network.schema.hops(label) if not is_rated(network, hop)]
        found += [_neighbours(network, Metapath((hop,))) for hop in hops if len(network[hop])]
        for feature in _properties(network, label):
            if isinstance(feature, Number) and _summarises_ratings(network, feature, sites):
                progress.note(
                    f"Left out {feature.name}: it seems to sum up the ratings themselves. "
                    "Name it as a feature to use it."
                )
            elif not isinstance(feature, Levels) or _recurs(network, feature):
                found.append(feature)
    return found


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


def _summarises_ratings(network: Network, number: Number, sites: list[Metapath]) -> bool:
    """A site's "average stars" contains the ratings to be predicted, held-out ones too."""
    values = number.values(network)
    for path in (p for site in sites for p in (site, site.reversed) if p.start == number.label):
        ratings = ratings_of(network, path)
        counts = np.diff(ratings.indptr)
        both = np.isfinite(values) & (counts > 0)
        if both.sum() < 3:
            continue
        own, means = values[both], ratings.sum(axis=1)[both] / counts[both]
        (spread, shared), (_, other) = np.cov(own, means, aweights=counts[both])
        same_scale = abs(own - means).mean() < ratings.data.std()
        if shared > (0.5 if same_scale else 0.9) * np.sqrt(spread * other) > 0:
            return True
    return False

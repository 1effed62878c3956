"""Finding the neighbourhoods of residuals, and weighting them on the held-out ratings."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from scipy.sparse import csr_array, vstack
lazy from scipy.optimize import nnls

from hinrec import compute
from hinrec.linalg import kernels
from hinrec.linalg.matrices import inverse, pruned, scaled, unit_length
from hinrec.linalg.neighbours import nearest_by_degree
from hinrec.mfhlt.config import ResidualConfig
from hinrec.mfhlt.data.content import TextFeature, VectorFeature
from hinrec.mfhlt.data.features import RelationFeature
from hinrec.mfhlt.model.factorisation import Factorisation
from hinrec.mfhlt.model.neighbourhood import Neighbourhood, TimeNeighbourhood
from hinrec.mfhlt.model.prediction import Pairs
from hinrec.mfhlt.training.problem import Problem
from hinrec.mfhlt.training.validation import Validation
from hinrec.model.content import Content

type Key = tuple[str, int]
"""A neighbourhood's name and side."""
type Search = Callable[[np.ndarray], csr_array]
"""From some nodes to their rows of similarities."""

_LEVELS = 255
"""Similarities are kept as whole numbers up to this, which a model file holds in one byte."""


@dataclass(frozen=True)
class Selection:
    """The neighbourhoods that lower a trial model's held-out error, with their weights."""

    weights: Mapping[Key, float] = frozendict()
    in_time: tuple[TimeNeighbourhood, ...] = ()

    @classmethod
    def of(cls, trial: Factorisation, validation: Validation) -> Self:
        """Those in time are weighted last, so that the others are right where no time is given."""
        config, site, ends = (
            trial.config.residuals,
            trial.sites[0],
            (validation.users, validation.items),
        )
        if len(validation.ratings) < config.min_held_out:
            return cls()
        pairs = Pairs(trial.nodes(0), trial, 0, *ends, validation.times)
        expected = site.expected(pairs.latent())
        errors, slopes = site.standardised(validation.ratings) - expected, site.slope(expected)
        columns = {}
        for (name, side), search in _searches(validation.problem, trial):
            nodes, places = np.unique(ends[side], return_inverse=True)
            residuals, rows = pairs.residuals(1 - side)
            found = Neighbourhood(name, side, search(nodes), config.damping)
            columns[name, side] = slopes * found.at(places, residuals.rows, rows)
        weights = shrunk_weights(columns, errors, config.min_z)
        errors = errors - sum(weight * columns[key] for key, weight in weights.items())
        in_time = [
            TimeNeighbourhood(side, days, config.damping)
            for side, scales in enumerate([config.user_days, config.item_days])
            for days in (() if validation.times is None else scales)
        ]
        timed = shrunk_weights(
            {each: slopes * pairs.term(each) for each in in_time}, errors, config.min_z
        )
        return cls(weights, tuple(replace(each, weight=weight) for each, weight in timed.items()))

    def added_to(self, model: Factorisation, problem: Problem) -> Factorisation:
        found = []
        for (name, side), search in _searches(problem, model):
            if weight := self.weights.get((name, side)):
                similarities = search(np.arange(problem.size(side)))
                similarities.data = np.rint(_LEVELS * similarities.data)
                similarities.eliminate_zeros()
                damping = _LEVELS * model.config.residuals.damping
                found.append(Neighbourhood(name, side, similarities, damping, weight))
        return replace(model, neighbourhoods=tuple(found), time_neighbourhoods=self.in_time)


def shrunk_weights[K: Hashable](
    columns: Mapping[K, np.ndarray], errors: np.ndarray, min_z: float
) -> dict[K, float]:
    """Non-negative least squares with backward elimination, and a garrote of 1 − (min_z / z)².

    Of several columns one may pass by luck, and least squares would weight it far too much.
    """
    columns = dict(columns)
    while columns:
        design = np.column_stack(list(columns.values())).astype(float)
        weights = nnls(design, errors)[0]
        z = weights * (design**2).sum(axis=0) * inverse(np.sqrt(errors**2 @ design**2))
        if z.min() > min_z:
            return dict(zip(columns, (weights * (1 - (min_z / z) ** 2)).tolist(), strict=True))
        del columns[list(columns)[z.argmin()]]
    return {}


def _searches(problem: Problem, model: Factorisation) -> Iterator[tuple[Key, Search]]:
    """Items are compared by factors, content and each relation, and users by history and links."""
    site, config = problem.sites[0].path, problem.config.residuals
    users = problem.ratings.counts[:, 0]
    items = np.diff(problem.ratings.by_item[0].indptr)
    factors = model.sides[1].vectors[:, :-1]
    yield ("factors", 1), partial(_by_factors, factors, config, items)
    for feature, corpus in problem.corpora.items():
        if isinstance(feature, VectorFeature) and feature.label == site.end:
            content = problem.training.content(feature.label)
            yield (feature.name, 1), partial(_by_embedding, content, feature.key, config)
        if isinstance(feature, TextFeature) and feature.label == site.end:
            yield (
                (feature.name, 1),
                partial(_by_words, corpus.counts, config.max_words, config, items),
            )
        if not isinstance(feature, RelationFeature):
            continue
        if feature.label == site.end:
            most = kernels.ALL if feature.path == site.reversed else config.max_words
            yield (feature.name, 1), partial(_by_words, corpus.counts, most, config, items)
        if feature.path == site:
            yield (feature.name, 0), partial(_by_words, corpus.counts, kernels.ALL, config, users)
        elif feature.label == feature.path.end == site.start:
            yield (feature.name, 0), partial(_by_links, corpus.counts, config, users)


def _by_words(
    counts: csr_array, most: int, config: ResidualConfig, degrees: np.ndarray, nodes: np.ndarray
) -> csr_array:
    """The cosine of each node's `most` rarest words, weighted by inverse document frequency."""
    held = counts.sign()
    profiles = pruned(scaled(held, columns=np.log1p(len(degrees) / (held.sum(axis=0) + 1))), most)
    asked = None if len(nodes) == len(degrees) else nodes
    cosines = nearest_by_degree([profiles], config.neighbours, degrees, asked, config.search_work)
    return cosines.power(config.cosine_power)


def _by_links(
    counts: csr_array, config: ResidualConfig, degrees: np.ndarray, nodes: np.ndarray
) -> csr_array:
    """1 for each linked node that has ratings."""
    return pruned(scaled(counts[nodes].sign(), columns=degrees), config.max_links).sign()


def _by_embedding(
    content: Content, key: str, config: ResidualConfig, nodes: np.ndarray
) -> csr_array:
    return content.nearest(key, config.neighbours)[nodes].power(config.cosine_power)


def _by_factors(
    vectors: np.ndarray, config: ResidualConfig, degrees: np.ndarray, nodes: np.ndarray
) -> csr_array:
    """The cosine of centred factors."""
    centred = vectors - vectors.mean(axis=0)
    units = unit_length(centred).astype(np.float32)
    head = np.sort(np.argsort(-degrees, kind="stable")[: config.max_dense_candidates])
    blocks = [nodes[block] for block in compute.row_blocks(len(nodes), 4 * len(head), most=256)]
    found = compute.map_blocks(_nearest_vectors, (units, head, config.neighbours), blocks)
    return vstack(list(found), format="csr").power(config.factor_power)


def _nearest_vectors(shared: tuple[np.ndarray, np.ndarray, int], nodes: np.ndarray) -> csr_array:
    units, head, count = shared
    found = kernels.largest(units[nodes] @ units[head].T * (nodes[:, None] != head), count)
    return found._replace(columns=head.astype(np.uint32)[found.columns], width=len(units)).matrix()

"""Finding the default preset's circles: who is like whom, and how much each likeness counts."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.sparse import csr_array, vstack

from hinrec import compute
from hinrec.linalg import kernels
from hinrec.linalg.matrices import inverse, pruned, scaled
from hinrec.linalg.neighbours import nearest_by_degree
from hinrec.mfhlt.data.features import Neighbours
from hinrec.mfhlt.model.neighbourhood import Circle
from hinrec.mfhlt.scorer import Mfhlt
from hinrec.mfhlt.training.problem import Problem
from hinrec.mfhlt.training.validation import Validation

NEIGHBOURS = 100
MOST_LINKS = 1000
MOST_WORDS = 64
"""Of a content feature, the rarest that a node is compared by."""
MOST_RATED = 5000
"""Only so many items have factors sure enough to be found by them."""
WORK = 1e9
LEAST_EVIDENCE = 2.0
"""In standard errors, how much a circle must explain of the held-out ratings."""
FEWEST_HELD = 500
"""With fewer, a circle that passed by luck would do real harm."""

type Key = tuple[str, int]
"""A circle's name and side."""
type Finder = Callable[[np.ndarray], csr_array]
"""From some nodes to their rows of likeness."""


def weights_for(trial: Mfhlt, validation: Validation) -> dict[Key, float]:
    """The circles that lower the trial model's held-out error, and their weights."""
    if len(validation.ratings) < FEWEST_HELD:
        return {}
    site, pairs = trial.sites[0], (validation.users, validation.items)
    expected, slopes = site.curve(trial.latent(*pairs))
    errors = site.standardised(validation.ratings) - expected
    columns = {}
    for (name, side), find in _finders(validation.problem, trial):
        nodes, places = np.unique(pairs[side], return_inverse=True)
        ends = (pairs[0], places) if side else (places, pairs[1])
        columns[name, side] = slopes * Circle(name, side, find(nodes)).at(trial.misses, *ends)
    return shrunk_weights(columns, errors)


def shrunk_weights(columns: dict[Key, np.ndarray], errors: np.ndarray) -> dict[Key, float]:
    """Least squares, drawn to nothing as the evidence falls to the least that counts.

    Of several circles one may pass by luck, and its weight is then far too large.
    """
    from scipy.optimize import nnls

    columns = dict(columns)
    while columns:
        design = np.column_stack(list(columns.values())).astype(float)
        weights = nnls(design, errors)[0]
        evidence = weights * (design**2).sum(axis=0) * inverse(np.sqrt(errors**2 @ design**2))
        if evidence.min() > LEAST_EVIDENCE:
            weights *= 1 - (LEAST_EVIDENCE / evidence) ** 2
            return dict(zip(columns, weights.tolist(), strict=True))
        del columns[list(columns)[evidence.argmin()]]
    return {}


def with_circles(model: Mfhlt, problem: Problem, weights: Mapping[Key, float]) -> Mfhlt:
    circles = [
        Circle(name, side, find(np.arange(problem.size(side))), weights[name, side])
        for (name, side), find in _finders(problem, model)
        if (name, side) in weights
    ]
    return replace(model, circles=tuple(circles))


def _finders(problem: Problem, model: Mfhlt) -> Iterator[tuple[Key, Finder]]:
    """Items are alike by their factors and by each relation; users by history and by links."""
    site, degrees = problem.sites[0].path, model.degrees
    yield ("factors", 1), partial(_by_factors, model.sides[1].vectors[:, :-1], degrees[1])
    for feature, corpus in problem.corpora.items():
        if not isinstance(feature, Neighbours):
            continue
        if feature.label == site.end:
            most = kernels.ALL if feature.path == site.reversed else MOST_WORDS
            yield (feature.name, 1), partial(_by_words, corpus.counts, most, degrees[1])
        if feature.path == site:
            yield (feature.name, 0), partial(_by_words, corpus.counts, kernels.ALL, degrees[0])
        elif feature.label == feature.path.end == site.start:
            yield (feature.name, 0), partial(_by_links, corpus.counts, degrees[0])


def _by_words(counts: csr_array, most: int, degrees: np.ndarray, nodes: np.ndarray) -> csr_array:
    """The squared cosine, in which rare words count for more."""
    held = counts.sign()
    profiles = pruned(scaled(held, columns=np.log1p(len(degrees) / (held.sum(axis=0) + 1))), most)
    asked = None if len(nodes) == len(degrees) else nodes
    return nearest_by_degree([profiles], NEIGHBOURS, degrees, asked, WORK).power(2)


def _by_links(counts: csr_array, degrees: np.ndarray, nodes: np.ndarray) -> csr_array:
    """1 for each linked node that has ratings. A hub keeps those with the most."""
    return pruned(scaled(counts[nodes].sign(), columns=degrees), MOST_LINKS).sign()


def _by_factors(factors: np.ndarray, degrees: np.ndarray, nodes: np.ndarray) -> csr_array:
    """The eighth power of the cosine: in so few dimensions, only a close match tells."""
    centred = factors - factors.mean(axis=0)
    units = centred * inverse(np.linalg.norm(centred, axis=1, keepdims=True))
    head = np.sort(np.argsort(-degrees, kind="stable")[:MOST_RATED])
    blocks = [nodes[block] for block in compute.row_blocks(len(nodes), 4 * len(head), most=256)]
    found = compute.map_blocks(_nearest_factors, (units.astype(np.float32), head), blocks)
    return vstack(list(found), format="csr").power(8)


def _nearest_factors(shared: tuple[np.ndarray, np.ndarray], nodes: np.ndarray) -> csr_array:
    units, head = shared
    found = kernels.largest(units[nodes] @ units[head].T * (nodes[:, None] != head), NEIGHBOURS)
    columns = head.astype(np.uint32)[found.columns]
    return found._replace(columns=columns, width=len(units)).matrix()

"""`Influence`: how much one kind of evidence adds to the scores of a query's targets."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from hinrec.graph.metapath import Metapath
from hinrec.model.queries import Queries
from hinrec.model.scorer import Scorer

NEGLIGIBLE = 1e-5
"""A smaller change of a score is rounding error."""


@dataclass(frozen=True, eq=False)
class Influence:
    of: Metapath | str
    """The step whose edges are the evidence, or a fact such as `popular` or `trending`."""
    values: np.ndarray
    """For each target, how far its score would fall without this evidence."""
    effects: np.ndarray | None = None
    """For a step: targets × the query's edges, with what each edge adds."""
    by_attribute: Mapping[Metapath, np.ndarray] = frozendict()
    """The part of `effects` that is owed to sharing an attribute, by the step that leads to it."""


def influences(scorer: Scorer, query: Queries, targets: np.ndarray) -> list[Influence]:
    """A scorer's own `influences`, if it tells kinds of evidence apart, or else its history's."""
    if own := getattr(scorer, "influences", None):
        return own(query, targets)
    if not len(query.edges(step := query.training.target).indices):
        return []
    effects = scorer.history_effects(query, targets)
    return [Influence(step, effects.max(axis=1), effects)]

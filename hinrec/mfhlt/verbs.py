"""`Mfhlt`: a model that can also show its topics (sections 3 and 4.2 of the paper)."""

from dataclasses import dataclass

import pandas as pd

from hinrec.errors import RequestError
from hinrec.graph.network import id_text
from hinrec.mfhlt.model.factorisation import Factorisation
from hinrec.mfhlt.model.fold_in import estimates
from hinrec.mfhlt.scorer import MfhltScorer
from hinrec.model.base import Model
from hinrec.model.file import stored
from hinrec.model.tables import Pairs, pair_ids
lazy from hinrec.mfhlt.interpretation import tables


@stored("mfhlt")
@dataclass(frozen=True, eq=False, repr=False)
class Mfhlt(Model):
    """A fitted MFHLT model, or one of its baselines."""

    scorer: MfhltScorer

    @property
    def fitted(self) -> Factorisation:
        """The parameters, as arrays."""
        return self.scorer.fitted

    def features(self) -> pd.DataFrame:
        """A row per feature: its kind, its topics, the nodes that have it, and its strength.

        `strength` is the standard deviation of what it adds to ratings.
        """
        return tables.features(self.fitted)

    def topics(self, feature: str, n: int = 8) -> pd.DataFrame:
        """The `n` likeliest words of each of a feature's topics, the commonest topic first."""
        return tables.topics(self.fitted, feature, n)

    def matches(
        self,
        feature: str,
        other: str,
        *,
        word: str | None = None,
        n: int | None = None,
        most: int | None = None,
    ) -> pd.DataFrame:
        """Which topics of a user feature go with which of an item feature, the strongest first.

        `strength` is (A θ̃)ᵀ(A θ̃) in rating points. With `word`, it is for those who have that word
        of `feature`. `most` keeps each feature's commonest topics, and `n` the strongest rows.
        """
        return tables.matches(self.fitted, feature, other, word, n, most)

    def tastes(
        self, id: object, feature: str | None = None, *, label: str | None = None, n: int = 10
    ) -> pd.DataFrame:
        """The topics that one source (or, given its `label`, one item) matches best.

        `strength` is qᵀ(A θ̃), and `personal` the paper's εᵀ(A θ̃), which leaves its features out.
        """
        network, labels = self.training.network, [side.label for side in self.fitted.sides]
        label = self.target.start if label is None else network.schema.label(str(label))
        if label == self.target.start:
            side, node = self.fitted.side_of(self.target), self.queries([id_text(id)])
        elif label in labels:
            side = labels.index(label)
            node = self.fitted.nodes(side, network.nodes[label].locate([id]))
        else:
            raise RequestError(
                f"This model is about {', '.join(dict.fromkeys(labels))}, not {label}."
            )
        return tables.tastes(self.fitted, side, node, feature, n)

    def reasons(self, pairs: Pairs) -> pd.DataFrame:
        """For each pair, the item's content topic that adds most to the rating (section 6.3.2).

        `word` is the item's own word of that topic, and `top_word` the topic's likeliest.
        """
        source_ids, target_ids = pair_ids(pairs)
        ends = pd.DataFrame({"source": source_ids, "target": target_ids}, dtype="str")
        if self.fitted.side_of(self.target):
            fitted = self.merged().fitted
            users = fitted.sides[0].vectors[self.targets.locate(target_ids)]
            return ends.join(tables.top_reasons(fitted, users, self.sources.locate(source_ids)))
        rows, distinct = pd.factorize(source_ids)
        users = estimates(self.queries(distinct), self.fitted, 0).vectors[rows]
        return ends.join(tables.top_reasons(self.fitted, users, self._ends[1].locate(target_ids)))

"""Item kNN turned round: each target in a history passes its score on to its own neighbours."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from hinrec.components import reasons
from hinrec.components.base import Learned, Reason, Task
from hinrec.components.classic import Knn
from hinrec.components.scorers import Chain
from hinrec.linalg.matrices import padded
from hinrec.model.file import stored


@stored("similar")
@dataclass(frozen=True)
class Similar(Knn):
    """s(u, i) = Σ cos(j, i), over those of the source's targets j that have i as a neighbour."""

    kind = "similar"

    @classmethod
    def propose(cls, task: Task) -> Iterator[Self]:
        return (cls((step,)) for step in task.steps(task.target.end))

    def degrees(self, task: Task) -> np.ndarray:
        return task.popularity

    def extend(self, task: Task, learned: Learned) -> Learned:
        """A new target also becomes a neighbour of its own neighbours, so that it is reached."""
        known, found = learned["neighbours"], super().extend(task, learned)["neighbours"]
        if found is known:
            return learned
        return {"neighbours": found.maximum((found - padded(known, found.shape)).T.tocsr())}

    def scorer(self, task: Task, learned: Learned) -> Chain:
        return Chain([task.history, learned["neighbours"]])

    def reason(self, task: Task, learned: Learned, source: int, target: int) -> Reason:
        cosines = learned["neighbours"][:, [target]].toarray()[:, 0]
        return reasons.through_history(task, source, target, self.link, cosines)

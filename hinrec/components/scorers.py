"""The two forms that a component's scores take. A `Panel` works them out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from hinrec.linalg.kernels import ALL


@dataclass(frozen=True, eq=False)
class Chain:
    """A product of sparse matrices. After each but the last, a source keeps its `beam` largest."""

    factors: Sequence[csr_array]
    beam: int = ALL


@dataclass(frozen=True, eq=False)
class Dots:
    """The dot product of a row for the source and a row for the target."""

    sources: np.ndarray
    targets: np.ndarray

    @classmethod
    def for_everyone(cls, sources: int, scores: np.ndarray) -> Dots:
        return cls(np.ones((sources, 1), np.float32), scores[:, None])


type Scorer = Chain | Dots

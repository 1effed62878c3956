"""Compiled code raises on arrays that do not fit together."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from hinrec.linalg.kernels import Rows
from hinrec.mfhlt.kernels.descent import sweep
from hinrec.mfhlt.kernels.plsi import Corpus
from hinrec.mfhlt.kernels.ridge import Pattern, Regressions, dots
from hinrec.mfhlt.model.neighbourhood import Neighbourhood, Residuals, TimeNeighbourhood


def ones(*shape):
    return np.ones(shape, np.float32)


def solve(indptr=(0, 2), indices=(0, 1), values=2, variances=None, means=(1, 3)):
    pattern = Pattern(np.array(indptr, np.int32), np.array(indices, np.int32))
    regressions = Regressions(pattern, ones(values), ones(2), ones(2, 3), variances)
    return regressions.solve(ones(*means), np.eye(3, dtype=np.float32))


SQUARE = csr_array(ones(3, 3))
CORPUS, NEAR, ROWS = Corpus(SQUARE, 0.1, 0.1), Neighbourhood("x", 1, SQUARE, 1.0), Rows.of(SQUARE)
MISFITS = {
    "a column past the predictors": lambda: solve(indices=(0, 2)),
    "a negative column": lambda: solve(indices=(0, -1)),
    "a row past the entries": lambda: solve(indptr=(0, 3)),
    "too few values": lambda: solve(values=1),
    "too few variances": lambda: solve(variances=ones(1, 3)),
    "too many means": lambda: solve(means=(2, 3)),
    "a pair past the rows": lambda: dots(ones(2, 3), ones(2, 3), [2], [0]),
    "vectors of two lengths": lambda: dots(ones(2, 3), ones(2, 2), [0], [0]),
    "too few words": lambda: CORPUS.assign(ones(3, 2), ones(2, 2)),
    "too few nodes": lambda: CORPUS.fold_in(ones(2, 2), ones(3, 2), np.ones(2, int)),
    "too few steps": lambda: CORPUS.fold_in(ones(3, 2), ones(3, 2), np.ones(2, int)),
    "too few errors": lambda: sweep([(SQUARE, ones(3, 2), ones(2))], ones(2, 2), ones(2, 2)),
    "too few loadings": lambda: sweep([(SQUARE, ones(2, 2), ones(2))], ones(3, 2), ones(3, 2)),
    "a node past the neighbours": lambda: NEAR.at([3], ROWS, [0]),
    "a row past the residuals": lambda: NEAR.at([0], ROWS, [3]),
    "narrow scores": lambda: NEAR.add_for_others(ROWS, ones(3, 2)),
    "a column past the width": lambda: NEAR.add_for_nodes([0], ROWS._replace(width=2), ones(1, 2)),
    "too few times": lambda: TimeNeighbourhood(0, 1.0, 1.0).at(
        Residuals(ROWS, np.ones(2)), [0], [0]
    ),
}


@pytest.mark.parametrize("name", MISFITS)
def test_arrays_that_do_not_fit_raise(name):
    with pytest.raises(ValueError, match=r"fit|outside|past|needs"):
        MISFITS[name]()

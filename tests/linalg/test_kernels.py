"""A compiled kernel raises if its arrays do not fit together."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from hinrec.linalg import kernels, tiles
from hinrec.linalg.kernels import ALL, Rows
from hinrec.linalg.ranking import top
from hinrec.linalg.solvers import LeastSquares


def dense(*shape):
    return np.ones(shape, np.float32)


def rows(*shape):
    return Rows.of(csr_array(dense(*shape)))


MISFITS = {
    "product": lambda: kernels.product(rows(2, 4), rows(3, 5), ALL),
    "add_product, inner": lambda: kernels.add_product(rows(2, 4), rows(3, 5), dense(2, 5)),
    "add_product, out": lambda: kernels.add_product(rows(2, 3), rows(3, 5), dense(2, 4)),
    "fill_dots, widths": lambda: kernels.fill_dots(rows(2, 3), rows(4, 5), rows(2, 4)),
    "fill_dots, out": lambda: kernels.fill_dots(rows(2, 3), rows(4, 3), rows(3, 4)),
    "dense_product, inner": lambda: kernels.dense_product(rows(2, 4), dense(3, 5), dense(2, 5)),
    "dense_product, out": lambda: kernels.dense_product(rows(2, 3), dense(3, 5), dense(2, 6)),
    "take_rows": lambda: kernels.take_rows(rows(2, 3), np.array([2])),
    "side_by_side": lambda: kernels.side_by_side([rows(2, 3), rows(1, 3)], [1.0, 1.0]),
    "tiles": lambda: tiles.through([rows(2, 4)], rows(5, 3), 0),
    "least squares": lambda: LeastSquares(dense(3, 2), 1.0).solve(rows(2, 4), 1),
    "top, seen rows": lambda: top(dense(3, 4), 2, csr_array(dense(2, 4))),
    "top, seen columns": lambda: top(dense(3, 4), 2, csr_array(dense(3, 5))),
    "top, mask": lambda: top(dense(3, 4), 2, allowed=np.ones((2, 4), bool)),
}


@pytest.mark.parametrize("call", MISFITS.values(), ids=MISFITS)
def test_arrays_that_do_not_fit_together_raise(call):
    with pytest.raises(ValueError, match=r"not fit|differ|outside"):
        call()

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.sparse import csr_array

from hinrec.linalg.ranking import top

SCORES = arrays(np.float32, (3, 8), elements=st.sampled_from([-np.inf, np.nan, -1, 0, 1, 2]))


@given(SCORES, arrays(bool, (3, 8)), arrays(bool, 8), st.integers(1, 9))
def test_top_equals_a_plain_sort(scores, seen, allowed, n):
    columns, _ = top(scores, n, csr_array(seen), allowed)
    for row in range(3):
        open_ = [
            c for c in range(8) if allowed[c] and not seen[row, c] and scores[row, c] > -np.inf
        ]
        expected = sorted(open_, key=lambda column: -scores[row, column])[:n]
        assert [column for column in columns[row] if column >= 0] == expected

import numpy as np
import pytest

from hinrec.linalg.dense_neighbours import nearest


def clustered(count=1500, size=16):
    random = np.random.default_rng(0)
    rows = random.normal(size=(30, size))[random.integers(30, size=count)]
    rows += random.normal(0, 0.5, rows.shape)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    rows[::50] = 0
    return rows.astype(np.float32)


def plain(vectors, k):
    products = (vectors @ vectors.T).clip(min=0)
    np.fill_diagonal(products, 0)
    return products * (products >= np.sort(products, axis=1)[:, [-k]])


@pytest.mark.parametrize("rows", [None, [700, 3, 50, 3], []])
def test_the_exact_search_equals_the_plain_one(rows):
    vectors, rows = clustered(), None if rows is None else np.array(rows, int)
    expected = plain(vectors, 10)[slice(None) if rows is None else rows]
    np.testing.assert_allclose(nearest(vectors, 10, rows).toarray(), expected, atol=1e-6)


def test_a_tenth_of_the_work_finds_nearly_all_the_neighbours():
    vectors = clustered()
    found, expected = nearest(vectors, 10, work=vectors.size * 150).toarray(), plain(vectors, 10)
    assert ((found > 0) & (expected > 0)).sum() > 0.9 * (expected > 0).sum()
    np.testing.assert_allclose(found[found > 0], (vectors @ vectors.T)[found > 0], atol=1e-6)
    assert not found.diagonal().any()

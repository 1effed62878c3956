"""A model of your own: the `implicit` library's alternating least squares.

pip install implicit
hinrec compare hybrid --graph CRAWL --target User-Movie --model examples/implicit_als.py
"""

from implicit.cpu.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

import hinrec


class ImplicitAls(hinrec.Recommender):
    name = "implicit ALS"

    def __init__(self, factors=64, regularization=10.0, alpha=5.0):
        self.settings = {"factors": factors, "regularization": regularization, "alpha": alpha}

    def fit(self, training):
        with threadpool_limits(1, "blas"):  # implicit runs its own threads
            self.als = AlternatingLeastSquares(**self.settings, random_state=training.seed)
            self.als.fit(csr_matrix(training.pairs), show_progress=False)

    def score(self, sources):
        return self.als.user_factors[sources] @ self.als.item_factors.T

"""A scorer of your own: RP3beta (Paudel and others, 2016). See docs/scorers.md."""

from dataclasses import replace

from scipy.sparse import csr_array

import hinrec


class Rp3beta(hinrec.Scorer):
    """A walk from user to item to user to item, divided by the last item's popularity^beta."""

    beta: float = 0.5
    weights: csr_array = hinrec.learned()

    def fit(self, training):
        popularity = training.popularity.clip(min=1)
        to_users = training.history.T / popularity[:, None]
        to_items = training.history / training.activity.clip(min=1)[:, None]
        return replace(self, weights=csr_array(to_users @ to_items / popularity**self.beta))

    def score(self, queries):
        return (queries.history @ self.weights).toarray()

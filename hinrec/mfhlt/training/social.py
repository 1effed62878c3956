"""The solver of the three social baselines, whose users' vectors depend on one another."""

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array
from scipy.sparse.linalg import LinearOperator, cg

from hinrec import compute
from hinrec.graph.network import Network
from hinrec.linalg.ranking import top
from hinrec.mfhlt.config import AscentConfig
from hinrec.mfhlt.data.ratings import Ratings
from hinrec.mfhlt.data.sites import is_rated
from hinrec.mfhlt.kernels.ridge import dots
from hinrec.mfhlt.training.ascent import Ascent, Settings
from hinrec.mfhlt.training.biases import Biases
from hinrec.mfhlt.training.problem import Problem

_CONJUGATE_STEPS = 4
"""Per iteration. The solution need not be exact while the items still move."""


class SocialAscent(Ascent):
    """Minimises ½ Σ γ (r − b − (M U)_i·v_j)² + ½ λ (|U|² + |V|²) + ½ λ_T |U − T U|².

    T holds each user's trust in others, adding up to 1, and M = own I + (1 − own) T. A user who
    trusts nobody has T_ii = 1. Items are solved exactly, and users by conjugate gradients.
    """

    def __init__(
        self,
        problem: Problem,
        biases: Biases,
        settings: Settings,
        ties: csr_array,
        own: float,
        trust_penalty: float,
    ) -> None:
        super().__init__(problem, biases, settings)
        ties = ties + diags_array((ties.sum(axis=1) == 0).astype(float))
        trust = diags_array(1 / ties.sum(axis=1)) @ ties
        identity = eye_array(trust.shape[0])
        self.mixing = csr_array(own * identity + (1 - own) * trust, dtype=np.float32)
        self.gaps = csr_array(trust_penalty**0.5 * (identity - trust), dtype=np.float32)
        self.mixing.eliminate_zeros()
        self.gaps.eliminate_zeros()

    def users(self) -> np.ndarray:
        return self.mixing @ self.q[0]

    def update_users(self) -> None:
        ratings, items, shape = self.ratings, np.vstack(self.q[1:]), self.q[0].shape
        weighted = items * self.problem.item_gammas[:, None]

        def back(values: np.ndarray) -> np.ndarray:
            return self.mixing.T @ (ratings.matrix(values) @ weighted)

        def curvature(flat: np.ndarray) -> np.ndarray:
            users = flat.reshape(shape)
            fitted = dots(self.mixing @ users, items, ratings.users, ratings.items)
            return back(fitted) + self.settings.penalty * users + self.gaps.T @ (self.gaps @ users)

        data_terms = ratings.matrix(np.ones_like(ratings.values)) @ (items * weighted)
        diagonal = self.mixing.power(2).T @ data_terms + self.settings.penalty
        diagonal += self.gaps.power(2).sum(axis=0)[:, None]
        solved, _ = cg(
            LinearOperator((diagonal.size,) * 2, curvature, dtype=np.float32),
            back(self.residuals).ravel(),
            self.q[0].ravel(),
            maxiter=_CONJUGATE_STEPS,
            M=diags_array(1 / diagonal.ravel()),
        )
        self.q[0] = solved.reshape(shape).astype(np.float32)

    def objective(self) -> float:
        return super().objective() + float(np.square(self.gaps @ self.q[0], dtype=float).sum() / 2)


def stated_ties(network: Network, label: str) -> csr_array:
    """Whom each user follows or befriends."""
    size = len(network.nodes[label])
    hops = [hop for hop in network.schema.hops(label, label) if not hop.backward]
    ties = (network[hop].matrix for hop in hops if not is_rated(network, hop))
    return sum(ties, csr_array((size, size)))


def implied_ties(ratings: Ratings, config: AscentConfig) -> csr_array:
    """Each user's most similar users, by Pearson correlation over the items that both rated."""
    size, counts = ratings.shape[0], np.diff(ratings.by_user.indptr)
    means = np.bincount(ratings.users, ratings.values, size) / np.maximum(counts, 1)
    centred = (ratings.values - means[ratings.users]).astype(np.float32)
    by_user = [ratings.matrix(each) for each in (centred, centred**2, np.ones_like(centred))]
    shared = by_user, [each.T.tocsr() for each in by_user], config
    found = compute.map_blocks(_most_similar, shared, compute.row_blocks(size, 16 * size))
    columns, values = map(np.vstack, zip(*found, strict=True))
    rows, places = np.nonzero(values > 0)
    return csr_array((values[rows, places], (rows, columns[rows, places])), shape=(size, size))


def _most_similar(
    shared: tuple[list[csr_array], list[csr_array], AscentConfig], rows: slice
) -> tuple[np.ndarray, np.ndarray]:
    centred, squared, rated = (each[rows] for each in shared[0])
    by_item, squared_by_item, rated_by_item = shared[1]
    norms = (squared @ rated_by_item) * (rated @ squared_by_item)
    overlap = (rated @ rated_by_item / shared[2].full_overlap).minimum(1)
    norms.data = np.maximum(norms.data, 1e-12) ** -0.5
    correlations = ((centred @ by_item) * norms * overlap).toarray()
    return top(
        correlations,
        shared[2].implied_ties,
        eye_array(*correlations.shape, k=rows.start, format="csr"),
    )

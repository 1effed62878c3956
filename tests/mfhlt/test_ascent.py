"""The paper's solver against its equations."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import random_array

from hinrec.graph.metapath import parse
from hinrec.mfhlt.config import AscentConfig, MfhltConfig
from hinrec.mfhlt.kernels import plsi
from hinrec.mfhlt.kernels.ridge import Pattern, Regressions
from hinrec.mfhlt.training.ascent import Ascent, Settings
from hinrec.mfhlt.training.biases import Biases
from hinrec.mfhlt.training.methods import problem_for
from hinrec.mfhlt.training.social import SocialAscent, implied_ties, stated_ties
from hinrec.model.training import Training
from tests.mfhlt.worlds import small

PAPER = Settings(factors=30, penalty=5, weight_penalty=2, transform_penalty=2, prior_weight=0)
CENTRED = Settings(factors=4, penalty=3, weight_penalty=2, transform_penalty=1.5)


def started(settings, solver=Ascent, *extra, features=None):
    target = parse("User-Business", small().schema)
    config = MfhltConfig.of({"features": {"topics": 4, "alpha": 1, "beta": 1}})
    problem = problem_for(
        Training(small(), target), "paper", config, features, None, {"User-Movie": 0.5}
    )
    ascent = solver(problem, Biases.fit(problem.ratings, 5), settings, *extra)
    ascent.step()
    return ascent


def dense(theta):
    return (theta.toarray() if hasattr(theta, "toarray") else theta).astype(float)


def pulls(solver, side, but=None):
    """Σ f A θ, node by node."""
    total = np.zeros(solver.q[side].shape)
    for place, own in enumerate(solver.topics[side]):
        for node, theta in enumerate(dense(own.theta)):
            total[node] += (place != but) * own.weights[node] * own.transform.T @ theta
    return total


@given(st.integers(1, 70), st.sampled_from([1, 5, 300]), st.integers(1, 35), st.integers(0, 99))
def test_row_solves_match_numpy(rows, columns, size, seed):
    random = np.random.default_rng(seed)
    rated = random_array((rows, columns), density=0.9, format="csr", rng=random, dtype=np.float32)
    rated = (rated * (np.arange(rows) % 3 > 0)[:, None]).tocsr()
    rated.eliminate_zeros()
    values = random.standard_normal(rated.nnz, np.float32)
    others, means = (random.standard_normal((n, size), np.float32) for n in (columns, rows))
    spreads = random.random((columns, size), np.float32)
    precision = (np.eye(size) + 0.3).astype(np.float32)
    pattern = Pattern(rated.indptr.astype(np.int32), rated.indices.astype(np.int32))
    found = Regressions(pattern, values, rated.data, others, spreads).solve(means, precision)
    total = np.zeros((size, size))
    for row in range(rows):
        own = slice(*rated.indptr[row : row + 2])
        x, weights = others[rated.indices[own]], rated.data[own]
        loads = np.diag(weights @ spreads[rated.indices[own]])
        inverse = np.linalg.inv(x.T * weights @ x + loads + precision)
        expected = inverse @ (x.T * weights @ values[own] + precision @ means[row])
        assert found.means[row] == pytest.approx(expected, abs=3e-3)
        assert found.variances[row] == pytest.approx(np.diag(inverse), abs=1e-4)
        total += inverse * (len(x) > 0)
    assert found.covariance == pytest.approx(total, abs=1e-3)


@pytest.mark.parametrize("settings", [PAPER, CENTRED])
def test_no_update_makes_the_objective_worse(settings):
    solver = started(settings)
    updates = [(solver.update_items, ()), (solver.update_users, ())] + [
        (update, (side, feature))
        for side in solver.sides
        for feature in range(len(solver.topics[side]))
        for update in (solver.update_transform, solver.update_weights, solver.update_topics)
    ]
    first = before = solver.objective()
    for update, arguments in updates * 4:
        update(*arguments)
        assert solver.objective() <= before * (1 + 1e-6), (update.__name__, arguments)
        before = solver.objective()
    assert before < first - 1
    for own in (own for side in solver.topics for own in side if own.phi is not None):
        assert own.theta.min() >= 0
        assert set(own.theta.sum(axis=1).round(4)) <= {0, 1}
        assert own.phi.sum(axis=0) == pytest.approx(1, abs=1e-5)


def test_q_is_updated_as_the_equations_say():
    solver = started(CENTRED)
    ratings, identity = solver.ratings, 3 * np.eye(4)
    r = ratings.matrix(solver.residuals).toarray()
    c = ratings.matrix(np.where(ratings.sites == 0, 1, 0.5)).toarray()

    def solved(others, weights, values, pull):
        gram = others.T @ np.diag(weights) @ others + identity
        return np.linalg.inv(gram) @ (others.T @ np.diag(weights) @ values + 3 * pull)

    solver.update_items()
    items, pull = np.vstack(solver.q[1:]), np.vstack([pulls(solver, 1), pulls(solver, 2)])
    for j, q in enumerate(items):
        assert q == pytest.approx(solved(solver.q[0], c[:, j], r[:, j], pull[j]), abs=1e-4)
    solver.update_users()
    for i, (q, pull) in enumerate(zip(solver.q[0], pulls(solver, 0), strict=True)):
        assert q == pytest.approx(solved(items, c[i], r[i], pull), abs=1e-4)


@pytest.mark.parametrize("feature", [0, 1], ids=["words", "category"])
def test_a_and_f_are_updated_as_the_equations_say(feature):
    solver = started(replace(CENTRED, prior_weight=0))
    own, wanted = solver.topics[1][feature], solver.q[1] - pulls(solver, 1, but=feature)
    rows = list(zip(wanted, own.weights, dense(own.theta), strict=True))
    left = sum(3 * np.outer(rest, f * theta) for rest, f, theta in rows)
    right = sum(3 * np.outer(f * theta, f * theta) for _, f, theta in rows)
    a = left @ np.linalg.inv(right + 1.5 * np.eye(len(right)))
    solver.update_transform(1, feature)
    assert pytest.approx(a, abs=1e-4) == solver.topics[1][feature].transform.T
    f = [3 * rest @ a @ theta / (3 * (a @ theta) @ (a @ theta) + 2) for rest, _, theta in rows]
    solver.update_weights(1, feature)
    assert solver.topics[1][feature].weights == pytest.approx(f, abs=1e-4)


def test_phi_is_updated_as_the_equations_say():
    solver = started(CENTRED)
    own = solver.topics[1][0]
    counts = solver.problem.corpora[own.feature].counts.tocoo()
    phi = np.ones(own.phi.shape)
    for node, word, count in zip(*counts.coords, counts.data, strict=True):
        chances = own.theta[node] * own.phi[word]
        phi[word] += count * chances / chances.sum()
    solver.update_topics(1, 0)
    assert solver.topics[1][0].phi == pytest.approx(phi / phi.sum(axis=0), abs=1e-5)


def test_the_gradient_of_theta_matches_finite_differences():
    solver = started(CENTRED)
    own = solver.topics[1][0]
    corpus = solver.problem.corpora[own.feature]
    wanted = solver.q[1] - pulls(solver, 1, but=0)
    pull = plsi.RatingTerm(3**0.5 * wanted, own.weights, 3**0.5 * own.transform)
    rows = corpus.described[:4]
    slopes = plsi.gradient(own.theta[rows], corpus.assign(own.theta, own.phi)[0][rows], pull, rows)

    def objective(node, topic, change):
        theta = own.theta.copy()
        theta[node, topic] += change
        solver.topics[1][0] = replace(own, theta=theta)
        return solver.objective()

    for (place, topic), slope in np.ndenumerate(slopes):
        fall = objective(rows[place], topic, -1e-3) - objective(rows[place], topic, 1e-3)
        assert slope == pytest.approx(fall / 2e-3, rel=2e-3)


@pytest.mark.parametrize(("own", "propagation"), [(0.4, 0), (1, 3)], ids=["ensemble", "SocialMF"])
def test_the_social_solver_descends_to_where_its_written_objective_is_flat(own, propagation):
    ties = stated_ties(small(), "User")
    solver = started(CENTRED, SocialAscent, ties, own, propagation, features=[])
    trust = ties.toarray() + np.diag(ties.sum(axis=1) == 0)
    trust /= trust.sum(axis=1, keepdims=True)
    ratings = solver.ratings

    def written(users):
        items, mixed = np.vstack(solver.q[1:]), own * users + (1 - own) * trust @ users
        errors = solver.residuals - (mixed @ items.T)[ratings.users, ratings.items]
        sizes = 3 * ((users**2).sum() + (items**2).sum())
        return (
            solver.gammas @ errors**2 + sizes + propagation * ((users - trust @ users) ** 2).sum()
        ) / 2

    for update in [solver.update_items, solver.update_users] * 5 + [solver.update_users] * 5:
        before = solver.objective()
        update()
        assert solver.objective() <= before * (1 + 1e-6)
    users = solver.q[0].astype(float)
    assert solver.objective() == pytest.approx(written(users), rel=1e-5)
    step = 1e-4 * np.random.default_rng(0).standard_normal(users.shape)
    assert abs(written(users + step) - written(users - step)) / 2e-4 < 0.05


def test_implied_ties_join_users_who_rate_alike():
    ties = implied_ties(started(CENTRED).ratings, AscentConfig()).tocoo()
    parity = np.array([int(each[1:]) % 2 for each in small().nodes["User"].ids])
    assert np.bincount(ties.row).tolist() == [10] * 40
    assert (ties.row != ties.col).all()
    assert (parity[ties.row] == parity[ties.col]).all()

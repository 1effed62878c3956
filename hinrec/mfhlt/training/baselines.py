"""The paper's eight baselines (section 6.2.2), the global mean and biases.

Like MFHLT (section 4.1), each factorisation fits r, the rating less its biases, and so has no
logistic function around its predictions. `presets.tuned` chooses λ and when to stop.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from scipy.sparse import csr_array

from hinrec.mfhlt.data.features import PooledFeature
from hinrec.mfhlt.model.factorisation import Factorisation
from hinrec.mfhlt.training.ascent import Ascent, Settings
from hinrec.mfhlt.training.biases import Biases
from hinrec.mfhlt.training.presets import biases_only, tuned
from hinrec.mfhlt.training.problem import Problem
from hinrec.mfhlt.training.social import SocialAscent, implied_ties, stated_ties
from hinrec.mfhlt.training.validation import Validation

_INFINITE_DAMPING = 1e30


def mean(problem: Problem) -> Factorisation:
    """The mean rating: the minimum of Σ (rating − b₀)²."""
    return biases_only(_target_only(problem), _INFINITE_DAMPING)


def biases(problem: Problem) -> Factorisation:
    """Damped user and item means: Σ (rating − b₀ − b_i − b_j)² + λ (Σ b_i² + Σ b_j²)."""
    validation = Validation.of(_target_only(problem))
    damping = validation.biases.damping if validation else problem.config.validation.damping
    return biases_only(_target_only(problem), damping)


def pmf(problem: Problem) -> Factorisation:
    """Probabilistic matrix factorisation (Salakhutdinov and Mnih, 2007), of the target alone.

    Σ (r − u_i·v_j)² + λ (|U|² + |V|²)
    """
    return tuned(_target_only(problem))


def cmf(problem: Problem) -> Factorisation:
    """Collective matrix factorisation (Singh and Gordon, 2008): the sites share U.

    Σ_sites γ Σ (r − u_i·v_j)² + λ (|U|² + Σ_sites |V|²)
    """
    return tuned(replace(problem, features=[]))


def imsoc(problem: Problem) -> Factorisation:
    """The ensemble of `exsoc` over implicit relations (Ma, King and Lyu, 2011).

    Σ γ (r − (α u_i + (1 − α) Σ_k S_ik u_k)·v_j)² + λ (|U|² + |V|²), where S holds the users whose
    ratings correlate most with i's.
    """
    return _social(problem, _correlated, problem.config.ascent.own_taste, 0)


def exsoc(problem: Problem) -> Factorisation:
    """The social trust ensemble (Ma, King and Lyu, 2009): a taste is mixed with followees' tastes.

    Σ γ (r − (α u_i + (1 − α) Σ_k T_ik u_k)·v_j)² + λ (|U|² + |V|²)
    """
    return _social(problem, _followees, problem.config.ascent.own_taste, 0)


def smf(problem: Problem) -> Factorisation:
    """SocialMF (Jamali and Ester, 2010): tastes propagate along trust. Here λ_T = λ.

    Σ γ (r − u_i·v_j)² + λ (|U|² + |V|²) + λ_T Σ_i |u_i − Σ_k T_ik u_k|²
    """
    return _social(problem, _followees, 1, 1)


def flda(problem: Problem) -> Factorisation:
    """fLDA (Agarwal and Chen, 2010), as section 4.3 derives it: `ctm` without the items' ε.

    ½ Σ γ (r − u_i·θ_j)² + ½ λ |U|² − log p(words, θ, φ)
    """
    return tuned(_pooled(problem), mapped=False, item_offsets=False)


def ctm(problem: Problem) -> Factorisation:
    """Collaborative topic regression (Wang and Blei, 2011), with one topic model for all words.

    ½ Σ γ (r − u_i·v_j)² + ½ λ (|U|² + Σ_j |v_j − θ_j|²) − log p(words, θ, φ)
    """
    return tuned(_pooled(problem), mapped=False)


def fmf(problem: Problem) -> Factorisation:
    """Feature-based factorisation (Chen et al., 2012): topics are found first, and then fixed.

    Σ γ (r − q_i·q_j)² + λ (Σ |q − Σ f A θ|² + Σ (f − 1)² + Σ |A|²)
    """
    return tuned(problem, joint=False)


BASELINES: dict[str, Callable[[Problem], Factorisation]] = {
    "mean": mean,
    "biases": biases,
    "PMF": pmf,
    "CMF": cmf,
    "ImSoc": imsoc,
    "ExSoc": exsoc,
    "SMF": smf,
    "FLDA": flda,
    "CTM": ctm,
    "FMF": fmf,
}


def _social(
    problem: Problem, ties: Callable[[Problem], csr_array], own: float, propagation: float
) -> Factorisation:
    ties_of = cache(ties)

    def solver(problem: Problem, biases: Biases, settings: Settings) -> Ascent:
        trust_penalty = propagation * settings.penalty
        return SocialAscent(problem, biases, settings, ties_of(problem), own, trust_penalty)

    return tuned(replace(problem, features=[]), solver=solver)


def _correlated(problem: Problem) -> csr_array:
    return implied_ties(problem.ratings, problem.config.ascent)


def _followees(problem: Problem) -> csr_array:
    return stated_ties(problem.network, problem.labels[0])


def _target_only(problem: Problem) -> Problem:
    return replace(problem, gammas=dict(list(problem.gammas.items())[:1]), features=[])


def _pooled(problem: Problem) -> Problem:
    """One vocabulary for each label, with as many topics as factors."""
    features = [
        PooledFeature(f"{label} words", label, "words", own)
        for label in dict.fromkeys(problem.labels)
        if (own := tuple(each for each in problem.features if each.label == label))
    ]
    config = problem.config
    topics = replace(config.features, topics=config.factors or config.ascent.factors)
    return replace(problem, features=features, config=replace(config, features=topics))

"""The paper's eight baselines (section 6.2.2), the global mean and biases.

Like MFHLT (section 4.1), each factorisation fits r, the rating less its biases, and so has no
logistic function around its predictions. `training.tuned` chooses λ and when to stop.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from scipy.sparse import csr_array

from hinrec.errors import check_choice
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.mfhlt.data.features import Feature, Pooled
from hinrec.mfhlt.fitting import TUNED_FACTORS, Features, Sites, posed, settings_for, starter
from hinrec.mfhlt.scorer import Mfhlt
from hinrec.mfhlt.training.ascent import Ascent
from hinrec.mfhlt.training.biases import Biases
from hinrec.mfhlt.training.presets import biases_only, tuned
from hinrec.mfhlt.training.problem import Problem
from hinrec.mfhlt.training.social import SocialAscent, implied_ties, stated_ties
from hinrec.mfhlt.training.validation import USUAL_DAMPING, Validation

OWN_TASTE = 0.4
"""The α of the trust ensemble, as its authors set it."""
_TOTAL_DAMPING = 1e30


def mean(problem: Problem) -> Mfhlt:
    """The mean rating: the minimum of Σ (rating − b₀)²."""
    return biases_only(_alone(problem), _TOTAL_DAMPING)


def biases(problem: Problem) -> Mfhlt:
    """Damped user and item means: Σ (rating − b₀ − b_i − b_j)² + λ (Σ b_i² + Σ b_j²)."""
    validation = Validation.of(_alone(problem))
    return biases_only(_alone(problem), validation.biases.damping if validation else USUAL_DAMPING)


def pmf(problem: Problem) -> Mfhlt:
    """Probabilistic matrix factorisation (Salakhutdinov and Mnih, 2007), of the target alone.

    Σ (r − u_i·v_j)² + λ (|U|² + |V|²)
    """
    return _configured(_alone(problem))


def cmf(problem: Problem) -> Mfhlt:
    """Collective matrix factorisation (Singh and Gordon, 2008): the sites share U.

    Σ_sites γ Σ (r − u_i·v_j)² + λ (|U|² + Σ_sites |V|²)
    """
    return _configured(replace(problem, features=[]))


def imsoc(problem: Problem) -> Mfhlt:
    """The ensemble of `exsoc` over implicit relations (Ma, King and Lyu, 2011).

    Σ γ (r − (α u_i + (1 − α) Σ_k S_ik u_k)·v_j)² + λ (|U|² + |V|²), where S holds the users whose
    ratings correlate most with i's.
    """
    return _social(problem, lambda each: implied_ties(each.ratings), OWN_TASTE, 0)


def exsoc(problem: Problem) -> Mfhlt:
    """The social trust ensemble (Ma, King and Lyu, 2009): a taste is mixed with followees' tastes.

    Σ γ (r − (α u_i + (1 − α) Σ_k T_ik u_k)·v_j)² + λ (|U|² + |V|²)
    """
    return _social(problem, _followees, OWN_TASTE, 0)


def smf(problem: Problem) -> Mfhlt:
    """SocialMF (Jamali and Ester, 2010): tastes propagate along trust. Here λ_T = λ.

    Σ γ (r − u_i·v_j)² + λ (|U|² + |V|²) + λ_T Σ_i |u_i − Σ_k T_ik u_k|²
    """
    return _social(problem, _followees, 1, 1)


def flda(problem: Problem) -> Mfhlt:
    """fLDA (Agarwal and Chen, 2010), as section 4.3 derives it: `ctm` without the items' ε.

    ½ Σ γ (r − u_i·θ_j)² + ½ λ |U|² − log p(words, θ, φ)
    """
    return _configured(_pooled(problem), mapped=False, item_offsets=False)


def ctm(problem: Problem) -> Mfhlt:
    """Collaborative topic regression (Wang and Blei, 2011), with one topic model for all words.

    ½ Σ γ (r − u_i·v_j)² + ½ λ (|U|² + Σ_j |v_j − θ_j|²) − log p(words, θ, φ)
    """
    return _configured(_pooled(problem), mapped=False)


def fmf(problem: Problem) -> Mfhlt:
    """Feature-based factorisation (Chen et al., 2012): topics are found first, and then fixed.

    Σ γ (r − q_i·q_j)² + λ (Σ |q − Σ f A θ|² + Σ (f − 1)² + Σ |A|²)
    """
    return _configured(problem, joint=False)


BASELINES: dict[str, Callable[[Problem], Mfhlt]] = {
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
NAMES = tuple(BASELINES)


def fit(
    name: str,
    network: Network,
    target: Metapath,
    *,
    features: Features = None,
    sites: Sites = None,
    seed: int = 0,
) -> Mfhlt:
    """Fit the baseline called `name`. The other arguments are those of `hinrec.mfhlt.fit`."""
    check_choice("baseline", name, NAMES)
    problem = posed(network, target, features, sites, seed=seed)
    return BASELINES[name](problem).noting({"baseline": name})


def _configured(problem: Problem, **changes: bool) -> Mfhlt:
    return tuned(problem, starter(**changes))


def _social(
    problem: Problem, ties: Callable[[Problem], csr_array], own: float, propagation: float
) -> Mfhlt:
    ties_of = cache(ties)

    def start(problem: Problem, biases: Biases, penalty: float) -> Ascent:
        settings = settings_for(penalty)
        return SocialAscent(problem, biases, settings, ties_of(problem), own, propagation * penalty)

    return tuned(replace(problem, features=[]), start)


def _followees(problem: Problem) -> csr_array:
    return stated_ties(problem.network, problem.labels[0])


def _alone(problem: Problem) -> Problem:
    return replace(problem, gammas=dict(list(problem.gammas.items())[:1]), features=[])


def _pooled(problem: Problem) -> Problem:
    """One vocabulary for each label, with as many topics as factors."""
    features: list[Feature] = [
        Pooled(f"{label} words", label, own)
        for label in dict.fromkeys(problem.labels)
        if (own := tuple(each for each in problem.features if each.label == label))
    ]
    return replace(problem, features=features, topic_count=TUNED_FACTORS)

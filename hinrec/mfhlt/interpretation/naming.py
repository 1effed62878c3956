"""Finding a model's features by name, and naming their topics."""

import numpy as np
from scipy.sparse import csr_array

from hinrec.errors import NotFoundError, RequestError, suggestion
from hinrec.linalg.ranking import top
from hinrec.mfhlt.data.features import NumberFeature, RelationFeature, stored_nodes
from hinrec.mfhlt.kernels.ridge import dots
from hinrec.mfhlt.model.factorisation import Factorisation
from hinrec.mfhlt.model.neighbourhood import Neighbourhood
from hinrec.mfhlt.model.topics import Matrix, Topics

_WORDS_IN_A_TITLE = 4


def all_features(model: Factorisation) -> list[tuple[int, Topics]]:
    """Each with its side."""
    return [(number, each) for number, side in enumerate(model.sides) for each in side.topics]


def feature_named(
    model: Factorisation, name: str, opposite: int | None = None, argument: str = "feature"
) -> tuple[int, Topics]:
    """By its full name, or by its last label or property if that is unambiguous.

    Given the side that it is `opposite`, users' features go with items' only.
    """
    known = {each.feature.name: each.feature for _, each in all_features(model)}
    wanted = checked_text(argument, name).casefold()
    found = [each for each in known if each.casefold() == wanted] or [
        each
        for each, own in known.items()
        if each.casefold().endswith((f"-{wanted}", f">{wanted}", f".{wanted}"))
        and not (isinstance(own, NumberFeature) and own.measure != "property")
    ]
    if not found:
        raise NotFoundError(
            f"This model has no feature {name!r}.{suggestion(name, known)} "
            f"Its features: {', '.join(known) or 'none'}."
        )
    fitting = [
        (side, each)
        for side, each in all_features(model)
        if each.feature.name in found and (opposite is None or bool(side) != bool(opposite))
    ]
    if not fitting:
        needed = "users" if opposite else "items"
        raise RequestError(
            f"Users are matched with items, so name a feature of the {needed}, not {found[0]}."
        )
    if len(choices := dict.fromkeys(each.feature.name for _, each in fitting)) > 1:
        raise RequestError(f"{name!r} is ambiguous. Write it out: {' or '.join(choices)}.")
    return fitting[0]


def titles(model: Factorisation, own: Topics, topics: np.ndarray) -> np.ndarray:
    """Each topic's likeliest words as one text. One of raters or of vectors gets typical items."""
    if own.feature.kind == "vector" and own.feature.label != model.sides[0].label:
        names = model.network.nodes[own.feature.label].names[model.shared(_furthest, own)[topics]]
        return np.array([f"like {name}" for name in names], dtype=object)
    path = own.feature.path if isinstance(own.feature, RelationFeature) else None
    if path and own.phi is not None and any(site.path == path.reversed for site in model.sites):
        typical = own.theta.T[topics] ** 2 * np.diff(model.network[path.hops[0]].matrix.indptr)
        items, _ = top(typical, _WORDS_IN_A_TITLE - 1)
        names = model.network.nodes[path.start].names
        return np.array([f"raters of {', '.join(names[each])}" for each in items], dtype=object)
    words, (places, probabilities) = (
        own.feature.words(model.network),
        own.top_words(topics, _WORDS_IN_A_TITLE),
    )
    likely = probabilities >= probabilities[:, :1] / 10
    return np.array([", ".join(words[p[k]]) for p, k in zip(places, likely, strict=True)], object)


def neighbourhood_title(model: Factorisation, neighbourhood: Neighbourhood) -> str:
    label = model.sides[neighbourhood.side].label
    return f"{label} neighbourhood residuals, by {neighbourhood.name}"


def theta_of(model: Factorisation, own: Topics) -> Matrix:
    """θ for every node."""
    if own.phi is not None:
        return own.theta
    return own.describe(stored_nodes(model.network, own.feature.label)).theta


def word_shares(own: Topics, counts: csr_array, theta: Matrix, topics: np.ndarray) -> csr_array:
    """Nodes × words: how much of each of a node's words is assigned to its topic in `topics`."""
    shares, (rows, words) = counts.copy(), counts.tocoo().coords
    if own.phi is None:
        shares.data *= words == topics[rows]
    else:
        shares.data *= own.phi[words, topics[rows]] / (dots(theta, own.phi, rows, words) + 1e-30)
    return shares


def _furthest(model: Factorisation, own: Topics) -> np.ndarray:
    return theta_of(model, own).argmax(axis=0)


def checked_text(argument: str, value: object) -> str:
    if not isinstance(value, str):
        raise RequestError(f"{argument} must be text, not {value!r}.")
    return value

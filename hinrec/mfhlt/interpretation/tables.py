"""Topics, and how they match one another and single nodes (section 4.2), in names and words."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from hinrec import compute
from hinrec.errors import NotFoundError, RequestError, suggestion
from hinrec.linalg.ranking import top
from hinrec.mfhlt.data.features import Neighbours
from hinrec.mfhlt.model.topics import Topics
lazy from hinrec.mfhlt.scorer import Mfhlt

WORDS_IN_A_TITLE = 4


def features(model: Mfhlt) -> pd.DataFrame:
    rows = [
        (
            each.feature.name,
            each.feature.label,
            each.feature.kind,
            each.theta.shape[1],
            np.count_nonzero(each.theta.sum(axis=1)),
            _strength(model, side, each),
        )
        for side, each in _all(model)
    ]
    columns = ["feature", "label", "kind", "topics", "nodes", "strength"]
    return pd.DataFrame(rows, columns=columns).drop_duplicates("feature", ignore_index=True)


def topics(model: Mfhlt, feature: str, n: int) -> pd.DataFrame:
    _, own = _named(model, feature)
    order = _commonest(own)
    words, chances = own.top_words(order, _checked(n))
    width = words.shape[1]
    return pd.DataFrame(
        {
            "feature": own.feature.name,
            "topic": np.repeat(order + 1, width),
            "share": np.repeat(own.shares[order], width),
            "rank": np.tile(np.arange(width) + 1, len(order)),
            "word": pd.array(own.feature.words(model.network)[words.ravel()], dtype="str"),
            "probability": chances.ravel(),
        }
    )


def matches(
    model: Mfhlt, feature: str, other: str, word: str | None, n: int | None, most: int | None
) -> pd.DataFrame:
    side, first = _named(model, feature)
    other_side, second = _named(model, other, facing=side)
    rows, columns = (_commonest(each)[: most and _checked(most)] for each in (first, second))
    vectors, names = first.meanings[rows], titles(model, first, rows)
    if word is not None:
        mixture = _mixture(model, first, word)
        rows, vectors, names = (
            np.array([mixture.argmax()]),
            mixture[None] @ first.meanings,
            np.array([word]),
        )
    compute.require(100 * len(rows) * len(columns), "Matching every pair of these topics")
    strengths = _products(model, max(side, other_side), vectors, second.meanings[columns])
    order = np.argsort(-strengths, axis=None, kind="stable")[: n and _checked(n)]
    row, column = np.unravel_index(order, strengths.shape)
    return pd.DataFrame(
        {
            "topic": rows[row] + 1,
            "words": pd.array(names[row], dtype="str"),
            "other_topic": columns[column] + 1,
            "other_words": pd.array(titles(model, second, columns)[column], dtype="str"),
            "strength": strengths[row, column],
        }
    )


def tastes(model: Mfhlt, id: object, feature: str | None, label: str, n: int) -> pd.DataFrame:
    label, labels = model.network.schema.label(label), [side.label for side in model.sides]
    if label not in labels:
        raise RequestError(f"This model is about {', '.join(dict.fromkeys(labels))}, not {label}.")
    side, row = labels.index(label), model.network.nodes[label].locate([id])
    whole = model.sides[side].vectors[row]
    own_side = model.sides[side]
    vectors = np.vstack([whole - own_side.average, whole - own_side.from_features(row)])
    facing = [(other, each) for other, each in _all(model) if other == (0 if side else 1)]
    frames = [pd.DataFrame(columns=["feature", "topic", "words", "strength", "personal"])]
    for other, each in [_named(model, feature, facing=side)] if feature else facing:
        used = _commonest(each)
        strengths = _products(model, max(side, other), vectors, each.meanings[used])
        best = np.argsort(-strengths[0], kind="stable")[: _checked(n)]
        own = (
            each.feature.name,
            used[best] + 1,
            titles(model, each, used[best]),
            *strengths[:, best],
        )
        frames.append(pd.DataFrame(dict(zip(frames[0].columns, own, strict=True))))
    found = pd.concat(frames[1:] or frames)
    return found.sort_values("strength", ascending=False, kind="stable", ignore_index=True)[:n]


def similarity(model: Mfhlt, side: int, position: int) -> np.ndarray:
    """How the ratings predicted for two nodes correlate over the other side, biases apart."""
    own, facing = (model.sides[each].vectors[:, : model.factors] for each in (side, 1 - side))
    own = own - model.sides[side].average[: model.factors]
    weighted = own @ _covariance(facing)
    lengths = np.sqrt(np.maximum(np.einsum("ik,ik->i", weighted, own), 1e-20))
    return own @ weighted[position] / (lengths * lengths[position])


def titles(model: Mfhlt, own: Topics, chosen: np.ndarray) -> np.ndarray:
    """These topics' likeliest words, as one text each."""
    if (audiences := _audiences(model, own, chosen)) is not None:
        return audiences
    words = own.feature.words(model.network)
    places, chances = own.top_words(chosen, WORDS_IN_A_TITLE)
    telling = chances >= chances[:, :1] / 10
    return np.array(
        [", ".join(words[p[t]]) for p, t in zip(places, telling, strict=True)], dtype=object
    )


def _audiences(model: Mfhlt, own: Topics, chosen: np.ndarray) -> np.ndarray | None:
    """A topic of raters is better known by what they rated than by their ids."""
    path = own.feature.path if isinstance(own.feature, Neighbours) else None
    if path is None or own.phi is None or all(site.path != path.reversed for site in model.sites):
        return None
    typical = own.theta.T[chosen] ** 2 * np.diff(model.network[path.hops[0]].matrix.indptr)
    places, _ = top(typical, WORDS_IN_A_TITLE - 1, csr_array(typical.shape))
    names = model.network.nodes[path.start].names
    return np.array([f"raters of {', '.join(names[each])}" for each in places], dtype=object)


def _all(model: Mfhlt) -> list[tuple[int, Topics]]:
    return [(number, each) for number, side in enumerate(model.sides) for each in side.topics]


def _named(model: Mfhlt, name: str, facing: int | None = None) -> tuple[int, Topics]:
    """A feature by its name, or by its last label or property if that is unambiguous."""
    known = {each.feature.name: each for _, each in _all(model)}
    wanted = name.casefold()
    found = [each for each in known if each.casefold() == wanted] or [
        each
        for each, own in known.items()
        if each.casefold().endswith((f"-{wanted}", f">{wanted}", f".{wanted}"))
        and getattr(own.feature, "measure", "property") == "property"
    ]
    if not found:
        raise NotFoundError(
            f"This model has no feature {name!r}.{suggestion(name, known)} "
            f"Its features: {', '.join(known) or 'none'}."
        )
    fitting = [
        (side, each)
        for side, each in _all(model)
        if each.feature.name in found and (facing is None or (side == 0) != (facing == 0))
    ]
    if not fitting:
        needed = "the users'" if facing else "the items'"
        raise RequestError(
            f"Users match items, so {found[0]} must give way to one of {needed} features."
        )
    if len(choices := dict.fromkeys(each.feature.name for _, each in fitting)) > 1:
        raise RequestError(f"{name!r} is ambiguous. Write it out: {' or '.join(choices)}.")
    return fitting[0]


def _mixture(model: Mfhlt, own: Topics, word: str) -> np.ndarray:
    """p(topic | word)."""
    words = pd.Series(own.feature.words(model.network), dtype="str")
    hit = (words.str.casefold() == word.casefold()).to_numpy()
    mixture = (hit if own.phi is None else own.phi[hit].sum(axis=0)) * own.shares
    if not mixture.any():
        raise NotFoundError(f"{own.feature.name} has no word {word!r}.{suggestion(word, words)}")
    return mixture / mixture.sum()


def _commonest(own: Topics) -> np.ndarray:
    return np.argsort(-own.shares, kind="stable")[: np.count_nonzero(own.shares)]


def _products(model: Mfhlt, side: int, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Factors times factors, in the rating points of the site whose items are `side`."""
    products = left[:, : model.factors] @ right[:, : model.factors].T
    return model.sites[side - 1].spread * products.astype(float)


def _strength(model: Mfhlt, side: int, own: Topics) -> float:
    size = model.factors
    moved = _covariance(own.vectors()[:, : size + 1])
    facing = _covariance(model.sides[0 if side else 1].vectors[:, :size])
    variance = max((moved[:size, :size] * facing).sum() + moved[size, size], 0)
    return float(model.sites[max(side - 1, 0)].spread * np.sqrt(variance))


def _covariance(vectors: np.ndarray) -> np.ndarray:
    centred = vectors - vectors.mean(axis=0)
    return centred.T @ centred / len(vectors)


def _checked(n: int) -> int:
    if n < 1:
        raise RequestError(f"Ask for 1 or more rows, not {n}.")
    return n

"""Topics, and how they match one another and single nodes (section 4.2), as tables."""

from numbers import Integral

import numpy as np
import pandas as pd

from hinrec import compute
from hinrec.errors import NotFoundError, RequestError, suggestion
from hinrec.mfhlt.data.features import RelationFeature
from hinrec.mfhlt.data.sites import is_rated
from hinrec.mfhlt.interpretation.naming import (
    all_features,
    checked_text,
    feature_named,
    theta_of,
    titles,
    word_shares,
)
from hinrec.mfhlt.model.factorisation import Factorisation
from hinrec.mfhlt.model.fold_in import describe, estimates
from hinrec.mfhlt.model.topics import Topics
from hinrec.model.queries import Queries


def features(model: Factorisation) -> pd.DataFrame:
    rows = [
        (
            each.feature.name,
            each.feature.label,
            each.feature.kind,
            each.count,
            np.count_nonzero(theta_of(model, each).sum(axis=1)),
            _strength(model, side, each),
        )
        for side, each in all_features(model)
    ]
    columns = ["feature", "label", "kind", "topics", "nodes", "strength"]
    return pd.DataFrame(rows, columns=columns).drop_duplicates("feature", ignore_index=True)


def topics(model: Factorisation, feature: str, n: int) -> pd.DataFrame:
    _, own = feature_named(model, feature)
    order = _commonest(model, own)
    words, probabilities = own.top_words(order, _count("n", n))
    width = words.shape[1]
    return pd.DataFrame(
        {
            "feature": own.feature.name,
            "topic": np.repeat(order + 1, width),
            "share": np.repeat(model.shared(_shares, own)[order], width),
            "rank": np.tile(np.arange(width) + 1, len(order)),
            "word": pd.array(own.feature.words(model.network)[words.ravel()], dtype="str"),
            "probability": probabilities.ravel(),
        }
    )


def matches(
    model: Factorisation,
    feature: str,
    other: str,
    word: str | None,
    n: int | None,
    most: int | None,
) -> pd.DataFrame:
    n, most = (None if v is None else _count(name, v) for name, v in [("n", n), ("most", most)])
    side, first = feature_named(model, feature)
    other_side, second = feature_named(model, other, side, "other")
    rows, columns = (_commonest(model, each)[:most] for each in (first, second))
    vectors, names = first.topic_vectors[rows], titles(model, first, rows)
    if word is not None:
        mixture = _topics_of_word(model, first, checked_text("word", word))[None]
        rows, vectors, names = (
            mixture.argmax(axis=1),
            mixture @ first.topic_vectors,
            np.array([word]),
        )
    compute.require(100 * len(rows) * len(columns), "Matching every pair of these topics")
    strengths = _products(model, max(side, other_side), vectors, second.topic_vectors[columns])
    order = np.argsort(-strengths, axis=None, kind="stable")[:n]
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


def tastes(
    model: Factorisation, side: int, node: Queries, feature: str | None, n: int
) -> pd.DataFrame:
    n, whole = _count("n", n), estimates(node, model, side).vectors
    from_features = sum(
        (each.vectors for each in describe(node, model, side)), model.sides[side].centre
    )
    vectors = np.vstack([whole - model.average(side), whole - from_features])
    asked = [(other, each) for other, each in all_features(model) if other == (0 if side else 1)]
    rows = []
    for other, each in asked if feature is None else [feature_named(model, feature, side)]:
        used = _commonest(model, each)
        strengths = _products(model, max(side, other), vectors, each.topic_vectors[used])
        best = np.argsort(-strengths[0], kind="stable")[:n]
        found = zip(
            used[best] + 1, titles(model, each, used[best]), *strengths[:, best], strict=True
        )
        rows += [(each.feature.name, *row) for row in found]
    table = pd.DataFrame(rows, columns=["feature", "topic", "words", "strength", "personal"])
    return table.sort_values("strength", ascending=False, kind="stable", ignore_index=True)[:n]


def top_reasons(model: Factorisation, users: np.ndarray, items: np.ndarray) -> pd.DataFrame:
    """Section 6.3.2: for each user's vector and item, the content topic of largest qᵀ f A θ."""
    blank = {"feature": "", "topic": 0, "word": "", "top_word": "", "strength": -np.inf}
    found = pd.DataFrame(blank, range(len(users)))
    tastes = (users - model.average(0))[:, : model.factors]
    for own in filter(lambda each: is_content(model, each), model.sides[1].topics):
        words, top_words = (
            own.feature.words(model.network),
            own.top_words(np.arange(own.count), 1)[0],
        )
        for rows in compute.row_blocks(len(users), 8 * own.count, most=1 << 16):
            described = own.describe(model.nodes(1, items[rows]))
            shares = described.proportions
            amounts = shares * _products(model, 1, tastes[rows], own.topic_vectors)
            amounts[shares == 0] = -np.inf
            topics, best = amounts.argmax(axis=1), amounts.max(axis=1)
            word = word_shares(own, described.counts, described.theta, topics).argmax(axis=1)
            values = own.feature.name, topics + 1, words[word], words[top_words[topics, 0]], best
            table = pd.DataFrame(dict(zip(blank, values, strict=True)), found.index[rows])
            better = table[best > found["strength"].to_numpy()[rows]]
            found.loc[better.index] = better
    return found.replace({"strength": -np.inf}, np.nan)


def is_content(model: Factorisation, own: Topics) -> bool:
    """Whether its words say what an item is. Numbers and raters do not."""
    if isinstance(own.feature, RelationFeature):
        return not is_rated(model.network, own.feature.path.hops[-1])
    return own.feature.kind in ("words", "category")


def similarities(model: Factorisation, side: int, position: int) -> np.ndarray:
    """How the ratings predicted for one node correlate with each other's, biases apart."""
    size = model.factors
    centred = (model.sides[side].vectors - model.average(side))[:, :size]
    weighted = centred @ model.shared(_factor_covariance, 1 - side)
    lengths = np.sqrt(np.maximum(np.vecdot(weighted, centred), 1e-20))
    return centred @ weighted[position] / (lengths * lengths[position])


def _topics_of_word(model: Factorisation, own: Topics, word: str) -> np.ndarray:
    """p(topic | word)."""
    words = pd.Series(own.feature.words(model.network), dtype="str")
    hit = (words.str.casefold() == word.casefold()).to_numpy()
    mixture = (hit if own.phi is None else own.phi[hit].sum(axis=0)) * model.shared(_shares, own)
    if not mixture.any():
        raise NotFoundError(f"{own.feature.name} has no word {word!r}.{suggestion(word, words)}")
    return mixture / mixture.sum()


def _shares(model: Factorisation, own: Topics) -> np.ndarray:
    """How common each topic is."""
    totals = theta_of(model, own).sum(axis=0, dtype=float)
    return totals / (totals.sum() or 1)


def _commonest(model: Factorisation, own: Topics) -> np.ndarray:
    shares = model.shared(_shares, own)
    return np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]


def _products(model: Factorisation, side: int, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Factors times factors, in the rating points of the site whose items are `side`."""
    products = left[:, : model.factors] @ right[:, : model.factors].T
    return model.sites[side - 1].spread * products.astype(float)


def _strength(model: Factorisation, side: int, own: Topics) -> float:
    """The standard deviation of what the feature adds to a rating."""
    size, place = model.factors, model.sides[side].topics.index(own)
    added = model.moments(side).covariances[place, :, place]
    opposite = model.shared(_factor_covariance, 0 if side else 1)
    variance = max((added[:size, :size] * opposite).sum() + added[size, size], 0)
    return float(model.sites[max(side - 1, 0)].spread * np.sqrt(variance))


def _factor_covariance(model: Factorisation, side: int) -> np.ndarray:
    return np.atleast_2d(np.cov(model.sides[side].vectors[:, : model.factors].T, ddof=0))


def _count(argument: str, n: int) -> int:
    if not isinstance(n, Integral) or n < 1:
        raise RequestError(f"{argument} must be a whole number of 1 or more, not {n!r}.")
    return int(n)

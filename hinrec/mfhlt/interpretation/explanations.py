"""Why one pair got its rating: the expansion of qᵀq in section 4.2, term by term."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from hinrec import compute
from hinrec.components.reasons import SHOWN, listing
from hinrec.graph.network import Network
from hinrec.linalg.ranking import top
from hinrec.mfhlt.data.features import Neighbours
from hinrec.mfhlt.data.sites import is_rated
from hinrec.mfhlt.interpretation.tables import titles
from hinrec.mfhlt.kernels.ridge import dots
from hinrec.mfhlt.model.neighbourhood import Circle
from hinrec.mfhlt.model.topics import Topics, counts_of
from hinrec.model.explanation import Node, Part, Walk
from hinrec.model.walks import likeliest, reach
lazy from hinrec.mfhlt.scorer import Mfhlt

MOST_TERMS = 8
WALKS_PER_FEATURE = 2
NEGLIGIBLE = 1e-5


@dataclass(frozen=True, eq=False)
class _Term:
    """One summand of a node's vector: a feature's f A θ or, without `topics`, its own ε."""

    node: Node
    position: int
    topics: Topics | None
    vectors: np.ndarray
    """What each of the `used` topics gives. A node that lacks the feature uses -1."""
    used: np.ndarray

    @property
    def name(self) -> str:
        return self.topics.feature.name if self.topics else f"this {self.node.label}"


def parts(model: Mfhlt, user: int, item: int, served: float, backward: bool) -> list[Part]:
    """Terms are measured from the average user and item, and share out the curve in proportion."""
    site, size = model.sites[0], model.factors
    users, items = _terms(model, 0, user), _terms(model, 1, item)
    usual_user, usual_item = (side.average[: size + 1].astype(float) for side in model.sides[:2])
    terms: list[tuple[tuple[_Term, ...], np.ndarray]] = [
        ((each,), each.vectors[:, : size + 1] @ np.r_[facing[:size], 1])
        for own, facing in ((users, usual_item), (items, usual_user))
        for each in own
    ]
    terms += [((u, i), u.vectors[:, :size] @ i.vectors[:, :size].T) for u in users for i in items]
    nearby = [each.at(model.misses, np.array([user]), np.array([item])) for each in model.circles]
    values = np.array([each.sum(dtype=float) for each in (*(a for _, a in terms), *nearby)])
    usual = usual_user[:size] @ usual_item[:size] + usual_user[size] + usual_item[size]
    (start, end), (slope, _) = site.curve(usual + np.array([0, values.sum()]))
    values *= site.spread * (
        (end - start) / values.sum() if abs(end - start) > NEGLIGIBLE else slope
    )
    least = NEGLIGIBLE * site.spread
    shown = [
        p for p in np.argsort(-abs(values), kind="stable")[:MOST_TERMS] if abs(values[p]) > least
    ]
    found = [
        _part(model, terms[place][0], terms[place][1], float(values[place]), backward)
        if place < len(terms)
        else _nearby(model, model.circles[place - len(terms)], user, item, float(values[place]))
        for place in shown
    ]
    if abs(rest := float(values.sum() - values[shown].sum())) > least:
        found.append(Part("smaller terms", rest, "all other features and matches together"))
    if abs(cut := served - site.mean - site.spread * end) > 10 * least:
        found.append(Part("scale", float(cut), f"ratings run from {site.low:g} to {site.high:g}"))
    reason = f"what an average {users[0].node.label} gives an average {items[0].node.label}"
    return [Part("average", served - sum(part.value for part in found), reason), *found]


def title(model: Mfhlt, circle: Circle) -> str:
    return f"similar {model.sides[circle.side].label}, by {circle.name}"


def strongest(model: Mfhlt, users: np.ndarray, items: np.ndarray) -> pd.DataFrame:
    """Section 6.3.2: of each pair's item, the topic with the largest q_iᵀ f A θ."""
    blank = {"feature": "", "topic": 0, "word": "", "top_word": "", "strength": -np.inf}
    found = pd.DataFrame(blank, range(len(users)))
    tastes = (model.sides[0].vectors - model.sides[0].average)[:, : model.factors]
    for own in filter(lambda each: _is_content(model.network, each), model.sides[1].topics):
        words = own.feature.words(model.network)
        top_words = own.top_words(np.arange(own.theta.shape[1]), 1)[0][:, 0]
        for rows in compute.row_blocks(len(users), 8 * len(top_words), most=1 << 16):
            shares = own.proportions(items[rows])
            amounts = shares * (tastes[users[rows]] @ own.meanings[:, : model.factors].T)
            amounts = np.where(shares != 0, model.sites[0].spread * amounts.astype(float), -np.inf)
            better = np.flatnonzero(amounts.max(axis=1) > found["strength"].to_numpy()[rows])
            if len(better):
                topics = amounts[better].argmax(axis=1)
                word = _belonging(model.network, own, items[rows][better], topics).argmax(axis=1)
                told = own.feature.name, topics + 1, words[word], words[top_words[topics]]
                for key, value in zip(blank, (*told, amounts[better, topics]), strict=True):
                    found.loc[rows.start + better, key] = value
    return found.replace({"strength": -np.inf}, np.nan)


def _belonging(network: Network, own: Topics, nodes: np.ndarray, topics: np.ndarray) -> csr_array:
    """Nodes × words: how much of each of its own words a node owes to the topic given for it."""
    counts = counts_of(own.feature, network, nodes)
    rows, words = counts.tocoo().coords
    if own.phi is None:
        counts.data *= words == topics[rows]
    else:
        chances = own.phi[words, topics[rows]]
        counts.data *= chances / (dots(own.theta, own.phi, nodes[rows], words) + 1e-30)
    return counts


def _is_content(network: Network, own: Topics) -> bool:
    """Not numbers, nor who rated the item."""
    if isinstance(own.feature, Neighbours):
        return not is_rated(network, own.feature.path.hops[-1])
    return own.feature.kind != "number"


def _terms(model: Mfhlt, side: int, position: int) -> list[_Term]:
    own, row = model.sides[side], np.array([position])
    node = Node.at(model.network, own.label, position)
    terms = [_Term(node, position, None, own.vectors[row] - own.from_features(row), row)]
    for each in own.topics:
        shares, whole = each.proportions(row)[0], each.vectors(row) - each.average
        if len(used := np.flatnonzero(shares)):
            by_topic = shares[used, None] * each.transform[used]
            rest = np.outer(shares[used] / shares.sum(), whole - by_topic.sum(axis=0))
            terms.append(_Term(node, position, each, by_topic + rest, used))
        else:
            terms.append(_Term(node, position, each, whole, np.array([-1])))
    return terms


def _part(
    model: Mfhlt, terms: tuple[_Term, ...], amounts: np.ndarray, value: float, backward: bool
) -> Part:
    """A term in words, told by the topics that weigh most in its direction."""
    places = np.unravel_index(np.argmax(np.sign(value) * amounts), amounts.shape)
    told = [_told(model, term, term.used[place]) for term, place in zip(terms, places, strict=True)]
    texts = [text for text, _ in told]
    way = "higher" if value > 0 else "lower"
    if len(terms) == 2:
        reason = f"{texts[0]} {'goes with' if value > 0 else 'goes against'} {texts[1]}"
    elif terms[0].topics:
        reason = f"{texts[0]} goes with {way} ratings"
    else:
        reason = f"{terms[0].node.name} has {way} ratings than others like it"
    name = " × ".join(term.name for term in (terms[::-1] if backward else terms))
    return Part(name, value, reason, tuple(walk for _, walks in told for walk in walks))


def _nearby(model: Mfhlt, circle: Circle, user: int, item: int, value: float) -> Part:
    """A circle in words, told by the ratings that pull most in its direction."""
    users, items = (model.network.nodes[side.label].names for side in model.sides[:2])
    pulls = np.sign(value) * circle.pulls(model.misses, user, item)
    most = np.argsort(-pulls, kind="stable")[: min(SHOWN, (pulls > 0).sum())]
    others = listing(list((items if circle.side else users)[most]))
    who, what = (users[user], others) if circle.side else (others, items[item])
    reason = f"{who} rated {what} {'higher' if value > 0 else 'lower'} than expected"
    return Part(title(model, circle), value, reason)


def _told(model: Mfhlt, term: _Term, topic: int) -> tuple[str, list[Walk]]:
    own = term.topics
    if own is None:
        return f"the rest of what is known of {term.node.name}", []
    if topic < 0:
        return f"having no {own.feature.name}", []
    title = titles(model, own, np.array([topic]))[0]
    text = f"[{title}]" if own.phi is None else f"the topic [{title}]"
    return text, _walks(model.network, term, own, topic)


def _walks(network: Network, term: _Term, own: Topics, topic: int) -> list[Walk]:
    """Walks to the node's own words that belong most to the topic."""
    if not isinstance(feature := own.feature, Neighbours):
        return []
    owed = _belonging(network, own, np.array([term.position]), np.array([topic]))
    words = top(owed.toarray(), WALKS_PER_FEATURE, csr_array(owed.shape))[0][0]
    path, chances = feature.path, reach(network, feature.path, term.position)
    return [Walk(path, likeliest(network, path, chances, w)) for w in words if owed[0, w] > 0]

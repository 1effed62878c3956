"""Why one pair got its score: the expansion of qᵀq in section 4.2, term by term."""

from dataclasses import dataclass

import numpy as np

from hinrec.graph.network import Network
from hinrec.linalg.ranking import top
from hinrec.mfhlt.data.features import RelationFeature
from hinrec.mfhlt.interpretation.naming import neighbourhood_title, titles, word_shares
from hinrec.mfhlt.model.choice import ChoiceModel
from hinrec.mfhlt.model.factorisation import Factorisation
from hinrec.mfhlt.model.fold_in import describe, estimates
from hinrec.mfhlt.model.neighbourhood import Neighbourhood
from hinrec.mfhlt.model.prediction import Pairs
from hinrec.mfhlt.model.topics import Description, Topics
from hinrec.model.explanation import Node, Part, Walk
from hinrec.model.objective import rating_bounds
from hinrec.model.queries import Queries
from hinrec.model.walks import likeliest, reach

_MOST_TERMS = 8
_WALKS_PER_FEATURE = 2
_NAMES_PER_REASON = 3
_NEGLIGIBLE = 1e-5
"""In standard deviations of the ratings."""


@dataclass(frozen=True, eq=False)
class _Summand:
    """Of a node's vector: one feature's contribution or, without `feature`, its own ε."""

    node: Node
    position: int
    feature: tuple[Topics, Description] | None
    topics: np.ndarray
    """Those that the node has, or -1 if it lacks the feature."""
    vectors: np.ndarray
    """What each of them adds."""

    @property
    def name(self) -> str:
        return self.feature[0].feature.name if self.feature else f"this {self.node.label}"


class Explainer:
    """The parts of the score of one query and one target."""

    def __init__(self, model: Factorisation, query: Queries, target: int) -> None:
        self.model, self.query, self.target = model, query, target
        self.side = side = model.side_of(query.training.target)
        self.pair = Pairs(query, model, side, np.array([0]), np.array([target]))
        training, (source,) = query.in_network()
        self.network: Network = training.network
        ends = (
            self._summands(side, query, source),
            self._summands(1 - side, model.nodes(1 - side, np.array([target])), target),
        )
        self.users, self.items = ends[::-1] if side else ends

    def parts(self) -> list[Part]:
        choice = self.model.choice
        return self._rating_parts() + (self._choice_parts(choice) if choice else [])

    def _rating_parts(self) -> list[Part]:
        """Terms are measured from the average user and item, and share the link in proportion."""
        model, users, items = self.model, self.users, self.items
        site, size = model.sites[0], model.factors
        user, item = (model.average(side)[: size + 1] for side in (0, 1))
        terms: list[tuple[tuple[_Summand, ...], np.ndarray]] = [
            ((each,), each.vectors[:, : size + 1] @ np.r_[opposite[:size], 1])
            for own, opposite in ((users, item), (items, user))
            for each in own
        ]
        terms += [
            ((u, i), u.vectors[:, :size] @ i.vectors[:, :size].T) for u in users for i in items
        ]
        amounts = [*(each for _, each in terms), *map(self.pair.term, model.neighbourhoods)]
        values = np.array([each.sum(dtype=float) for each in amounts])
        average = user[:size] @ item[:size] + user[size] + item[size]
        start, end = expected = site.expected(average + np.array([0, values.sum()]))
        slope = (
            (end - start) / values.sum()
            if abs(end - start) > _NEGLIGIBLE
            else site.slope(expected)[0]
        )
        values *= site.spread * slope
        least, largest = _NEGLIGIBLE * site.spread, np.argsort(-abs(values), kind="stable")
        shown = [place for place in largest[:_MOST_TERMS] if abs(values[place]) > least]
        found = [
            self._term_part(terms[place][0], terms[place][1], float(values[place]))
            if place < len(terms)
            else self._residual_part(model.neighbourhoods[place - len(terms)], float(values[place]))
            for place in shown
        ]
        if abs(rest := float(values.sum() - values[shown].sum())) > least:
            found.append(Part("smaller terms", rest, "all other features and matches together"))
        rating = float(site.rating(self.pair.latent())[0])
        if abs(cut := rating - site.mean - site.spread * end) > 10 * least:
            found.append(
                Part("scale", float(cut), f"ratings run from {site.low:g} to {site.high:g}")
            )
        reason = f"what an average {users[0].node.label} gives an average {items[0].node.label}"
        return [Part("average", rating - sum(part.value for part in found), reason), *found]

    def _choice_parts(self, choice: ChoiceModel) -> list[Part]:
        training, target = self.query.training, self.target
        from_history, rest = (float(each[0, target]) for each in choice.lifts(self.query))
        count = training.popularity[target]
        place = 1 + (training.popularity > count).sum()
        reason = f"it is in {count:,} of the histories, number {place:,} by popularity"
        found = [Part("popularity", choice.weight * float(np.log(rest)), reason)]
        if from_history:
            history = self.query.edges(training.target).indices
            shares = choice.transitions[history][:, [target]].toarray()[:, 0]
            shares[np.isin(history, self._rated_low())] = 0
            names = _strongest(self.network.nodes[training.target.end].names[history], shares)
            value = choice.weight * float(np.log1p(from_history / rest))
            reason = f"it is often chosen together with {names}" if shares.any() else ""
            found.append(Part("rp3beta", value, reason))
        return found

    def _summands(self, side: int, node: Queries, position: int) -> list[_Summand]:
        model, own = self.model, self.model.sides[side]
        named, features = Node.at(self.network, own.label, position), describe(node, model, side)
        epsilon = node.shared(estimates, model, side).vectors - sum(
            (each.vectors for each in features), own.centre
        )
        found = [_Summand(named, position, None, np.array([-1]), epsilon)]
        for topics, described, mean in zip(
            own.topics, features, model.moments(side).means, strict=True
        ):
            shares, vectors = described.proportions[0], described.vectors - mean
            if len(used := np.flatnonzero(shares)):
                by_topic = shares[used, None] * topics.transform[used]
                vectors = by_topic + np.outer(
                    shares[used] / shares.sum(), vectors - by_topic.sum(axis=0)
                )
            found.append(
                _Summand(
                    named,
                    position,
                    (topics, described),
                    used if len(used) else np.array([-1]),
                    vectors,
                )
            )
        return found

    def _term_part(self, summands: tuple[_Summand, ...], amounts: np.ndarray, value: float) -> Part:
        """A term in words, named after the topics that weigh most in its direction."""
        places = np.unravel_index(np.argmax(np.sign(value) * amounts), amounts.shape)
        chosen = [(each, each.topics[place]) for each, place in zip(summands, places, strict=True)]
        texts, way = [self._phrase(*each) for each in chosen], "higher" if value > 0 else "lower"
        if len(summands) == 2:
            reason = f"{texts[0]} {'goes with' if value > 0 else 'goes against'} {texts[1]}"
        elif summands[0].feature:
            reason = f"{texts[0]} goes with {way} ratings"
        else:
            reason = f"{summands[0].node.name} has {way} ratings than others like it"
        name = " × ".join(each.name for each in (summands[::-1] if self.side else summands))
        return Part(
            name, value, reason, tuple(walk for each in chosen for walk in self._walks(*each))
        )

    def _residual_part(self, neighbourhood: Neighbourhood, value: float) -> Part:
        """A neighbourhood in words, citing the ratings that weigh most in its direction."""
        side = neighbourhood.side
        residuals, rows = self.pair.residuals(1 - side)
        products = neighbourhood.similarities[self.pair.nodes(side)] * residuals.rows.matrix()[rows]
        names = self.network.nodes[self.model.sides[side].label].names[products.indices]
        strengths = np.sign(value) * products.data
        if value > 0 and self.model.sides[side].label == self.query.training.target.end:
            strengths[np.isin(products.indices, self._rated_low())] = 0
        others = _strongest(names, strengths)
        who, what = (self.users[0].node.name, others) if side else (others, self.items[0].node.name)
        reason = f"{who} rated {what} {'higher' if value > 0 else 'lower'} than expected"
        title = neighbourhood_title(self.model, neighbourhood)
        return Part(title, value, reason if (strengths > 0).any() else "")

    def _rated_low(self) -> np.ndarray:
        """The targets that the source rated in the lower half of the scale. None is cited for."""
        training, hop = self.query.training, self.query.training.target.hops[0]
        edges, (low, _) = self.query.all_edges(hop), rating_bounds(training.network[hop].rating)
        return edges.indices[:0] if edges.rating is None else edges.indices[edges.rating < low]

    def _phrase(self, summand: _Summand, topic: int) -> str:
        if summand.feature is None:
            return f"the rest of what is known of {summand.node.name}"
        if topic < 0:
            return f"having no {summand.name}"
        title = titles(self.model, summand.feature[0], np.array([topic]))[0]
        return f"[{title}]" if summand.feature[0].phi is None else f"the topic [{title}]"

    def _walks(self, summand: _Summand, topic: int) -> list[Walk]:
        """Walks to the node's own words that belong most to the topic."""
        if summand.feature is None or topic < 0:
            return []
        own, described = summand.feature
        if not isinstance(own.feature, RelationFeature):
            return []
        shares = word_shares(own, described.counts, described.theta, np.array([topic])).toarray()
        path = own.feature.path
        words, chances = (
            top(shares, _WALKS_PER_FEATURE)[0][0],
            reach(self.network, path, summand.position),
        )
        return [
            Walk(path, likeliest(self.network, path, chances, w)) for w in words if shares[0, w] > 0
        ]


def _strongest(names: np.ndarray, strengths: np.ndarray) -> str:
    """The names with the largest positive strengths, as in "a, b and c"."""
    order = np.argsort(-strengths, kind="stable")[:_NAMES_PER_REASON]
    *first, last = list(names[order[strengths[order] > 0]]) or [""]
    return f"{', '.join(first)} and {last}" if first else last

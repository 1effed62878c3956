"""Ratings that are kept on nodes, as in WHyLDR: (:User)-[:WROTE]->(:Review)-[:OF]->(:Business).

A review is read as a rated edge from its author to its subject. Its other edges, to words say,
pass to the subject and are credited to the author, so that they leave with a held-out pair.
"""

import re
from collections import Counter
from dataclasses import dataclass

from hinrec.cypher import catalogue as cypher
from hinrec.cypher.patterns import EDGE, REVIEW, SECOND_EDGE
from hinrec.errors import RequestError
from hinrec.graph.metapath import parse
from hinrec.graph.schema import Hop, Relation, Schema
from hinrec.graph.store.naming import folded
lazy from hinrec.graph.store.catalogue import Catalogue

RATED = "RATED"
MOST_EDGES_PER_REVIEW = 1.1
"""A review has one author and one subject, give or take some faulty rows."""

_REVIEW = re.compile(r"(review|rating|评论|评价|评分|点评|レビュー|отзыв)s?$")
_AUTHOR = re.compile(r"user|person|people|customer|member|reviewer|author|account|用户")


@dataclass(frozen=True)
class Collapsed:
    """What stands behind a relation that goes through reviews."""

    holder: str
    """The variable of its pattern that has its values."""
    stored: Relation
    author: Hop | None = None
    """From the review to whom its other edges are credited."""


def collapse(catalogue: Catalogue, stored: Schema) -> dict[Relation, Collapsed]:
    """The relations that stand for the graph's reviews."""
    if catalogue.naming.reviews is None:
        foreign = sorted(stored.labels.keys() - catalogue.loaded.labels)
        labels = [label for label in foreign if _REVIEW.search(folded(label))]
        ends = [pair for label in labels for pair in _guessed(catalogue, stored, label)]
    else:
        ends = [_named(text, stored) for text in catalogue.naming.reviews]
    reviews = {author.start for author, _ in ends}
    used = {hop.relation.type for pair in ends for hop in pair}
    found: dict[Relation, Collapsed] = {}

    def add(type: str, via: tuple[Hop, Hop], collapsed: Collapsed) -> None:
        while Relation(via[0].start, type, via[1].end) in {*stored.relations, *found}:
            type = f"{via[0].end.upper()}_{type}"
        found[Relation(via[0].start, type, via[1].end, via=via)] = collapsed

    for author, subject in dict.fromkeys(ends):
        add(RATED, (author.reversed, subject), Collapsed(REVIEW, subject.relation))
    for subject, author in {subject: author for author, subject in ends[::-1]}.items():
        for hop in stored.hops(subject.start):
            if hop.relation.type in used or hop.end in reviews:
                continue
            if hop.backward:
                via, holder = (hop.reversed, subject), EDGE
            else:
                via, holder = (subject.reversed, hop), SECOND_EDGE
            add(hop.relation.type, via, Collapsed(holder, hop.relation, author))
    return found


def _named(text: str, stored: Schema) -> tuple[Hop, Hop]:
    path = parse(text, stored)
    if len(path) != 2 or path.hops[0].end in (path.start, path.end):
        raise RequestError(f"Name reviews with both ends, like User-Review-Business, not {text}.")
    return path.hops[0].reversed, path.hops[1]


def _guessed(catalogue: Catalogue, stored: Schema, label: str) -> list[tuple[Hop, Hop]]:
    """The hops from a review to its author and its subject, of which it has one each."""
    reach: Counter[str] = Counter()
    single: list[Hop] = []
    for hop in stored.hops(label):
        edges, reviews = catalogue.one(cypher.fan_out(hop))
        if hop.end != label and 0 < edges <= MOST_EDGES_PER_REVIEW * reviews:
            single.append(hop)
            reach[hop.relation.type] += reviews
    common = [hop for hop in single if 2 * reach[hop.relation.type] >= stored.labels[label]]

    def authorship(hop: Hop) -> tuple[bool, int, bool]:
        return bool(_AUTHOR.search(folded(hop.end))), reach[hop.relation.type], hop.backward

    if len({hop.relation.type for hop in common}) < 2:
        return []
    author = max(common, key=authorship)
    others = [hop for hop in common if hop.relation.type != author.relation.type]
    subject = max(others, key=lambda hop: (_aboutness(hop, author), stored.labels[hop.end]))
    return [
        (each, other)
        for each in common
        for other in others
        if (each.relation.type, other.relation.type)
        == (author.relation.type, subject.relation.type)
    ]


def _aboutness(hop: Hop, author: Hop) -> tuple[bool, bool]:
    """A subject is seldom of the author's kind, and its type tends to say what it is."""
    telling = re.search(r"review|rate|about|^of$|^for$", folded(hop.relation.type))
    return hop.end != author.end, bool(telling)

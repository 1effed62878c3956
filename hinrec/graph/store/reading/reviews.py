"""Ratings that are kept on nodes, as in WHyLDR: (:User)-[:WROTE]->(:Review)-[:OF]->(:Business).

A review is read as a rated edge from its author to its subject. Its other edges, to words say,
pass to the subject, with the author as their provenance, so that they leave with a held-out pair.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from hinrec.cypher.patterns import EDGE, REVIEW, SECOND_EDGE
from hinrec.errors import RequestError
from hinrec.graph.metapath import parse
from hinrec.graph.schema import Hop, Relation, Schema
from hinrec.graph.store.reading.naming import folded

type FanOut = Callable[[Hop], Sequence[int]]
"""Counts a hop's edges, and the start nodes that have any."""

RATED = "RATED"
MAX_EDGES_PER_REVIEW = 1.1
"""A review has one author and one subject, give or take some faulty rows."""

_REVIEW = re.compile(r"(review|rating|评论|评价|评分|点评|レビュー|отзыв)s?$")
_AUTHOR = re.compile(r"user|person|people|customer|member|reviewer|author|account|用户")


@dataclass(frozen=True)
class Collapsed:
    """How Neo4j stores a relation that goes through review nodes."""

    holder: str
    """The variable of its Cypher pattern whose properties are its rating, weight and time."""
    stored: Relation
    author: Hop | None = None
    """From the review to its author, for the provenance of the review's other edges."""


def looks_like_review(label: str) -> bool:
    return bool(_REVIEW.search(folded(label)))


def collapse(
    stored: Schema, named: Collection[str] | None, loaded: Collection[str], fan_out: FanOut
) -> dict[Relation, Collapsed]:
    """The relations that stand for the graph's reviews.

    Those are the `named` paths, or else they are guessed among the labels that are not `loaded`.
    """
    if named is None:
        labels = filter(looks_like_review, sorted(stored.labels.keys() - set(loaded)))
        ends = [pair for label in labels for pair in _guessed(stored, label, fan_out)]
    else:
        ends = [_named(text, stored) for text in named]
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


def _guessed(stored: Schema, label: str, fan_out: FanOut) -> list[tuple[Hop, Hop]]:
    """The hops from a review to its author and its subject, of which it has one each."""
    reach: Counter[str] = Counter()
    single: list[Hop] = []
    for hop in stored.hops(label):
        edges, reviews = fan_out(hop)
        if hop.end != label and 0 < edges <= MAX_EDGES_PER_REVIEW * reviews:
            single.append(hop)
            reach[hop.relation.type] += reviews
    common = [hop for hop in single if 2 * reach[hop.relation.type] >= stored.labels[label]]

    def authorship(hop: Hop) -> tuple[bool, int, bool]:
        return bool(_AUTHOR.search(folded(hop.end))), reach[hop.relation.type], hop.backward

    if len({hop.relation.type for hop in common}) < 2:
        return []
    author = max(common, key=authorship)
    others = [hop for hop in common if hop.relation.type != author.relation.type]
    subject = max(others, key=lambda hop: (_subject_evidence(hop, author), stored.labels[hop.end]))
    return [
        (each, other)
        for each in common
        for other in others
        if (each.relation.type, other.relation.type)
        == (author.relation.type, subject.relation.type)
    ]


def _subject_evidence(hop: Hop, author: Hop) -> tuple[bool, bool]:
    """A subject is seldom of the author's kind, and its type tends to say what it is."""
    telling = re.search(r"review|rate|about|^of$|^for$", folded(hop.relation.type))
    return hop.end != author.end, bool(telling)

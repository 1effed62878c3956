"""Finding the author of words and tags, so that they are held out with the author's rating."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hinrec.crawl.formats.batch import Batch, normalise_name
from hinrec.crawl.manifest import Column, EdgeEntry, End
from hinrec.crawl.naming import role


@dataclass(frozen=True)
class Authorship:
    """An entry's rows also name a pair of another relation, as a review names its rating's pair."""

    subject: str
    """The end of the entry that belongs to the pair: `source` or `target`."""
    author: Column
    """The pair's other end."""
    has_values: bool
    """Whether the pair has a rating, weight or time, as most interactions do."""


def find_authorship(
    entry: EdgeEntry, others: Sequence[EdgeEntry], batch: Batch
) -> Authorship | None:
    """Look in the entry's file for the two columns by which another entry names its pairs."""
    if entry.by is not None or entry.rating or entry.undirected or not entry.repeats:
        return None
    pairs = [other for other in others if _may_accompany(entry, other)]
    found = [each for pair in pairs for each in _authorships(entry, pair, batch)]
    return max(found, key=lambda each: each.has_values, default=None)


def _may_accompany(entry: EdgeEntry, pair: EdgeEntry) -> bool:
    """Could `pair` be an interaction, and `entry` something that came with it?"""
    if not (_is_id(pair.source) and _is_id(pair.target)) or pair.relation == entry.relation:
        return False
    if pair.values:
        return True
    by_users = any(role(end.label) == "user" for end in (pair.source, pair.target))
    interaction = entry.values and _is_id(entry.target) and role(entry.source.label) == "user"
    return (by_users or pair.file == entry.file) and not interaction


def _authorships(entry: EdgeEntry, pair: EdgeEntry, batch: Batch) -> Iterator[Authorship]:
    own = {normalise_name(column) for column in entry.needed}
    for shared, other in (pair.source, pair.target), (pair.target, pair.source):
        if other.column and other.column in batch and normalise_name(other.column) not in own:
            author = Column(label=other.label, column=other.column, map=other.map)
            for subject, end in ("source", entry.source), ("target", entry.target):
                if _is_id(end) and _names(end) == _names(shared):
                    yield Authorship(subject, author, bool(pair.values))


def _names(end: End) -> tuple[str, str]:
    return end.label, normalise_name(end.column or "")


def _is_id(end: End) -> bool:
    return not (end.several or end.bands)

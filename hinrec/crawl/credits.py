"""Noticing that words or tags came with a pair, so that holding the pair out takes them along."""

from collections.abc import Iterator
from dataclasses import dataclass

from hinrec.crawl.formats.batch import Batch, normalise_name
from hinrec.crawl.manifest import Column, EdgeEntry, End
from hinrec.crawl.naming import role


@dataclass(frozen=True)
class Pairing:
    """An entry's rows also name a pair of another relation: a review's words, its rating's pair."""

    owner: str
    """The entry's end that is one of the pair: `source` or `target`."""
    giver: Column
    """The other one of the pair."""
    valued: bool
    """Whether the pair has a rating, weight or time, as what users did mostly has."""


def find_pairing(entry: EdgeEntry, others: list[EdgeEntry], batch: Batch) -> Pairing | None:
    """The pair is named by the same columns as in its own entry, whichever file that reads."""
    if entry.by is not None or entry.rating or entry.undirected:
        return None
    pairs = [other for other in others if _may_bring(other, entry)]
    found = [pairing for pair in pairs for pairing in _pairings(entry, pair, batch)]
    return max(found, key=lambda pairing: pairing.valued, default=None)


def _may_bring(pair: EdgeEntry, entry: EdgeEntry) -> bool:
    """Could `pair` be something that users did, and `entry` something that came with it?"""
    if not (_plain(pair.source) and _plain(pair.target)) or pair.relation == entry.relation:
        return False
    if pair.values:
        return True
    by_users = any(role(end.label) == "user" for end in (pair.source, pair.target))
    main = entry.values and _plain(entry.target) and role(entry.source.label) == "user"
    return (by_users or pair.file == entry.file) and not main


def _pairings(entry: EdgeEntry, pair: EdgeEntry, batch: Batch) -> Iterator[Pairing]:
    own = {normalise_name(column) for column in entry.needed}
    for near, far in (pair.source, pair.target), (pair.target, pair.source):
        if far.column and far.column in batch and normalise_name(far.column) not in own:
            giver = Column(label=far.label, column=far.column)
            for owner, end in ("source", entry.source), ("target", entry.target):
                if _plain(end) and _names(end) == _names(near):
                    yield Pairing(owner, giver, bool(pair.values))


def _names(end: End) -> tuple[str, str]:
    return end.label, normalise_name(end.column or "")


def _plain(end: End) -> bool:
    return not (end.several or end.bands)

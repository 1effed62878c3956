"""Noticing that words or tags came with a pair, so that holding the pair out takes them along."""

from dataclasses import dataclass

from hinrec.crawl.formats.batch import Batch, folded
from hinrec.crawl.manifest import Column, EdgeEntry, End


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
    own = {folded(column) for column in entry.needed}
    found = [
        Pairing(owner, Column(label=far.label, column=far.column), bool(other.values))
        for other in others
        if _plain(other.source) and _plain(other.target) and other.relation != entry.relation
        for near, far in ((other.source, other.target), (other.target, other.source))
        if far.column and far.column in batch and folded(far.column) not in own
        for owner, end in (("source", entry.source), ("target", entry.target))
        if _plain(end) and end.label == near.label and near.column and near.column in batch
        if folded(near.column) == folded(end.column or "")
    ]
    return max(found, key=lambda pairing: pairing.valued, default=None)


def _plain(end: End) -> bool:
    return not (end.several or end.bands)

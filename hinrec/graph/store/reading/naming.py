"""Which properties hold ids, names and values: what the user says, or else a guess by name."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from hinrec.errors import NotFoundError, suggestion
from hinrec.graph.subset import Subset

EVERYWHERE = "*"

GUESSES = {
    "name": ("name", "title", "displayname", "fullname", "username", "screenname", "nickname"),
    "rating": ("rating", "stars", "star", "score", "overall", "rate"),
    "weight": ("weight", "count", "plays", "playcount"),
    "time": ("time", "timestamp", "date", "datetime", "createdat", "created", "unixreviewtime"),
}


@dataclass(frozen=True)
class Naming:
    """What to read of a graph, and how to read what hinrec did not load."""

    properties: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By role (id, name, rating, weight, time), the key for a label, a type or `EVERYWHERE`."""
    undirected: tuple[str, ...] = ()
    """Relationship types whose direction means nothing."""
    reviews: tuple[str, ...] | None = None
    """Paths such as User-Review-Business, whose middle nodes are ratings. None is to guess."""
    subset: Subset = field(default_factory=Subset)

    def named(self, role: str, owner: str, keys: Collection[str]) -> str | None:
        """Which of a label's or type's `keys` the user named: empty for none, None if not set."""
        choices = self.properties.get(role, {})
        key = choices.get(owner, choices.get(EVERYWHERE))
        if not key or key in keys:
            return key
        if owner in choices:
            raise NotFoundError(
                f"{owner} has no property {key!r}.{suggestion(key, keys)} "
                f"It has: {', '.join(sorted(keys)) or 'none'}."
            )
        return None

    def key(self, role: str, owner: str, keys: Collection[str]) -> str:
        """The key that the user named, or else the likeliest, or else an empty string."""
        named = self.named(role, owner, keys)
        return next(iter(keys_spelling(GUESSES[role], keys)), "") if named is None else named

    def check(self, labels: Collection[str], types: Collection[str], keys: Collection[str]) -> None:
        """Refuse a name that the graph has nowhere, which would otherwise be ignored."""
        for type in self.undirected:
            _require(type, types, "relationship type")
        for choices in self.properties.values():
            for owner, key in choices.items():
                _require(owner, [*labels, *types, EVERYWHERE], "label or relationship type")
                _require(key, [*keys, ""], "property")


def keys_spelling(names: Iterable[str], keys: Collection[str]) -> list[str]:
    """The keys that spell one of `names` (`user_id` spells `userId`), in the order of `names`."""
    return [key for name in names for key in sorted(keys) if folded(key) == folded(name)]


def folded(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def _require(name: str, known: Collection[str], kind: str) -> None:
    if name not in known:
        raise NotFoundError(f"The graph has no {kind} {name!r}.{suggestion(name, known)}")

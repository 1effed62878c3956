"""`Evidence`: what a short reason rests on, and the English sentence for it."""

import re
from typing import TypedDict

_IRREGULAR = {"bought", "read", "saw", "heard", "wrote", "took", "met"}
_PREPOSITIONS = {"interacted": "with", "listened": "to", "subscribed": "to", "commented": "on"}
_AGAINST = re.compile(
    r"dislike|hid(e|den)|block|mute|skip|return|refund|cancel|dismiss|ignore|reject|report|hate"
    r"|downvote|(^|_)(not|un(like|follow|subscribe))",
    re.IGNORECASE,
)
_FACTS = {
    "popular": "A popular choice",
    "trending": "Popular right now",
    "well_rated": "Well liked by others",
    "new": "New in the catalogue",
    "profile": "Popular with people like you",
    "pinned": "Featured",
    "other": "Suggested for you",
}


class Named(TypedDict):
    label: str
    id: str
    name: str


class Cited(Named):
    rating: float | None
    effect: float
    """About how much the edge to this node adds to the score."""


class Evidence(TypedDict):
    kind: str
    relation: str | None
    """The type of the source's edges that are cited."""
    nodes: list[Cited]
    """Their ends, the strongest first. People are left out unless they may be named."""
    shared: list[Named]
    """The attribute that the target shares with those nodes."""
    count: int | None
    """How many edges are cited, named or not."""


def fact(kind: str) -> Evidence:
    return Evidence(kind=kind, relation=None, nodes=[], shared=[], count=None)


def is_against(relation: str) -> bool:
    """Whether a relation's name says that it records a rejection, which supports nothing."""
    return bool(_AGAINST.search(relation))


def sentence(evidence: Evidence, liked: bool = False) -> str:
    """`liked` says that every edge that is cited has a high rating."""
    kind, relation, count = (
        evidence["kind"],
        (evidence["relation"] or "").lower(),
        evidence["count"],
    )
    if kind in _FACTS:
        return _FACTS[kind]
    names = listing([node["name"] for node in evidence["nodes"]])
    verb = "liked" if liked else _past_tense(relation)
    in_cart = "cart" in relation or "basket" in relation
    match kind:
        case "friends":
            group = "the people you follow" if "follow" in relation else "your connections"
            group = "your friends" if "friend" in relation else group
            named = [node["name"] for node in evidence["nodes"]]
            who = listing(named, count or 0) if named else f"{count} of {group}"
            return f"{'Liked' if liked else 'Chosen'} by {who}"
        case "repeat":
            return f"You {verb or 'chose'} it before"
        case "same_item" if in_cart:
            return "You put it in your cart"
        case "same_item" if "wish" in relation:
            return "It is on your wish list"
        case "same_item":
            return f"You {verb or 'showed interest in'} it"
        case "attribute":
            shared = evidence["shared"][0]
            ending = f"which you {verb}" if verb else "from your history"
            return f"Same {_noun(shared['label'])} ({shared['name']}) as {names}, {ending}"
    if not names:
        return "Close to people you are connected with"
    if in_cart:
        return f"Because you put {names} in your cart"
    label = _noun(evidence["nodes"][0]["label"])
    if kind == "relation" and not liked and (not verb or label in relation):  # as in AGED, Age
        return f"Based on your {label}: {names}"
    return f"Because you {verb} {names}" if verb else f"Because of your interest in {names}"


def listing(names: list[str], count: int = 0) -> str:
    """`a, b and c`, or `a, b and 4 more`."""
    *others, last = (
        [*names, f"{count - len(names):,} more"] if count > len(names) else names or [""]
    )
    return f"{', '.join(others)} and {last}" if others else last


def _past_tense(relation: str) -> str | None:
    """`viewed` or `listened to`, if the relation is named so."""
    verb, *rest = relation.split("_")
    if verb in _PREPOSITIONS:
        return f"{verb} {_PREPOSITIONS[verb]}"
    past = verb.endswith("ed") or verb in _IRREGULAR
    return " ".join([verb, *rest]) if past and rest in ([], ["to"], ["on"], ["at"]) else None


def _noun(label: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", label).lower()

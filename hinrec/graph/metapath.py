"""Metapaths: reading them from text, writing them back, and listing a schema's."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from hinrec.errors import NotFoundError, RequestError, suggestion
from hinrec.graph.schema import Hop, Schema

MAX_HOPS = 12
MAX_PATHS = 10_000
QUERY_TYPE = "CYPHER_"
"""The prefix of the type of a relation made by a user's query."""

_NAME = r"(?:\s*`(?:[^`]|``)+`\s*|[^-<>\[\]`]+)"
_FIRST = re.compile(_NAME)
_STEP = re.compile(
    rf"(?P<left><)?-(?:\[:?(?P<type>{_NAME})\]-)?(?P<right>>)?(?P<label>{_NAME})",
)


@dataclass(frozen=True, order=True)
class Metapath:
    """Hops that follow one another, such as User-Business-Category."""

    hops: tuple[Hop, ...]

    @property
    def start(self) -> str:
        return self.hops[0].start

    @property
    def end(self) -> str:
        return self.hops[-1].end

    @property
    def reversed(self) -> Metapath:
        return Metapath(tuple(hop.reversed for hop in self.hops[::-1]))

    def __add__(self, other: Metapath) -> Metapath:
        return Metapath(self.hops + other.hops)

    def __len__(self) -> int:
        return len(self.hops)

    def __str__(self) -> str:
        return _quoted(self.start) + "".join(_arrow(hop) + _quoted(hop.end) for hop in self.hops)

    def name(self, schema: Schema) -> str:
        """The shortest text that `parse` reads as this path: types only where they are needed."""
        return _quoted(self.start) + "".join(
            ("-" if _plain_hops(schema, hop.start, hop.end) == [hop] else _arrow(hop))
            + _quoted(hop.end)
            for hop in self.hops
        )


def parse(text: str | Metapath, schema: Schema) -> Metapath:
    """Read `User-Business-Category`, `UBC` or `User-[FOLLOWS]->User-[RATED]->Movie`."""
    if isinstance(text, Metapath):
        return text
    text = text.strip()
    first = _FIRST.match(text)
    if first is None:
        raise _unreadable(text, 0)
    if first.end() == len(text):
        return _from_initials(text, schema)
    hops: list[Hop] = []
    label, position = schema.label(_unquoted(first[0])), first.end()
    while position < len(text):
        step = _STEP.match(text, position)
        if step is None or (step["left"] and step["right"]):
            raise _unreadable(text, position)
        hops.append(_hop(schema, label, step))
        label, position = hops[-1].end, step.end()
        _check_length(len(hops))
    return Metapath(tuple(hops))


def metapaths(schema: Schema, start: str, max_hops: int) -> list[Metapath]:
    """Every metapath from `start` of up to `max_hops` hops, the shortest first."""
    _check_length(max_hops)
    leaving = {label: schema.hops(label) for label in schema.labels}
    level: list[tuple[Hop, ...]] = [(hop,) for hop in leaving[schema.label(start)]]
    found: list[Metapath] = []
    for _ in range(max_hops):
        found += map(Metapath, level)
        if len(found) > MAX_PATHS:
            raise RequestError(f"That is over {MAX_PATHS:,} metapaths. Ask for fewer hops.")
        longer = ((*hops, hop) for hops in level for hop in leaving[hops[-1].end])
        level = list(islice(longer, MAX_PATHS))
    return found


def _hop(schema: Schema, start: str, step: re.Match[str]) -> Hop:
    end = schema.label(_unquoted(step["label"]))
    joining = hops = schema.hops(start, end)
    if not joining:
        reached = ", ".join(sorted({hop.end for hop in schema.hops(start)})) or "nothing"
        raise NotFoundError(f"No relation joins {start} to {end}. {start} leads to {reached}.")
    if step["type"]:
        wanted, types = _unquoted(step["type"]), [hop.relation.type for hop in hops]
        fold = str if wanted in types else str.casefold
        hops = [hop for hop in hops if fold(hop.relation.type) == fold(wanted)]
        if not hops:
            raise NotFoundError(f"No {wanted!r} joins {start} to {end}.{suggestion(wanted, types)}")
    if step["left"] or step["right"]:
        hops = [h for h in hops if h.relation.undirected or h.backward == bool(step["left"])]
    elif not step["type"]:
        hops = _plain_hops(schema, start, end)
    if len(hops) != 1:
        choices = " or ".join(str(Metapath((hop,))) for hop in hops or joining)
        raise RequestError(f"Say how to go from {start} to {end}: {choices}.")
    return hops[0]


def _plain_hops(schema: Schema, start: str, end: str) -> list[Hop]:
    """What a bare dash may mean: ratings before other edges, and those before a query's.

    Within one label it follows the arrow.
    """
    hops = [hop for hop in schema.hops(start, end) if start != end or not hop.backward]
    stored = [hop for hop in hops if not hop.relation.type.startswith(QUERY_TYPE)]
    rated = [hop for hop in stored if "rating" in schema.properties.get(hop.relation, ())]
    return rated or stored or hops


def _from_initials(text: str, schema: Schema) -> Metapath:
    def spelt(letter: str) -> list[str]:
        return [label for label in schema.labels if label[0].upper() == letter]

    def readings(label: str, letters: str) -> Iterator[tuple[Hop, ...]]:
        if not letters:
            yield ()
            return
        for end in spelt(letters[0]):
            for hop in _plain_hops(schema, label, end):
                yield from ((hop, *rest) for rest in readings(end, letters[1:]))

    possible = 2 <= len(text) <= MAX_HOPS + 1 and all(map(spelt, text))
    starts = spelt(text[0]) if possible else []
    found = list(islice((hops for label in starts for hops in readings(label, text[1:])), 4))
    if not found:
        raise RequestError(
            f"{text!r} is not a metapath of this graph. Join labels with dashes, "
            f"from among {', '.join(sorted(schema.labels)) or 'none'}."
        )
    if len(found) > 1:
        choices = " or ".join(Metapath(hops).name(schema) for hops in found)
        raise RequestError(f"{text} is ambiguous. Write it out: {choices}.")
    return Metapath(found[0])


def _arrow(hop: Hop) -> str:
    middle = f"-[{_quoted(hop.relation.type)}]-"
    if hop.relation.undirected:
        return middle
    return f"<{middle}" if hop.backward else f"{middle}>"


def _quoted(name: str) -> str:
    plain = re.fullmatch(r"\w(?:[\w ]*\w)?", name)
    return name if plain else "`" + name.replace("`", "``") + "`"


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1].replace("``", "`") if text.startswith("`") else text


def _check_length(hops: int) -> None:
    if not 1 <= hops <= MAX_HOPS:
        raise RequestError(f"A metapath has 1 to {MAX_HOPS} hops.")


def _unreadable(text: str, position: int) -> RequestError:
    return RequestError(
        f"Cannot read the metapath {text[:200]!r} at character {position + 1}. "
        "Write it like User-Business-Category or User-[FOLLOWS]->User."
    )

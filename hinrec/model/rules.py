"""`Rules`: the business rules of a list, the same in Python, on the command line and over HTTP."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from numbers import Real
from typing import Any

from hinrec.arguments import names, refuse, require
from hinrec.errors import RequestError, check_choice
from hinrec.graph.network import id_text
from hinrec.model.tables import MAX_LIST_LENGTH, id_list, pair_ids
lazy from hinrec.api import frames

MAX_RULES = 100
"""The most conditions, relations, caps or boosts in one setting."""
MAX_BOOST = 1000

type Ids = list[str | int] | tuple[str | int, ...]
type Texts = list[str] | tuple[str, ...] | str
type Conditions = Texts | dict[str, str | float | list[str | float]]


@dataclass(frozen=True, kw_only=True)
class Rules:
    """What a list may hold, and how it is arranged. All of it applies before the cut.

    The filters (`where`, `allow`, `deny`, `exclude_via`) always hold, even for a pin.
    """

    __pydantic_config__ = {"extra": "forbid", "use_attribute_docstrings": True}  # noqa: RUF012

    where: Conditions = ()
    """Conditions that must all hold: `Genre in Drama,Crime`, `price<30 or added>=2024-05-01`."""
    allow: Ids | dict[str, Ids] | None = None
    """Only these targets: for everyone, or by source. A source with no entry is not restricted."""
    deny: Ids | dict[str, Ids] = ()
    """None of these targets: for everyone, or by source."""
    exclude_via: Texts = ()
    """Leave out the targets that a source has through these relations, such as `HIDDEN`."""
    cap: dict[str, int] | Texts = ()
    """The most entries that may share a value of an attribute: `{"Brand": 2}` or `Brand=2`."""
    diversity: float = 0.0
    """From 0 to 1: how far to prefer entries that are unlike those above them."""
    boost: dict[str, float] | Texts = ()
    """Divide the rank of those that meet a condition: `{"Genre=Drama": 2}` or `Genre=Drama*2`."""
    pin: Ids | dict[str, int] = ()
    """Targets for the top of the list in this order, or each with its rank."""
    new_share: float = 0.0
    """From 0 to 1: the share of the list that is kept for new targets."""
    new_if: Conditions = ()
    """What counts as new. Default: no source has it, or the first did in the last 30 days."""

    def __post_init__(self) -> None:
        """Check each setting, and bring it to one form: ids are text, and pairs are dicts."""
        checked = {
            "where": _conditions("where", self.where),
            "allow": None if self.allow is None else _ids("allow", self.allow),
            "deny": _ids("deny", self.deny),
            "exclude_via": _few("exclude_via", names("exclude_via", self.exclude_via)),
            "cap": {
                key: _whole("cap", most) for key, most in _pairs("cap", self.cap, "Brand=2", "=")
            },
            "diversity": _number("diversity", self.diversity, 0, 1),
            "boost": {
                condition: _number("boost", factor, 1 / MAX_BOOST, MAX_BOOST)
                for condition, factor in _pairs("boost", self.boost, "Genre=Drama*2", "*")
            },
            "pin": _pins(self.pin),
            "new_share": _number("new_share", self.new_share, 0, 1),
            "new_if": _conditions("new_if", self.new_if),
        }
        vars(self).update(checked)

    def __bool__(self) -> bool:
        """Whether any rule is set."""
        return self.allow is not None or any(vars(self).values())

    @classmethod
    def of(cls, rules: Rules | None, settings: Mapping[str, Any]) -> Rules | None:
        """`rules` with these settings in place of its own, or None if no rule is set."""
        require("rules", rules, Rules | None, "a hinrec.Rules")
        if settings:
            for name in settings:
                check_choice("rule", name, [each.name for each in fields(cls)])
            rules = cls(**settings) if rules is None else replace(rules, **settings)
        return rules or None


def _conditions(name: str, given: object) -> Any:
    if isinstance(given, Mapping):
        return _few(name, {str(key): value for key, value in given.items()})
    many = isinstance(given, Iterable) and not isinstance(given, str)
    texts: tuple[Any, ...] = tuple(given) if many else () if given is None else (given,)  # type: ignore[arg-type]
    if not all(isinstance(text, str) for text in texts):
        refuse(name, "a condition like 'Category=Sushi', or a list of them", given)
    return _few(name, texts)


def _ids(name: str, given: object) -> list[str] | dict[str, list[str]]:
    """A frame gives the targets of each source in its columns `source` and `target`."""
    if isinstance(given, Mapping):
        return {id_text(source): id_list(name, ids) for source, ids in given.items()}
    if isinstance(given, list | tuple | None) or not frames.is_frame(given):
        return id_list(name, () if given is None else given)
    by_source: dict[str, list[str]] = {}
    for source, target in zip(*pair_ids(given, name), strict=True):
        by_source.setdefault(source, []).append(target)
    return by_source


def _pairs(name: str, given: object, example: str, mark: str) -> list[tuple[str, Any]]:
    """The items of a dict, or of texts that end in the mark and a number."""
    if isinstance(given, Mapping):
        return _few(name, [(str(key), value) for key, value in given.items()])
    pairs = []
    for text in _few(name, names(name, given)):
        key, _, number = text.rpartition(mark)
        try:
            pairs.append((key.strip(), float(number)))
        except ValueError:
            key = ""
        if not key:
            refuse(name, f"like {example!r}", text)
    return pairs


def _pins(given: object) -> dict[str, int]:
    if not isinstance(given, Mapping):
        ids = dict.fromkeys(id_list("pin", () if given is None else given))
        given = {id: rank for rank, id in enumerate(ids, start=1)}
    ranks = {id_text(id): _whole("pin", rank) for id, rank in given.items()}
    if len(set(ranks.values())) < len(ranks):
        raise RequestError("pin gives two targets the same rank. Give each its own.")
    return ranks


def _number(name: str, value: Any, low: float, high: float) -> float:
    if not isinstance(value, Real) or not low <= value <= high:  # type: ignore[operator]
        refuse(name, f"a number from {low:g} to {high:g}", value)
    return float(value)


def _whole(name: str, value: Any) -> int:
    if not _number(name, value, 1, MAX_LIST_LENGTH).is_integer():
        refuse(name, "a whole number", value)
    return int(value)


def _few[T: (tuple, list, dict)](name: str, entries: T) -> T:
    if len(entries) > MAX_RULES:
        raise RequestError(f"{name} takes at most {MAX_RULES} entries, not {len(entries):,}.")
    return entries

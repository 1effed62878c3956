"""Checks of what callers pass to the Python API. Each error names the argument."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from types import UnionType
from typing import NoReturn

from hinrec.errors import RequestError


def refuse(argument: str, wanted: str, value: object) -> NoReturn:
    raise RequestError(f"{argument} must be {wanted}, not {value!r:.60}.")


def require(argument: str, value: object, kind: type | UnionType, wanted: str = "text") -> None:
    if not isinstance(value, kind):
        refuse(argument, wanted, value)


def names(argument: str, value: object, kind: type | UnionType = str) -> tuple[str, ...]:
    """One name or many, as text. None is no name."""
    many = isinstance(value, Iterable) and not isinstance(value, str | Mapping)
    given: tuple = tuple(value) if many else () if value is None else (value,)  # type: ignore[arg-type]
    if not all(isinstance(each, kind) for each in given):
        refuse(argument, "a name or a list of names", value)
    return tuple(map(str, given))


def mapping[T](argument: str, value: object, kind: type[T], example: str) -> dict[str, T]:
    """A dict from text to `kind`."""
    wanted = Integral if kind is int else kind
    if not isinstance(value, Mapping) or not all(
        isinstance(key, str) and isinstance(each, wanted) for key, each in value.items()
    ):
        refuse(argument, f"like {example}", value)
    return dict(value)

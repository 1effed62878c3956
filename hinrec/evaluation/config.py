"""The settings of an evaluation or a comparison, which a TOML file can state."""

from collections.abc import Iterable
from typing import Annotated

from annotated_types import Interval, Len
from pydantic import BeforeValidator

from hinrec.graph.metapath import Metapath
from hinrec.model.config import Config


def _several(values: object) -> tuple:
    """One value or many, each once, with metapaths as text."""
    many = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    plain = [str(each) if isinstance(each, Metapath) else each for each in many]
    return tuple(each for place, each in enumerate(plain) if each not in plain[:place])


type Several[T] = Annotated[tuple[T, ...], BeforeValidator(_several)]
type Cutoffs = Annotated[
    tuple[Annotated[int, Interval(ge=1, le=1000)], ...], Len(1, 20), BeforeValidator(_several)
]


class Evaluation(Config):
    cutoffs: Cutoffs = (10,)
    """The list lengths to measure at. Ten is what most papers report."""
    min_rating: float | None = None
    """Only held-out pairs rated at least this are relevant. By default all are, as in papers."""

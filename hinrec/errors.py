"""The errors hinrec raises on purpose. Each message names the cause and what to do next."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from itertools import islice


class HinrecError(Exception):
    """The root of every error that a user can mend."""


class RequestError(HinrecError):
    """A metapath, filter or setting that cannot be honoured."""


class NotFoundError(RequestError):
    """An id, label or name that the graph does not have."""


class CrawlError(HinrecError):
    """A manifest or data file that cannot be read as it stands."""


class GraphError(HinrecError):
    """Neo4j cannot be started or reached, refused a query, or holds an unfinished load."""


class ModelFileError(HinrecError):
    """A model file that is damaged, foreign or too new."""


class BudgetError(HinrecError):
    """Work that would not fit in the memory budget."""


def suggestion(wanted: str, choices: Iterable[str]) -> str:
    """The end of an error message: the closest of `choices`, or nothing."""
    folded = {choice.casefold(): choice for choice in islice(choices, 50_000)}
    close = get_close_matches(wanted[:100].casefold(), folded, n=1, cutoff=0.7)
    return f" Did you mean {folded[close[0]]!r}?" if close else ""


def check_choice(kind: str, name: str, choices: Collection[str]) -> None:
    if name not in choices:
        raise RequestError(
            f"There is no {kind} called {name!r}.{suggestion(name, choices)} "
            f"Choose from {', '.join(choices)}."
        )

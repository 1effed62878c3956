"""The options that make up `Rules`, declared once for every command that takes them."""

from collections.abc import Callable
from functools import partial, wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from hinrec.cli import options
from hinrec.cli.options import Texts, repeatable
from hinrec.errors import RequestError
lazy from hinrec.crawl.table import match_columns, read_table
lazy from hinrec.graph.metapath import Metapath
lazy from hinrec.model.rules import Rules

# Aliases are lazy, so reading a signature does not import the library.
type Target = Metapath
type GivenRules = Rules
type ReadRules = Callable[[Metapath], Rules]

_FILE = "ids in this file's column `id`, or for each `source` those in its column `target`."


def read_rules(
    target: Target,
    where: Annotated[
        Texts,
        repeatable(
            "--where", "CONDITION", "Category=Sushi, 'Genre in A,B', 'price<30 or year>2020'."
        ),
    ] = None,
    allow: Annotated[Path | None, Option(metavar="FILE", help=f"Only the {_FILE}")] = None,
    deny: Annotated[Path | None, Option(metavar="FILE", help=f"None of the {_FILE}")] = None,
    exclude_via: Annotated[
        Texts, repeatable("--exclude-via", "TYPE", "Leave out what a source has by this relation.")
    ] = None,
    cap: Annotated[
        Texts, repeatable("--cap", "ATTRIBUTE=COUNT", "Brand=2 lists at most two of a brand.")
    ] = None,
    diversity: Annotated[
        float, Option(metavar="0..1", help="How far to prefer entries unlike those above them.")
    ] = 0,
    boost: Annotated[
        Texts, repeatable("--boost", "CONDITION*FACTOR", "'Genre=Drama*2' halves dramas' ranks.")
    ] = None,
    pin: Annotated[Texts, repeatable("--pin", "ID", "Put this at the top.")] = None,
    pin_at: Annotated[Texts, repeatable("--pin-at", "RANK=ID", "Put this at that rank.")] = None,
    new_share: Annotated[
        float, Option(metavar="0..1", help="The share of each list that is kept for new items.")
    ] = 0,
    new_if: Annotated[
        Texts, repeatable("--new-if", "CONDITION", "What is new. Default: under 30 days old.")
    ] = None,
) -> GivenRules:
    return Rules(
        where=where or (),
        allow=_ids_in(allow, target) if allow else None,
        deny=_ids_in(deny, target) if deny else (),
        exclude_via=exclude_via or (),
        cap=cap or (),
        diversity=diversity,
        boost=boost or (),
        pin=_ranks(pin or [], pin_at or []),
        new_share=new_share,
        new_if=new_if or (),
    )


def takes_rules(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of `read_rules`.

    Its first parameter, `read_rules: ReadRules`, becomes that function with the options filled in.
    """
    _, *shared = signature(read_rules).parameters.values()
    _, *own = signature(command).parameters.values()

    @wraps(command)
    def run(**arguments: Any) -> None:
        chosen = {each.name: arguments.pop(each.name, each.default) for each in shared}
        command(partial(read_rules, **chosen), **arguments)

    parameters = [each.replace(kind=Parameter.KEYWORD_ONLY) for each in (*own, *shared)]
    return options.with_parameters(run, parameters)


def _ids_in(path: Path, target: Metapath) -> Any:
    labels = target.start, target.end
    found = match_columns(read_table(path), ["source", "target", "id"], labels)
    column = found.get("target", "id") if "source" in found or "id" not in found else "id"
    if "source" not in found:
        return read_table(path, [column])[column].tolist()
    table = read_table(path, [found["source"], column])
    return table.groupby(found["source"])[column].agg(list).to_dict()


def _ranks(top: list[str], placed: list[str]) -> dict[str, int]:
    ranks = {id: rank for rank, id in enumerate(dict.fromkeys(top), start=1)}
    for text in placed:
        rank, _, id = text.partition("=")
        if not (id and rank.isdecimal() and len(rank) < 10):
            raise RequestError(f"Write --pin-at like 3=m7, not {text!r}.")
        ranks[id] = int(rank)
    return ranks

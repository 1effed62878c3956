"""`hinrec link`, `hinrec links` and `hinrec unlink`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import hinrec
from hinrec.cli import options
lazy from hinrec.cli.output import emit

Label = Annotated[str, Option("--label", help="The label of the accounts.")]


def link(
    known: Annotated[
        Path | None,
        Argument(metavar="TABLE", help="Known links: a row per person and a column per site."),
    ] = None,
    declared: Annotated[
        bool | None,
        Option(
            help="Store links from profiles that point to another site. "
            "Default: only shown, if there is a table."
        ),
    ] = None,
    names: Annotated[
        bool | None, Option(help="Store guesses from rare user names. Default: only shown.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the links, and store none.")] = False,
    label: Label = "User",
    graph: options.Server = None,
    out: options.Out = None,
) -> None:
    """Link the accounts that one person has on several sites. Models then see one person.

    \b
    Example: hinrec link known.csv --dry-run
    """
    new = hinrec.link(graph, known, label=label, declared=declared, names=names, dry_run=dry_run)
    emit(new, out)


def links(label: Label = "User", graph: options.Server = None, out: options.Out = None) -> None:
    """List the links between accounts, with their evidence.

    \b
    Example: hinrec links --out links.csv
    """
    emit(hinrec.links(graph, label=label), out)


def unlink(
    accounts: Annotated[list[str] | None, Argument(metavar="ID")] = None,
    evidence: Annotated[
        str | None, Option(metavar="known|declared|name", help="Only links made this way.")
    ] = None,
    label: Label = "User",
    graph: options.Server = None,
    out: options.Out = None,
) -> None:
    """Undo the links of some accounts, or all of one kind. They are not guessed again.

    \b
    Example: hinrec unlink films:42
    """
    emit(hinrec.unlink(graph, accounts or (), evidence=evidence, label=label), out)

"""`hinrec load`, `hinrec datasets` and `hinrec remove`."""

import re
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from hinrec.cli import options
from hinrec.errors import RequestError
lazy from hinrec import progress
lazy from hinrec.api import mapped
lazy from hinrec.api.cache import DiskCache
lazy from hinrec.api.loading import load_crawls, open_crawls, summary
lazy from hinrec.cli.output import emit
lazy from hinrec.crawl import Crawl
lazy from hinrec.graph.store import ledger
lazy from hinrec.graph.store.connection import Connection
lazy from hinrec.graph.store.writing.datasets import listing, size
lazy from hinrec.graph.store.writing.datasets import remove as remove_dataset
lazy from hinrec.graph.store.writing.loading import check


def load(
    crawl: Annotated[
        Path, Argument(metavar="CRAWL", help="A crawl folder or file, or a folder of crawls.")
    ],
    site: Annotated[
        str | None,
        Option(metavar="NAME", help="Write ids as NAME:id, apart from those of other sites."),
    ] = None,
    merge: Annotated[
        bool,
        Option("--merge", help="Equal ids mean the same nodes as those already in the graph."),
    ] = False,
    replace: Annotated[
        bool, Option("--replace", help="Drop what the data set holds and this crawl does not.")
    ] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show what the files hold, and leave Neo4j alone.")
    ] = False,
    rejected: Annotated[
        Path, Option(metavar="FOLDER", help="Where to save the rows that were left out.")
    ] = Path("rejected"),
    graph: options.Server = None,
) -> None:
    """Load a crawl into Neo4j. A later crawl adds to an earlier one and updates it.

    \b
    Example: hinrec load crawls/yelp
    """
    with open_crawls(crawl, site) as crawls:
        for each in crawls:
            check(each.dataset)
        _report(list(crawls), rejected)
        if dry_run:
            progress.note("This was a dry run: nothing was loaded.")
            return
        with Connection.open(graph) as connection:
            load_crawls(connection, crawls, merge, replace)


def datasets(graph: options.Server = None, out: options.Out = None) -> None:
    """List the data sets that hinrec has loaded, and whether each load finished.

    \b
    Example: hinrec datasets
    """
    with Connection.open(graph) as connection:
        emit(listing(connection), out)


def remove(
    name: Annotated[str, Argument(metavar="NAME", help="A name from `hinrec datasets`.")],
    yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False,
    graph: options.Server = None,
) -> None:
    """Remove a data set from Neo4j. What other tools wrote stays.

    \b
    Example: hinrec remove yelp
    """
    with Connection.open(graph) as connection:
        entry = ledger.read(connection).entry(name)
        what = f"{size(connection, entry)} of {name!r} from {connection.address}"
        if not yes and not sys.stdin.isatty():
            raise RequestError(f"This would remove {what}. Confirm it with --yes.")
        if not yes:
            typer.confirm(f"Remove {what}?", abort=True, err=True)
        kept = remove_dataset(connection, name)
    DiskCache().clear()
    mapped.clear()
    progress.note(f"Removed the data set {name!r}.")
    if kept.nodes or kept.edges:
        progress.note(f"Kept {kept} that other tools or data sets have added to.")


def _report(crawls: list[Crawl], rejected: Path) -> None:
    """Print the counts, and save the rejected rows in a file for each site."""
    emit(summary(crawls))
    names: list[str] = []
    for crawl in (each for each in crawls if each.rejected_count):
        names.append(re.sub(r"[^\w\-]", "_", crawl.dataset.site or crawl.dataset.name))
        namesakes = [name.casefold() for name in names].count(names[-1].casefold())
        path = rejected / (names[-1] + f".{namesakes}" * (namesakes > 1) + ".csv")
        crawl.save_rejected(path)
        progress.note(f"Saved {crawl.rejected_count:,} rejected rows with reasons in {path}.")

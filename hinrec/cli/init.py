"""`hinrec init`: drafting a manifest for a folder of files."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from hinrec.errors import CrawlError
lazy from hinrec.cli.output import show
lazy from hinrec.crawl.drafting.draft import write_draft
lazy from hinrec.crawl.manifest import MANIFEST
lazy from hinrec.crawl.preview import preview
lazy from hinrec.progress import note

Encodings = Annotated[
    list[str] | None,
    Option("--encoding", metavar="FILE=NAME", help="A file that is not UTF-8: shops.csv=gbk."),
]


def init(
    folder: Annotated[Path, Argument(metavar="FOLDER", help="The folder that holds the files.")],
    encoding: Encodings = None,
) -> None:
    """Draft a crawl.toml that says which columns are which nodes and edges.

    Shows the graph that it gives, what was left out, and what is in doubt. An existing crawl.toml
    is never overwritten.

    \b
    Example: hinrec init my-crawl
    """
    if not all("=" in each for each in encoding or []):
        raise BadParameter("Write it like shops.csv=gbk.", param_hint="--encoding")
    drafted = write_draft(folder, dict(each.rsplit("=", 1) for each in encoding or []))
    path = folder / MANIFEST
    try:
        graph, sampled = preview(folder)
    except CrawlError as error:
        note(f"The draft cannot be loaded yet. {error}")
    else:
        show(graph)
        if sampled:
            note(f"The counts are of a sample of {', '.join(sampled)}.")
    for what in drafted.left_out:
        note(f"Left out: {what}")
    for line, doubt in drafted.doubts:
        note(f"In doubt: {doubt} Settle it in {path}, line {line}.")
    note(f"Wrote {path}. Check it, then: hinrec load {folder} --dry-run")

"""`hinrec init`: a first manifest for a folder of files."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

Encodings = Annotated[
    list[str] | None,
    Option("--encoding", metavar="FILE=NAME", help="A file that is not UTF-8: shops.csv=gbk."),
]


def init(
    folder: Annotated[Path, Argument(metavar="FOLDER", help="The folder that holds the files.")],
    encoding: Encodings = None,
) -> None:
    """Draft a crawl.toml that says which columns are which nodes and edges.

    An existing one is never overwritten.

    \b
    Example: hinrec init my-crawl
    """
    from hinrec.crawl.draft import LEFT_OUT, write_draft
    from hinrec.progress import note

    if not all("=" in each for each in encoding or []):
        raise BadParameter("Write it like shops.csv=gbk.", param_hint="--encoding")
    path = write_draft(folder, dict(each.rsplit("=", 1) for each in encoding or []))
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith(f"# {LEFT_OUT}"):
            note(line.removeprefix("# "))
    note(f"Wrote {path}. Check it, then: hinrec load {folder} --dry-run")

"""Crawls on their way into Neo4j: one, or a folder of several sites."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path

import pandas as pd

from hinrec import progress
from hinrec.arguments import require
from hinrec.crawl import Crawl, open_crawl
from hinrec.crawl.manifest import MANIFEST
from hinrec.crawl.plan import Source, find_crawls, plan_for
from hinrec.errors import RequestError
from hinrec.graph.joining import author_labels
lazy from hinrec.graph.store.connection import Connection
lazy from hinrec.graph.store.writing.loading import load


@contextmanager
def open_crawls(source: Source, site: str | None = None) -> Iterator[dict[Crawl, Path | None]]:
    """Each crawl of `source` with its path. All are read and checked before any is yielded."""
    require("crawl", source, str | PathLike | Mapping, "a path, or a manifest as a dict")
    require("site", site, str | None)
    with ExitStack() as stack:
        crawls = {
            stack.enter_context(open_crawl(each, own_site)): _path(each)
            for each, own_site in _sites(source, site)
        }
        author_labels((crawl.dataset for crawl in crawls), {})
        yield crawls


def load_crawls(
    connection: Connection, crawls: Mapping[Crawl, Path | None], merge: bool, replace: bool
) -> None:
    """Load them in turn. Of several crawls of one site, the later ones add to the first."""
    sites = set()
    for crawl, origin in crawls.items():
        replacing = replace and crawl.dataset.site not in sites
        progress.note(str(load(connection, crawl.dataset, origin, merge, replacing)))
        sites.add(crawl.dataset.site)


def summary(crawls: Collection[Crawl]) -> pd.DataFrame:
    """A row per label and relation, with its `site` if there are several crawls."""
    sites = [crawl.dataset.site or crawl.dataset.name for crawl in crawls]
    rows = pd.concat([crawl.summary() for crawl in crawls], keys=sites, names=["site"])
    return rows.reset_index("site", drop=len(crawls) == 1).reset_index(drop=True)


def _path(source: Source) -> Path | None:
    """A folder and its crawl.toml are the same crawl."""
    path = None if isinstance(source, Mapping) else Path(source).expanduser()
    return path.parent if path and path.name == MANIFEST else path


def _sites(source: Source, site: str | None) -> list[tuple[Source, str | None]]:
    """In a folder of crawl folders, each is a site: its manifest names it, or else its folder."""
    path = _path(source)
    folders = find_crawls(path) if path else []
    if folders in ([], [path]):
        return [(source, site)]
    if site and len(folders) > 1:
        raise RequestError(f"Each folder in {path} is a site of its own. Name one of them instead.")
    return [(folder, site or _site_of(folder)) for folder in folders]


def _site_of(folder: Path) -> str:
    return plan_for(folder).manifest.site or re.sub(r"[^\w.\-]", "_", folder.name)

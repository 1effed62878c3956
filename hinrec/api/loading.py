"""Crawls on their way into Neo4j: one, or a folder of several sites."""

import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from hinrec.crawl import Crawl, open_crawl
from hinrec.crawl.manifest import MANIFEST
from hinrec.crawl.plan import Source, plan_for
from hinrec.errors import RequestError


@contextmanager
def open_crawls(source: Source, site: str | None = None) -> Iterator[dict[Crawl, Path | None]]:
    """Each crawl of `source` with its path. All are read and checked before any is yielded."""
    with ExitStack() as stack:
        yield {
            stack.enter_context(open_crawl(each, own_site)): _path(each)
            for each, own_site in _sites(source, site)
        }


def _path(source: Source) -> Path | None:
    return None if isinstance(source, Mapping) else Path(source).expanduser()


def _sites(source: Source, site: str | None) -> list[tuple[Source, str | None]]:
    """In a folder of crawl folders, each is a site: its manifest names it, or else its folder."""
    path = _path(source)
    manifests = sorted(path.glob(f"*/{MANIFEST}")) if path else []
    if path is None or not manifests or (path / MANIFEST).exists():
        return [(source, site)]
    if site:
        raise RequestError(f"Each folder in {path} is a site of its own. Name one of them instead.")
    return [(manifest.parent, _site_of(manifest.parent)) for manifest in manifests]


def _site_of(folder: Path) -> str:
    return plan_for(folder).manifest.site or re.sub(r"[^\w.\-]", "_", folder.name)

"""Crawl files in, clean tables out: the manifest, the file formats and the known layouts."""

from hinrec.crawl.crawl import Crawl, open_crawl
from hinrec.crawl.plan import find_crawls
from hinrec.crawl.table import read_table

__all__ = ["Crawl", "find_crawls", "open_crawl", "read_table"]

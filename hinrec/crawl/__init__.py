"""Reading crawl files into node and edge tables: manifests, file formats and known layouts."""

from hinrec.crawl.crawl import Crawl, open_crawl
from hinrec.crawl.plan import find_crawls
from hinrec.crawl.table import match_columns, read_table

__all__ = ["Crawl", "find_crawls", "match_columns", "open_crawl", "read_table"]

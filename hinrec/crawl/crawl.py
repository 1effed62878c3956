"""Opening a crawl: all of it is read and checked before anything is written."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import pandas as pd

from hinrec import export
from hinrec.crawl.plan import Plan, Source, plan_for
from hinrec.crawl.reading import CrawlReader
from hinrec.crawl.rejects import Rejects
from hinrec.crawl.staging import Staging
from hinrec.errors import BudgetError
from hinrec.graph.network import Network
from hinrec.graph.tables import Dataset, build_network
from hinrec.progress import note

REJECTS_NOTED = 3


class Crawl:
    """A crawl's node and edge tables. They can be read until the `open_crawl` block ends."""

    def __init__(self, dataset: Dataset, summary: pd.DataFrame, rejects: Rejects) -> None:
        self.dataset = dataset
        self._summary = summary
        self._rejects = rejects

    def network(self) -> Network:
        return build_network(self.dataset.nodes, self.dataset.edges)

    def summary(self) -> pd.DataFrame:
        """A row per label and relation: `kind`, `name`, `count`, `repeats`, `blank`, `rejected`."""
        return self._summary.copy()

    @property
    def rejected_count(self) -> int:
        return self._rejects.count

    def rejected(self) -> pd.DataFrame:
        """The rows that were left out: `file`, `line`, `reason` and `text`."""
        return pd.concat(self._rejects.frames(), ignore_index=True)

    def save_rejected(self, path: Path) -> None:
        """Write `rejected()` to a CSV, JSON or Parquet file, however long it is."""
        export.write(self._rejects.frames(), path)


@contextmanager
def open_crawl(source: Source, site: str | None = None) -> Iterator[Crawl]:
    """Read a crawl: a folder, a manifest file, or a manifest as a dict.

    In a dict, an entry's `file` may be a pandas frame. With a `site`, ids read `site:id`.
    """
    with read_plan(plan_for(source, site)) as crawl:
        yield crawl


@contextmanager
def read_plan(plan: Plan) -> Iterator[Crawl]:
    if plan.remark:
        note(plan.remark)
    with (
        TemporaryDirectory(prefix="hinrec-") as scratch,
        closing(Staging(Path(scratch))) as staging,
    ):
        rejects = Rejects(Path(scratch, "rejects"))
        try:
            dataset, summary = CrawlReader(plan, staging, rejects).run()
        except (duckdb.OutOfMemoryException, duckdb.IOException) as error:
            raise BudgetError(
                f"Reading {plan.name} ran out of memory, or of disk in {Path(scratch).parent}. "
                f"Set TMPDIR to a folder with more room. ({str(error).splitlines()[0]})"
            ) from None
        for row in next(rejects.frames(REJECTS_NOTED)).itertuples():
            note(f"Rejected {row.file}, line {row.line}: {row.reason}.")
        if rejects.count > REJECTS_NOTED:
            note(f"Rejected {rejects.count - REJECTS_NOTED:,} more rows.")
        yield Crawl(dataset, summary, rejects)

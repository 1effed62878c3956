"""A quick look at the graph that a manifest gives: counts, and an example of each relation."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import pyarrow as pa

from hinrec.crawl.crawl import read_plan
from hinrec.crawl.drafting.sampling import sample
from hinrec.crawl.formats.columnar import Frame
from hinrec.crawl.formats.opening import File
from hinrec.crawl.plan import Plan, plan_for
from hinrec.graph.tables import EdgeTable, NodeTable

WHOLE_BYTES = 12 << 20
"""A crawl of up to this size is read whole. Of a larger one, samples are."""
SAMPLE_BYTES = 3 << 20
"""For all the samples together."""


def preview(folder: Path) -> tuple[pd.DataFrame, list[str]]:
    """A row per label and relation (`name`, `count`, `example`), and the sampled files."""
    plan = _sampled(plan_for(folder))
    with read_plan(plan) as crawl:
        rows = [(table.label, table.rows.count, _node(table)) for table in crawl.dataset.nodes]
        rows += [(str(each.relation), each.rows.count, _edge(each)) for each in crawl.dataset.edges]
    return pd.DataFrame(rows, columns=["name", "count", "example"]), list(plan.frames)


def _sampled(plan: Plan) -> Plan:
    """The plan, with a frame of sampled rows in place of each large file."""
    entries = {entry.file: entry for entry in plan.manifest.entries}
    files = {name: [f for f in plan.files(name) if isinstance(f, File)] for name in entries}
    sizes = {name: sum(map(_unpacked_size, files[name])) for name in entries}
    if sum(sizes.values()) <= WHOLE_BYTES:
        return plan
    size = max(SAMPLE_BYTES // len(entries), 128 << 10)
    frames = {}
    for name, entry in entries.items():
        sections = {each.records for each in plan.manifest.entries if each.file == name}
        if sizes[name] > size and len(sections) == 1:
            batches, _ = sample(files[name][0], plan.format(entry), size)
            tables = [
                pa.table([each.at(n) for n in range(len(each.names))], names=list(each.names))
                for each in batches
            ]
            frames[name] = pd.concat([table.to_pandas() for table in tables], ignore_index=True)
    return _SampledPlan(plan.manifest, plan.folder, plan.name, plan.origin, plan.text, frames)


class _SampledPlan(Plan):
    """Its messages say that their line numbers are those of a sample."""

    def files(self, pattern: str) -> Sequence[File | Frame]:
        if pattern in self.frames:
            return [Frame(f"a sample of {pattern}", self.frames[pattern])]
        return super().files(pattern)


def _unpacked_size(file: File) -> int:
    """An estimate: tables compress to about a quarter."""
    return file.size * (4 if file.member or file.decompressor else 1)


def _first(table: NodeTable | EdgeTable) -> dict:
    return next((batch[:1].to_pylist()[0] for batch in table.rows.batches() if len(batch)), {})


def _node(table: NodeTable) -> str:
    row = _first(table)
    return f"{row['id']} ({row['name']})" if row.get("name") else row.get("id", "")


def _edge(table: EdgeTable) -> str:
    if not (row := _first(table)):
        return ""
    values = [f"{name} {row[name]:g}" for name in ("rating", "weight") if row.get(name) is not None]
    if (time := row.get("time")) is not None:
        dated = 86_400 < time < 1e11
        values.append(
            f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d}" if dated else f"time {time:g}"
        )
    return ", ".join([f"{row['source']} -> {row['target']}", *values])

"""Writing small crawls, and reading them back as plain values."""

import io
import zipfile
from dataclasses import dataclass

from hinrec.crawl import open_crawl


@dataclass
class Read:
    tables: dict[str, list[tuple]]
    """The rows of each label and relation."""
    authors: dict[str, str]
    rejected: list[tuple[int, str]]
    summary: dict[str, dict]

    def __getitem__(self, name):
        """A label's rows, or those of the one relation of this type."""
        (rows,) = [rows for key, rows in self.tables.items() if key == name or f"[{name}]" in key]
        return rows

    def ids(self, label):
        return [row[0] for row in self[label]]


def read(source, site=None):
    with open_crawl(source, site) as crawl:
        tables = {table.label: table for table in crawl.dataset.nodes}
        tables |= {str(table.relation): table for table in crawl.dataset.edges}
        return Read(
            {
                name: [tuple(row.values()) for row in table.rows.read().to_pylist()]
                for name, table in tables.items()
            },
            {t.relation.type: t.authors for t in crawl.dataset.edges if t.authors},
            list(crawl.rejected()[["line", "reason"]].itertuples(index=False, name=None)),
            crawl.summary().set_index("name").to_dict("index"),
        )


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def edges(file, type="RATED", source="user", target="item", how=None, **keys):
    """An entry whose labels are its columns' names."""
    ends = [{"label": column.title(), "column": column} for column in (source, target)]
    return {"file": file, "type": type, "from": ends[0], "to": ends[1] | (how or {}), **keys}


def read_edges(folder, content, name="rows.csv", **keys):
    """One file as one relation."""
    return read({"edges": [edges(write(folder, {name: content}) / name, **keys)]})

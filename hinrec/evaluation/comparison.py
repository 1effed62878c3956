"""`Comparison`: every table that a comparison made, and its report."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from os import PathLike
from pathlib import Path

import jinja2
import pandas as pd

from hinrec import export
from hinrec.evaluation import fingerprint, tables
from hinrec.evaluation.experiment import Experiment
from hinrec.evaluation.tables import Section
from hinrec.files import replacing


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    kind: str
    title: str
    sections: Sequence[Section]
    record: Mapping[str, str]
    """What it takes to make the same report again."""
    schema: pd.DataFrame
    report: Path | None = None
    """The HTML file, if one was written."""

    @classmethod
    def of(
        cls,
        experiment: Experiment,
        kind: str,
        title: str,
        sections: Sequence[Section],
        settings: Mapping[str, str],
    ) -> Comparison:
        schema, protocol = experiment.network.schema, experiment.protocol
        test = protocol.test
        record = {
            "Target": experiment.target.name(schema),
            "Split": protocol.describe(),
            "Seed": str(protocol.seed),
            **settings,
            "Data fingerprint": experiment.fingerprint,
            **({} if test is None else {"Test set fingerprint": fingerprint.digest([test])}),
            "Code fingerprint": fingerprint.of_code(),
            "Versions": ", ".join(map(" ".join, fingerprint.versions().items())),
        }
        stated = {name: value for name, value in record.items() if value}
        return cls(kind, title, sections, stated, schema.to_frame().drop(columns="properties"))

    @property
    def table(self) -> pd.DataFrame:
        """The main result."""
        return self.sections[0].table

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table, by the name of its section."""
        return {section.name: section.table for section in self.sections}

    def write(self, folder: str | PathLike[str]) -> Comparison:
        """Write a CSV file per table, and the report. The result's `report` is its path."""
        record = pd.DataFrame(self.record.items(), columns=["setting", "value"])
        for name, table in {**self.tables, "record": record}.items():
            export.write(table, Path(folder, f"{self.kind}-{name}.csv"))
        report = Path(folder, f"{self.kind}-report.html")
        with replacing(report) as file:
            file.write(self.html().encode())
        return replace(self, report=report)

    def html(self) -> str:
        """The report: one page that needs no other file."""
        return _template().render(comparison=self)

    def brief(self) -> Iterator[tuple[str, pd.DataFrame]]:
        """The main result as small tables of text that fit a terminal, each with its caption."""
        main = self.sections[0]
        for caption, rows in main.parts():
            yield caption, tables.as_text(rows).drop(columns=["role", *main.minor], errors="ignore")

    def __repr__(self) -> str:
        shown = [
            f"{title}\n{rows.to_string(index=False)}".lstrip("\n") for title, rows in self.brief()
        ]
        return "\n\n".join([*shown, self.sections[0].finding])

    def _repr_html_(self) -> str:
        return _template().make_module({"comparison": self}).grids(self.sections[0])  # type: ignore[attr-defined]


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("hinrec.evaluation", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["as_text"] = tables.as_text
    environment.tests["numeric"] = pd.api.types.is_numeric_dtype
    return environment.get_template("report.html")

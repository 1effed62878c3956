"""`Comparison`: every table that a comparison made, and its report."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
import tomli_w

from hinrec import export
from hinrec.errors import check_choice
from hinrec.evaluation import fingerprint
from hinrec.evaluation.experiment import Experiment
from hinrec.evaluation.report import latex
from hinrec.evaluation.report.tables import Section
from hinrec.files import replacing


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    kind: str
    title: str
    sections: Sequence[Section]
    record: Mapping[str, str]
    """The protocol, and fingerprints of the data and the code."""
    schema: pd.DataFrame
    config: str
    """The experiment as a TOML file. It names files without their folders, and not the graph."""
    report: Path | None = None
    """The HTML file, if one was written."""

    @classmethod
    def of(
        cls,
        experiment: Experiment,
        kind: str,
        title: str,
        sections: Sequence[Section],
        notes: Mapping[str, str],
        settings: Mapping[str, Any],
    ) -> Comparison:
        schema, protocol = experiment.network.schema, experiment.protocol
        given = {"Test": protocol.test, "Validation": protocol.validation}
        record = {
            "Target": experiment.target.name(schema),
            "Split": protocol.describe(),
            "Seed": str(protocol.seed),
            **notes,
            "Data fingerprint": experiment.fingerprint,
            **{
                f"{name} set fingerprint": fingerprint.digest([pairs])
                for name, pairs in given.items()
                if pairs is not None
            },
            "Code fingerprint": fingerprint.of_code(),
            "Versions": ", ".join(map(" ".join, fingerprint.versions().items())),
        }
        return cls(
            kind,
            title,
            sorted(sections, key=lambda section: section.name == "runs"),
            {name: value for name, value in record.items() if value},
            schema.to_frame().drop(columns="properties"),
            tomli_w.dumps({name: value for name, value in settings.items() if value is not None}),
        )

    @property
    def table(self) -> pd.DataFrame:
        """The main result."""
        return self.sections[0].table

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table, by the name of its section."""
        return {section.name: section.table for section in self.sections}

    def latex(self, name: str | None = None) -> str:
        """The main table, or the one called `name`, for a paper that uses booktabs."""
        sections = {section.name: section for section in self.sections}
        check_choice("table", name := name or self.sections[0].name, sections)
        return self._latex(sections[name], minor=False)

    def write(self, folder: str | PathLike[str]) -> Comparison:
        """Write the report, each table as CSV and LaTeX, and each plot as PDF and SVG."""
        record = pd.DataFrame(self.record.items(), columns=["setting", "value"])
        for name, table in {**self.tables, "record": record}.items():
            export.write(table, Path(folder, f"{self.kind}-{name}.csv"))
        for name, content in self._files():
            with replacing(Path(folder, f"{self.kind}-{name}")) as file:
                file.write(content.encode() if isinstance(content, str) else content)
        return replace(self, report=Path(folder, f"{self.kind}-report.html"))

    def html(self) -> str:
        """The report: one page that loads no other file."""
        graph = Section("graph", "The graph", "", self.schema)
        return _environment().get_template("report.html").render(comparison=self, graph=graph)

    def brief(self) -> Iterator[tuple[str, pd.DataFrame]]:
        """The main result as small tables of text that fit a terminal, each with its caption."""
        return ((grid.caption, grid.to_frame()) for grid in self.sections[0].grids())

    def __repr__(self) -> str:
        shown = [
            f"{title}\n{rows.to_string(index=False)}".lstrip("\n") for title, rows in self.brief()
        ]
        return "\n\n".join([*shown, self.sections[0].finding])

    def _repr_html_(self) -> str:
        macros: Any = _environment().get_template("grids.html").module
        return macros.grids(self.sections[0].grids())

    def _files(self) -> Iterator[tuple[str, str | bytes]]:
        for section in self.sections:
            yield f"{section.name}.tex", self._latex(section, minor=False)
            if section.minor:
                yield f"{section.name}-more.tex", self._latex(section, minor=True)
            if section.plot:
                yield f"{section.name}.pdf", section.plot.pdf()
                yield f"{section.name}.svg", section.plot.svg
        yield "experiment.toml", self.config
        yield "report.html", self.html()

    def _latex(self, section: Section, minor: bool) -> str:
        title = f"{section.title} ({self.record['Target']})"
        return latex.tables(
            section.grids(minor), title, f"{self.kind}-{section.name}{'-more' * minor}"
        )


@cache
def _environment() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("hinrec.evaluation.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )

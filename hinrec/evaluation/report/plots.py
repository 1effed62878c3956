"""The report's plots, as SVG and PDF in which text stays text."""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import cycle
from typing import Any

import pandas as pd
from matplotlib import font_manager, style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullLocator

from hinrec.memo import cached_property

WIDTH = 10.0
MAX_LABEL_LENGTH = 56
ROLES = {
    "default": "#c2410c",
    "paper": "#1d4ed8",
    "yours": "#047857",
    "baseline": "#7b8494",
    "component": "#c3c9d4",
}

_COLOURS = ("#c2410c", "#1d4ed8", "#047857", "#7e22ce", "#b08900", "#0891b2", "#be185d", "#5b6472")
_MARKERS = "osD^vPX"
_STEPS = (1, 2, 5, 10)
_CJK_FONTS = ("Noto Sans CJK", "Source Han Sans", "PingFang", "Microsoft YaHei", "WenQuanYi")
_STYLE = {
    "pdf.fonttype": 42,  # publishers refuse Matplotlib's default, Type 3
    "svg.fonttype": "none",  # the browser draws the letters, in any script
    "svg.hashsalt": "hinrec",
    "text.parse_math": False,
    "font.size": 9,
    "text.color": "#1f2733",
    "axes.edgecolor": "#aab1bd",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 9,
    "axes.formatter.useoffset": False,
    "grid.color": "#e9ecf1",
    "legend.frameon": False,
    "lines.markersize": 4.5,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
}


@dataclass(frozen=True, eq=False)
class Plot:
    figure: Figure

    @cached_property
    def svg(self) -> str:
        """The `<svg>` element, for a page or a file."""
        document = self._saved("svg", dict.fromkeys(["Creator", "Date", "Format", "Type"]))
        return "<svg" + document.decode().partition("<svg")[2]

    def pdf(self) -> bytes:
        return self._saved("pdf", {"CreationDate": None})

    def _saved(self, format: str, metadata: dict[str, Any]) -> bytes:
        with _styled():
            file = io.BytesIO()
            self.figure.savefig(file, format=format, metadata=metadata, transparent=True)
        return file.getvalue()


def dots(
    panels: Mapping[str, pd.DataFrame],
    value: str,
    *,
    row: str = "model",
    bars: bool = False,
    sharex: bool = False,
) -> Plot:
    """Each row's `value` as a dot or a bar, coloured by its `role`, with its spread as a line."""
    names = next(iter(panels.values()))[row]
    height = 1.1 + 0.21 * len(names)
    with _figure(len(panels), height, sharex=sharex, sharey=True) as (figure, all_axes):
        for axes, (title, frame) in zip(all_axes, panels.items(), strict=True):
            places, colours = pd.Index(names).get_indexer(frame[row]), frame["role"].map(ROLES)
            if bars:
                axes.barh(places, frame[value], height=0.62, color=colours)
            else:
                axes.scatter(frame[value], places, s=30, color=colours, zorder=3)
            spread = frame[f"{value} sd"].fillna(0)
            axes.hlines(places, frame[value] - spread, frame[value] + spread, "#1f2733", lw=0.9)
            axes.set(title=_label(title), xlabel=value, ylim=(len(names) - 0.4, -0.6))
            axes.set_yticks(range(len(names)), map(_label, names))
            axes.xaxis.set_major_locator(MaxNLocator(max(3, 12 // len(panels)), steps=_STEPS))
        roles = [
            role for role in ROLES if any(role in set(each["role"]) for each in panels.values())
        ]
        keys = [Line2D([], [], marker="o", ls="", color=ROLES[role]) for role in roles]
        figure.legend(keys, roles, loc="outside lower right", ncols=len(roles))
    return Plot(figure)


def lines(frame: pd.DataFrame, x: str, ys: Sequence[str], series: str, log: bool = False) -> Plot:
    """A panel for each of `ys`, with a line for each value of `series`."""
    with _figure(len(ys), 3.9) as (figure, all_axes):
        for axes, y in zip(all_axes, ys, strict=True):
            drawn = {}
            looks = zip(cycle(_COLOURS), cycle(_MARKERS), strict=False)
            for name, rows in frame.groupby(series, sort=False):
                colour, marker = next(looks)
                (drawn[name],) = axes.plot(rows[x], rows[y], color=colour, marker=marker, lw=1.4)
            axes.set(xlabel=x, ylabel=y)
            if log:
                axes.set_xscale("log")
                axes.set_xticks(frame[x].unique(), [f"{tick:g}" for tick in frame[x].unique()])
                axes.xaxis.set_minor_locator(NullLocator())
            elif pd.api.types.is_integer_dtype(frame[x]):
                axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=_STEPS))
        figure.legend(drawn.values(), map(_label, drawn), loc="outside right upper")
    return Plot(figure)


def scatter(frame: pd.DataFrame, x: str, y: str, kind: str) -> Plot:
    """A point per row, numbered from 1 and coloured by `kind`."""
    with _figure(1, 4.2) as (figure, (axes,)):
        kinds = zip(frame.groupby(kind, sort=False), cycle(_COLOURS), cycle(_MARKERS), strict=False)
        drawn = {
            name: axes.scatter(rows[x], rows[y], s=40, color=colour, marker=marker, alpha=0.85)
            for (name, rows), colour, marker in kinds
        }
        for number, point in enumerate(zip(frame[x], frame[y], strict=True), start=1):
            axes.annotate(str(number), point, (5, 4), textcoords="offset points", size=8)
        axes.set(xlabel=x, ylabel=y)
        figure.legend(drawn.values(), map(_label, drawn), loc="outside right upper")
    return Plot(figure)


def intervals(frame: pd.DataFrame, row: str, title: str) -> Plot:
    """Each row's `difference` with its confidence interval, beside a line at zero."""
    with _figure(1, 0.9 + 0.3 * len(frame)) as (figure, (axes,)):
        places = range(len(frame))
        axes.axvline(0, color=ROLES["baseline"], lw=1)
        axes.hlines(places, frame["95% from"], frame["95% to"], "#1f2733", lw=1.2)
        axes.scatter(frame["difference"], places, s=30, color=ROLES["default"], zorder=3)
        axes.set(xlabel=title, ylabel=row, ylim=(len(frame) - 0.4, -0.6))
        axes.set_yticks(places, map(_label, frame[row]))
    return Plot(figure)


@contextmanager
def _figure(panels: int, height: float, **sharing: Any) -> Iterator[tuple[Figure, list[Axes]]]:
    with _styled():
        figure = Figure((WIDTH, height), layout="constrained")
        yield figure, list(figure.subplots(1, panels, squeeze=False, **sharing)[0])


@contextmanager
def _styled() -> Iterator[None]:
    with style.context(["default", {**_STYLE, "font.family": _fonts()}]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # browsers draw SVG text themselves
        yield


@cache
def _fonts() -> list[str]:
    """Matplotlib's own font, then an installed one for Chinese, Japanese and Korean."""
    installed = sorted(font_manager.get_font_names(), key=lambda name: (name[-2:] != "SC", name))
    return ["DejaVu Sans", *[name for name in installed if name.startswith(_CJK_FONTS)][:1]]


def _label(text: object) -> str:
    line = " ".join(str(text).split())
    return line if len(line) <= MAX_LABEL_LENGTH else line[: MAX_LABEL_LENGTH - 1] + "…"

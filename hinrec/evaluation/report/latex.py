"""Tables as LaTeX, in the style of booktabs."""

import unicodedata
from collections.abc import Iterable

from hinrec.evaluation.report.tables import Cell, Grid

HEADER = (
    "% Needs \\usepackage{booktabs, graphicx, longtable}.\n"
    "% Text in Chinese or another non-Latin script needs XeLaTeX or LuaLaTeX, and a font for it.\n"
)
MAX_FLOAT_ROWS = 40
"""A longer table does not fit a page, and becomes a longtable."""
MAX_UNWRAPPED_TEXT = 60

_ESCAPES = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{character: "{" + character + "}" for character in "[]*`"},  # they can extend \\ or ligate
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "\n": "; ",
    "±": r"$\pm$",
    "×": r"$\times$",
    "α": r"$\alpha$",
    "β": r"$\beta$",
    "γ": r"$\gamma$",
    "λ": r"$\lambda$",
    "→": r"$\to$",
}
_MARKS = {"*": "*", "†": r"\dagger"}


def escape(text: str) -> str:
    """Text that LaTeX prints as it is."""
    plain = (
        _ESCAPES.get(each) or (" " if unicodedata.category(each) == "Cc" else each) for each in text
    )
    return "".join(plain).replace("--", "-{}-")


def tables(grids: Iterable[Grid], title: str, label: str) -> str:
    """A `table` for each grid, labelled `tab:LABEL`, `tab:LABEL-2` and so on."""
    made = (
        _table(grid, title, f"tab:{label}{f'-{number}' * (number > 1)}")
        for number, grid in enumerate(grids, start=1)
    )
    return HEADER + "\n".join(made)


def _table(grid: Grid, title: str, label: str) -> str:
    caption = escape(f"{title}: {grid.caption}." if grid.caption else f"{title}.")
    if any(cell.best for row in grid.rows for cell in row):
        caption += " The best is in bold."
    if grid.legend:
        marks = (f"$^{{{_MARKS[mark]}}}$: {meaning}" for mark, meaning in grid.legend.items())
        caption += f" {'; '.join(marks)} (paired t-test, $p < 0.05$)."
    heading = rf"\caption{{{caption}}}\label{{{label}}}"
    top = ["\\toprule", _row(map(escape, grid.columns)), "\\midrule"]
    body = [_row(map(_cell, row)) for row in grid.rows]
    layout = _layout(grid)
    if len(body) > MAX_FLOAT_ROWS:
        start = [r"{\scriptsize\setlength{\tabcolsep}{3pt}", rf"\begin{{longtable}}{{{layout}}}"]
        head = [heading + r"\\", *top, r"\endfirsthead", *top, r"\endhead"]
        return "\n".join([*start, *head, *body, r"\bottomrule", r"\end{longtable}}", ""])
    shrink = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
    start = [
        r"\begin{table}[htbp]",
        r"\centering",
        heading,
        shrink,
        rf"\begin{{tabular}}{{{layout}}}",
    ]
    return "\n".join([*start, *top, *body, r"\bottomrule", r"\end{tabular}}", r"\end{table}", ""])


def _layout(grid: Grid) -> str:
    """Numbers to the right, and long text in paragraphs that share the width."""
    long = [
        name
        for name, cells in grid.columns.items()
        if any(len(cell.text) > MAX_UNWRAPPED_TEXT for cell in cells)
    ]
    paragraph = rf"p{{{min(0.5, 0.9 / max(len(long), 1)):.2f}\linewidth}}"
    return "".join(
        "r" if name in grid.numeric else paragraph if name in long else "l" for name in grid.columns
    )


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _cell(cell: Cell) -> str:
    text = rf"\textbf{{{escape(cell.text)}}}" if cell.best else escape(cell.text)
    if cell.marks:
        marks = f"$^{{{''.join(map(_MARKS.__getitem__, cell.marks))}}}$"
        text += marks if cell.spread else rf"\rlap{{{marks}}}"
    return rf"{text} {{\scriptsize$\pm${cell.spread}}}" if cell.spread else text

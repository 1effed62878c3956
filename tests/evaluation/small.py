"""Comparisons small enough for tests, and models of a user's own."""

import shutil
import subprocess

import numpy as np
import pytest

import hinrec

PATHS = ["User-Movie", "User-Movie-Genre", "Movie-Tag"]
FEATURES = ["User-Tag", "Movie-Tag"]


class ItemMeans(hinrec.Recommender):
    def fit(self, training):
        ratings = training.ratings
        counts = np.bincount(ratings.indices, minlength=ratings.shape[1])
        self.means = (ratings.sum(axis=0) + ratings.data.mean()) / (counts + 1)

    def score(self, sources):
        return np.tile(self.means, (len(sources), 1))


def hybrid(graph, **options):
    return hinrec.compare_hybrid(
        graph, "User-Movie", **{"paths": PATHS, "baselines": "item kNN", "trials": 2, **options}
    )


def mfhlt(graph, **options):
    few = {"baselines": ["biases", "FMF"], "features": FEATURES, "repeats": 1}
    return hinrec.compare_mfhlt(graph, "User-Movie", **{**few, **options})


def untimed(comparison):
    """Every table as plain values, without the measured times."""
    return {
        name: table.drop(columns=table.filter(like="seconds").columns).to_csv()
        for name, table in comparison.tables.items()
        if name != "time"
    }


def compiled(folder, latex):
    """The text of the PDF that these tables make. It skips the test where LaTeX is missing."""
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        pytest.skip("no pdflatex and pdftotext on the PATH")
    preamble = r"\documentclass{article}\usepackage{booktabs, graphicx, longtable}"
    (folder / "paper.tex").write_text(rf"{preamble}\begin{{document}}{latex}\end{{document}}")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout[-1500:]
    return subprocess.check_output(
        ["pdftotext", "-layout", "paper.pdf", "-"], cwd=folder, text=True
    )

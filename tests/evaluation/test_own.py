import runpy
from pathlib import Path

import numpy as np
import pytest

from hinrec.errors import RequestError
from hinrec.evaluation.own import entrants
from hinrec.evaluation.protocol import Protocol
from hinrec.graph.metapath import parse
from tests.evaluation import small

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize("name", ["compare_hybrid.py", "compare_mfhlt.py"])
def test_an_example_with_no_arguments_says_what_it_needs(name, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", [name])
    with pytest.raises(SystemExit, match="2"):
        runpy.run_path(str(EXAMPLES / name))
    assert "required: graph, target" in capsys.readouterr().err


def test_the_example_that_wraps_implicit_recommends(network):
    pytest.importorskip("implicit")
    (entrant,) = entrants(EXAMPLES / "implicit_als.py")
    protocol = Protocol("random")
    holdout = protocol.holdout(network, parse("User-Movie", network.schema), protocol.plan()[0])
    lists = entrant.fit(holdout).recommend("u1", 3)
    assert (entrant.name, len(lists)) == ("implicit ALS", 3)
    assert not hasattr(entrant.scorer.recommender, "als")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("import hinrec\nclass Half(hinrec.Recommender): pass", "defines no hinrec.Recommender"),
        ("import not_installed", "No module named 'not_installed'"),
        ("class", "Cannot make a model"),
    ],
)
def test_a_file_with_no_usable_model_is_explained(tmp_path, source, message):
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(RequestError, match=message):
        entrants([tmp_path / "mine.py"])


@pytest.mark.parametrize(
    ("models", "message"),
    [(small.ItemMeans, "not an object"), ([small.ItemMeans()] * 2, "the same name")],
)
def test_wrong_models_are_refused(models, message):
    with pytest.raises(RequestError, match=message):
        entrants(models)


@pytest.mark.parametrize(
    ("spoil", "message"), [(np.ravel, "a row per source"), (lambda x: x * np.nan, "no number")]
)
def test_wrong_scores_are_explained(network, spoil, message):
    class Spoilt(small.ItemMeans):
        def score(self, sources):
            return spoil(super().score(sources))

    with pytest.raises(RequestError, match=message):
        small.mfhlt(network, models=Spoilt())

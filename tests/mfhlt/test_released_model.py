"""A file of 0.3.0 whose neighbours were pruned answers as it did. Never rewrite the fixture."""

from pathlib import Path

import pandas as pd
import pytest

from hinrec.mfhlt import Mfhlt
from hinrec.model import file

FOLDER = Path(__file__).parents[1] / "fixtures" / "v3-large"


@pytest.fixture(params=["as released", "saved again"])
def model(request, tmp_path):
    model = file.load(FOLDER / "mfhlt.model")
    assert isinstance(model, Mfhlt)
    if request.param == "as released":
        return model
    model.save(tmp_path / "model")
    return file.load(tmp_path / "model")


def assert_as_released(found, name, atol=5e-4):
    expected = pd.read_csv(FOLDER / f"mfhlt-{name}.csv")
    pd.testing.assert_frame_equal(found[expected.columns], expected, check_dtype=False, atol=atol)


def test_lists(model):
    assert_as_released(model.recommend(n=5), "lists")


def test_predictions_and_their_intervals(model):
    expected = pd.read_csv(FOLDER / "mfhlt-predictions.csv")
    found = model.predict(expected)
    assert found["prediction"].tolist() == pytest.approx(expected["prediction"].tolist(), abs=1e-4)
    assert_as_released(found, "predictions", atol=5e-3)  # unknown ids' intervals are approximate


def test_a_new_users_list(model):
    rated = {"Business": {"b0": 5, "b1": 4.5, "b8": 1, "b9": 2}, "Movie": {"m1": 9}}
    grown, _ = model.add("User", "zoe", {**rated, "User": ["u3"]})
    assert_as_released(grown.recommend("zoe", 20), "new-user", atol=2e-3)

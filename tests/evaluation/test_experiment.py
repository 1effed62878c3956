import pandas as pd
import pytest

from hinrec.evaluation import fingerprint
from hinrec.evaluation.experiment import Experiment, Job
from hinrec.evaluation.protocol import Protocol
from hinrec.graph.metapath import parse
from tests.networks import RATED, network_of

ROWS = [(f"u{u}", f"b{b}", b) for u in range(8) for b in range(5)]
FOLDS = Protocol("folds")
calls = []


@pytest.fixture(autouse=True)
def no_calls_yet():
    calls.clear()


def held(holdout, scale):
    calls.append(scale)
    return {"targets": holdout.split.targets * scale}


def run(folder, rows=ROWS, protocol=FOLDS, scale=1, user_code=False):
    network = network_of({RATED: rows})
    experiment = Experiment(network, parse("UB", network.schema), protocol, folder)
    jobs = [Job(held, fold, (scale,), user_code) for fold in protocol.plan()]
    results = experiment.run(jobs + jobs, "Testing")
    return [results[job]["targets"].tolist() for job in jobs]


def test_an_interrupted_run_goes_on_where_it_stopped(tmp_path, monkeypatch):
    whole, holdout = run(None), Experiment.holdout

    def stopping(self, fold):
        if fold.number == 3:
            raise KeyboardInterrupt
        return holdout(self, fold)

    calls.clear()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Experiment, "holdout", stopping)
        run(tmp_path)
    assert len(calls) == 2
    assert run(tmp_path) == whole
    assert len(calls) == 4


def test_a_damaged_result_is_made_again(tmp_path):
    first = run(tmp_path)
    next(tmp_path.iterdir()).write_bytes(b"PK")
    assert run(tmp_path, rows=ROWS[::-1]) == first
    assert len(calls) == 5


@pytest.mark.parametrize(
    "change",
    [
        {"rows": [("u0", "b0", 2.5), *ROWS[1:]]},
        {"protocol": Protocol("folds", seed=1)},
        {"protocol": Protocol("folds", spare=True)},
        {"scale": 2},
        {"user_code": True},
    ],
)
def test_other_data_or_settings_reuse_nothing(tmp_path, change):
    run(tmp_path)
    run(tmp_path, **change)
    assert len(calls) == 8


def test_other_code_reuses_nothing(tmp_path, monkeypatch):
    run(tmp_path)
    monkeypatch.setattr(fingerprint, "of_code", lambda: "edited")
    run(tmp_path)
    assert len(calls) == 8


def test_another_test_file_reuses_nothing(tmp_path):
    tests = [pd.DataFrame({"source": ["u1"], "target": [b], "rating": 1.0}) for b in ("b1", "b2")]
    assert [run(tmp_path, protocol=Protocol("file", test=test)) for test in tests] == [[[1]], [[2]]]

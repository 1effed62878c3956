import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hinrec.errors import ModelFileError
from hinrec.model import file
from tests.model.fixed import Fixed, in_id_order
from tests.networks import TINY, contents, network_of

MODEL = in_id_order(network_of(TINY, {"Business": {"b1": {"name": "Café", "price": 3.0}}}))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "model"
    MODEL.save(path)
    return path


def rewritten(saved, path, change):
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return path


def test_a_model_comes_back_whole_and_saves_to_the_same_bytes(saved, tmp_path):
    model = file.load(saved)
    assert contents(model.network) == contents(MODEL.network)
    assert model.recommend().equals(MODEL.recommend())
    model.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == saved.read_bytes()


def test_saving_again_keeps_a_file_private_and_follows_a_link(tmp_path):
    (tmp_path / "model").touch(mode=0o600)
    (tmp_path / "latest").symlink_to(tmp_path / "model")
    MODEL.save(tmp_path / "latest")
    assert (tmp_path / "model").stat().st_mode & 0o777 == 0o600
    assert file.load(tmp_path / "model").recommend().equals(MODEL.recommend())


def test_a_newer_file_asks_for_an_upgrade(saved, tmp_path):
    def newer(name, data):
        return json.dumps({**json.loads(data), "version": 99}) if name == "model.json" else data

    with pytest.raises(ModelFileError, match=r"version 99.*Upgrade"):
        file.load(rewritten(saved, tmp_path / "newer", newer))


def test_a_pickle_inside_is_not_run(saved, tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").touch, ()

    np.save(tmp_path / "trap.npy", np.array([Trap()]), allow_pickle=True)
    trap = (tmp_path / "trap.npy").read_bytes()
    path = rewritten(saved, tmp_path / "m", lambda name, data: trap if ".npy" in name else data)
    with pytest.raises(ModelFileError):
        file.load(path)
    assert not (tmp_path / "sprung").exists()


def test_a_failed_save_keeps_the_old_file(tmp_path):
    MODEL.save(tmp_path / "model")
    with pytest.raises(ModelFileError):
        replace(MODEL, scorer=Fixed({1, 2})).save(tmp_path / "model")
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
    assert file.load(tmp_path / "model").recommend().equals(MODEL.recommend())


@settings(max_examples=200)
@given(st.floats(0, 1, exclude_max=True), st.integers(0, 255))
def test_damage_is_refused_or_harmless(saved, place, flip):
    data = bytearray(saved.read_bytes())
    at = int(place * len(data))
    data[at] ^= flip
    damaged = saved.with_name("damaged")
    damaged.write_bytes(data if flip else data[:at])
    try:
        model = file.load(damaged)
    except ModelFileError:
        return
    assert flip
    assert model.recommend().equals(MODEL.recommend())

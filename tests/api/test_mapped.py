"""A large model's unpacked copy answers as the model does, and never outlives it."""

import mmap
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pandas as pd
import pytest

import hinrec
from hinrec import hybrid, mfhlt
from hinrec.api import mapped, models
from hinrec.graph.metapath import parse
from tests.hybrid.towns import town
from tests.networks import network_of


class Uniform(hinrec.Scorer):
    def fit(self, training):
        return self

    def score(self, queries):
        return np.ones((len(queries), queries.training.shape[1]))


@cache
def fitted(kind, seed=0):
    network = network_of(town(seed=seed))
    return kind.fit(network, parse("UB", network.schema))


@pytest.fixture(autouse=True)
def _every_model_is_large(tmp_path, monkeypatch):
    monkeypatch.setenv("HINREC_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(models, "MIN_MAPPED_BYTES", 0)


@pytest.fixture
def path(tmp_path):
    fitted(hybrid).save(tmp_path / "town.model")
    return tmp_path / "town.model"


def copies():
    return list(mapped.folder().glob("*.unpacked"))


def is_mapped(array):
    while isinstance(array, np.ndarray):
        array = array.base
    return isinstance(getattr(array, "obj", None), mmap.mmap)


@pytest.mark.parametrize("kind", [hybrid, mfhlt])
def test_it_answers_and_takes_events_like_the_file(kind, path):
    fitted(kind).save(path)
    plain, copy = hinrec.load_model(path), hinrec.load_model(path, mapped=True)
    assert is_mapped(copy.history.indices)
    assert not is_mapped(plain.history.indices)
    pd.testing.assert_frame_equal(copy.recommend(reasons=True), plain.recommend(reasons=True))
    assert str(copy.explain("u1", "b2")) == str(plain.explain("u1", "b2"))
    grown = [m.add("User", "zoe", {"Business": {"b1": 5}})[0].merged() for m in (copy, plain)]
    pd.testing.assert_frame_equal(*(model.recommend("zoe") for model in grown))


def test_threads_make_one_private_copy_and_later_opens_do_not_read_the_file(path, monkeypatch):
    reads, read = [], models._read
    monkeypatch.setattr(models, "_read", lambda path: reads.append(path) or read(path))
    with ThreadPoolExecutor(4) as pool:
        opened = list(pool.map(lambda _: hinrec.load_model(path, mapped=True), range(8)))
    assert len(reads) == 1
    assert all(is_mapped(model.scorer.retriever.stack.sparse.stack.values) for model in opened)
    assert [each.stat().st_mode & 0o077 for each in (mapped.folder(), *copies())] == [0, 0]


def test_the_copy_of_a_replaced_or_deleted_model_is_removed(path, tmp_path):
    before = hinrec.load_model(path, mapped=True)
    fitted(hybrid, seed=1).save(path)
    after = hinrec.load_model(path, mapped=True)
    for model, seed in (before, 0), (after, 1):
        pd.testing.assert_frame_equal(model.recommend(), fitted(hybrid, seed).recommend())
    (old,) = copies()
    hinrec.load_model(path.rename(tmp_path / "other.model"), mapped=True)
    assert len(copies()) == 1
    assert not old.exists()


def test_with_no_writable_cache_the_file_is_read(path, tmp_path):
    (tmp_path / "cache").write_text("not a folder")
    assert len(hinrec.load_model(path, mapped=True).recommend("u1")) == 10


def test_a_folder_that_is_open_to_others_is_not_used(path):
    hinrec.load_model(path, mapped=True)
    mapped.folder().chmod(0o777)
    assert not is_mapped(hinrec.load_model(path, mapped=True).history.indices)


def test_a_model_with_the_users_own_code_gets_no_copy(path):
    hinrec.fit(Uniform(), fitted(hybrid).network, "User-Business").save(path)
    assert len(hinrec.load_model(path, mapped=True).recommend("u1")) == 10
    assert not copies()


def test_a_damaged_file_is_refused_as_usual(path):
    path.write_bytes(path.read_bytes()[:1000])
    with pytest.raises(hinrec.HinrecError, match="cut off"):
        hinrec.load_model(path, mapped=True)

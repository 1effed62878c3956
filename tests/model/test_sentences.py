"""Finding nodes by a sentence. The tests with a sentence model need the extra `embed`."""

import sys
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest

import hinrec
from hinrec.errors import RequestError
from hinrec.model import sentences
from hinrec.model.sentences import PREFIX, similarity_to
from tests.hybrid.towns import tastes, town
from tests.model.catalogues import described_town
from tests.networks import network_of

SMALL = "sentence-transformers/all-MiniLM-L6-v2"
TOWN = described_town(users=60, businesses=40).network
BUSINESSES = TOWN.nodes["Business"]
with_extra = pytest.mark.skipif(
    not find_spec("sentence_transformers"), reason="needs the extra `embed`"
)


def best(nodes, sentence, n=3):
    return nodes.ids[np.argsort(-similarity_to(nodes, sentence))[:n]]


@pytest.mark.parametrize(
    ("sentence", "taste"), [("Some PIZZA, please", 0), ("我想吃火锅和饺子", 2)]
)
def test_a_sentence_finds_the_texts_with_its_words(sentence, taste):
    assert set(tastes(best(BUSINESSES, sentence))) == {taste}


def test_a_sentence_with_no_known_word_finds_nothing():
    assert not similarity_to(BUSINESSES, "the unheardof").any()


@pytest.mark.parametrize("sentence", ["", " ", None, 7, "a" * 10_001], ids=range(5))
def test_what_is_no_sentence_is_refused(sentence):
    with pytest.raises(RequestError, match="text must be a sentence"):
        similarity_to(BUSINESSES, sentence)


def test_a_label_without_texts_says_how_to_name_one():
    with pytest.raises(RequestError, match=r"No User has a text.*manifest"):
        similarity_to(TOWN.nodes["User"], "pizza")
    with pytest.raises(RequestError, match="embed: No User or Business has a text"):
        hinrec.fit_hybrid(network_of(town()), "User-Business", embed=True)


@pytest.mark.skipif(bool(find_spec("sentence_transformers")), reason="the extra is installed")
def test_without_the_extra_the_message_names_it():
    with pytest.raises(RequestError, match="extra `embed`"):
        hinrec.fit_hybrid(TOWN, "User-Business", embed=True)
    assert "torch" not in sys.modules


def test_embeddings_follow_their_texts_and_only_new_texts_are_embedded(monkeypatch):
    asked, name = [], PREFIX + "some/model"
    monkeypatch.setattr(sentences, "embed", lambda model, texts: asked.append([model, *texts]) or 7)
    old = replace(BUSINESSES, vectors={name: BUSINESSES.vectors["photo"]})
    texts = pd.DataFrame({"description": [old.properties["description"][9], None, "soup"]})
    new = sentences.reembedded(old, replace(old.take(np.arange(3)), properties=texts))
    assert new.vectors[name].tolist() == [old.vectors[name][9].tolist(), [0] * 12, [7] * 12]
    assert asked == [["some/model", "soup"]]


@with_extra
@pytest.mark.parametrize("fit", ["fit_hybrid", "fit_mfhlt"])
def test_a_sentence_model_finds_what_shares_no_word(fit, tmp_path):
    getattr(hinrec, fit)(TOWN, "User-Business", embed=SMALL).save(tmp_path / "model")
    model = hinrec.load_model(tmp_path / "model")
    assert set(tastes(best(model.targets, "Japanese cuisine"))) == {1}
    model, _ = model.add("Business", "new", {"description": "Mexican tacos and quesadillas"})
    nearest = model.training.content("Business").nearest(PREFIX + SMALL, 3)[[-1]].indices
    assert set(tastes(model.targets.ids[nearest])) == {3}
    updated = model.update(TOWN)
    np.testing.assert_array_equal(
        updated.targets.vectors[PREFIX + SMALL], model.targets.vectors[PREFIX + SMALL][:-1]
    )


@with_extra
def test_a_model_can_come_from_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sentences.SentenceTransformer(SMALL).save("own")
    nodes = sentences.with_embeddings(TOWN, ["Business"], "own").nodes["Business"]
    monkeypatch.chdir("/")
    assert set(tastes(best(nodes, "Italian cuisine"))) == {0}
    (tmp_path / "empty").mkdir()
    with pytest.raises(RequestError, match="Cannot load the sentence model"):
        sentences.with_embeddings(TOWN, ["Business"], tmp_path / "empty")

from collections import Counter
from dataclasses import replace
from math import log

import numpy as np
import pandas as pd
import pytest

from hinrec.errors import RequestError
from hinrec.graph.network import Nodes
from hinrec.model import content
from hinrec.model.base import Model
from hinrec.model.content import WORDS, content_of
from hinrec.model.queries import Queries
from hinrec.scorers.neighbourhood.content import ContentKnn
from hinrec.scorers.popularity.plain import Popularity
from hinrec.words import words
from tests.hybrid.towns import tastes
from tests.model.catalogues import described_town

TOWN = described_town()
BUSINESSES = TOWN.network.nodes["Business"]
PARTS = {WORDS: "description", "photo": "photo"}


def nodes_of(texts, **vectors):
    ids = pd.Index([f"n{place}" for place in range(len(texts))], dtype="str")
    vectors = {name: np.array(rows, np.float32) for name, rows in vectors.items()}
    return Nodes("Item", ids, pd.DataFrame({"about": texts}), vectors=vectors, texts=("about",))


def plain_cosines(texts):
    counts = [Counter(words(text or "", for_search=True)) for text in texts]
    holders = Counter(word for each in counts for word in each)
    documents = sum(map(bool, counts))
    rows = np.array(
        [
            [
                (1 + log(each[word])) * log((documents + 1) / holders[word]) if each[word] else 0
                for word in holders
            ]
            for each in counts
        ]
    )
    rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-30)
    return rows @ rows.T


def all_cosines(nodes):
    return np.array([content_of(nodes).cosines(place) for place in range(len(nodes))])


def own_content(id, name):
    (position,) = BUSINESSES.locate([id])
    rows = BUSINESSES.vectors if name == "photo" else BUSINESSES.properties
    return {name: rows[name][position]}


def test_texts_are_compared_by_tf_idf():
    texts = ["Red wine, red meat", None, "red apples", "", "我喜欢火锅", "火锅和wine", "red apples"]
    np.testing.assert_allclose(all_cosines(nodes_of(texts)), plain_cosines(texts), atol=1e-6)
    assert content_of(nodes_of(texts)).shared_words(4, 5) == ["火锅"]


@pytest.mark.parametrize("texts", [[], [None], ["the", "a 12"]])
def test_texts_without_words_are_like_nothing(texts):
    found = content_of(nodes_of(texts, v=np.zeros((len(texts), 3))))
    assert found.nearest(WORDS, 5).nnz == found.nearest("v", 5).nnz == 0
    assert not found.reduced(4).any()
    assert not found.match({WORDS: found.encode(WORDS, ["wine"])}).any()


def test_a_direction_that_all_vectors_share_does_not_make_them_alike():
    cosines = TOWN.content("Business").rows("photo") @ TOWN.content("Business").rows("photo").T
    same = tastes(BUSINESSES.ids)[:, None] == tastes(BUSINESSES.ids)
    assert cosines[same].mean() > 0.7 > 0.1 > cosines[~same].mean()


def test_a_later_node_gets_the_row_of_a_node_with_the_same_content():
    found = TOWN.content("Business")
    text = BUSINESSES.properties["description"][3] + " unheardof"
    np.testing.assert_allclose(
        found.encode(WORDS, [text]).toarray(), found.rows(WORDS)[[3]].toarray(), atol=1e-6
    )
    photo = 2 * BUSINESSES.vectors["photo"][[3]]
    np.testing.assert_allclose(found.encode("photo", photo), found.rows("photo")[[3]], atol=1e-6)


def test_reduced_rows_keep_the_tastes_apart():
    rows = TOWN.content("Business").reduced(6)
    assert rows.shape == (len(BUSINESSES), 12)
    np.testing.assert_allclose(np.linalg.norm(rows, axis=1), 1, atol=1e-5)
    nearest = (rows @ rows.T - 2 * np.eye(len(rows))).argmax(axis=1)
    assert (tastes(BUSINESSES.ids[nearest]) == tastes(BUSINESSES.ids)).all()


def test_only_new_texts_are_read_after_a_change(monkeypatch):
    old, texts = nodes_of(["red wine", "white wine", "beer"]), ["cider wine", "red wine", "red"]
    content_of(old).rows(WORDS)
    read, new = [], nodes_of(texts)
    monkeypatch.setattr(content, "words", lambda text, **_: read.append(text) or words(text))
    content.carry_over(old, new)
    np.testing.assert_allclose(all_cosines(new), plain_cosines(texts), atol=1e-6)
    assert read == ["cider wine", "red"]


def test_content_knn_equals_its_equation():
    scorer = ContentKnn().fit(TOWN)
    cosines = plain_cosines(BUSINESSES.properties["description"]) * (1 - np.eye(len(BUSINESSES)))
    queries = Queries.everyone(TOWN)
    shares = scorer.encode(queries).matrix().toarray()
    np.testing.assert_allclose(scorer.score(queries), shares @ cosines**2, atol=1e-3)


@pytest.mark.parametrize("part", PARTS)
def test_a_new_item_with_the_content_of_a_favourite_is_listed_high(part):
    model, places = Model.of(TOWN, ContentKnn(part=part).fit(TOWN)), []
    rated = TOWN.ratings.toarray()
    for user in range(0, TOWN.shape[0], 6):
        favourite = BUSINESSES.ids[rated[user].argmax()]
        later, _ = model.add("Business", "new", own_content(favourite, PARTS[part]))
        listed = later.recommend(model.sources.ids[user], 100)["target"].tolist()
        places.append(listed.index("new") + 1)
    assert np.median(places) <= 3, places


@pytest.mark.parametrize("part", PARTS)
def test_the_reason_names_the_users_own_item(part):
    model = Model.of(TOWN, ContentKnn(part=part).fit(TOWN))
    model, _ = model.add("User", "zoe", {"Business": ["b2"]})
    model, _ = model.add("Business", "new", own_content("b2", PARTS[part]))
    assert model.recommend("zoe", 1)["target"].tolist() == ["new"]
    (part,) = model.explain("zoe", "new").parts
    assert part.reason.startswith("zoe has b2, ")
    assert "cornerb2" in part.reason or "by photo" in part.reason


def test_an_item_whose_text_changes_moves_to_its_new_neighbours():
    model = Model.of(TOWN, ContentKnn().fit(TOWN))
    model, _ = model.add("User", "zoe", {"Business": ["b0"]})
    before = model.recommend("zoe", 5)
    texts = BUSINESSES.properties["description"].copy()
    moved, twin = BUSINESSES.locate([before["target"][0], "b1"])
    texts[moved], texts[twin] = "sushi", own_content("b0", "description")["description"]
    nodes = replace(BUSINESSES, properties=BUSINESSES.properties.assign(description=texts))
    later = model.on(replace(model.network, nodes={**model.network.nodes, "Business": nodes}))
    after = later.recommend("zoe", 5)["target"].tolist()
    assert after[0] == "b1"
    assert before["target"][0] not in after
    pd.testing.assert_frame_equal(model.recommend("zoe", 5), before)


def test_an_item_with_no_edges_is_similar_to_those_with_its_text():
    model = Model.of(TOWN, Popularity().fit(TOWN))
    later, _ = model.add("Business", "new", own_content("b6", "description"))
    alike = later.similar("new", 8)
    assert alike["target"][0] == "b6"
    assert alike["score"][0] == pytest.approx(1)
    assert set(tastes(alike["target"])) == {2}


def test_a_part_that_the_targets_lack_is_refused():
    with pytest.raises(RequestError, match="content-knn sound needs a text or a vector"):
        ContentKnn(part="sound").fit(TOWN)

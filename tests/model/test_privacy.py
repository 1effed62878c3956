"""Of people, a model file holds only the id, the name, what the fit uses and what is asked for."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import hinrec
from hinrec.errors import NotFoundError
from hinrec.graph.metapath import parse
from hinrec.graph.schema import Relation
from hinrec.model.privacy import item_label
from hinrec.scorers.popularity.plain import Popularity
from tests.hybrid.towns import town
from tests.networks import network_of

OLD_FILE = Path(__file__).parents[1] / "fixtures/v3-people/hybrid.model"
SECRET = b"@example.test"


def people(users=40):
    own = {
        f"u{u}": {
            "name": f"Name {u}",
            "email": f"u{u}@example.test",
            "about": f"Write to u{u}@example.test",
            "city": f"city{u % 2}",
        }
        for u in range(users)
    }
    network = network_of(town(users, 24), {"User": own, "Business": {"b1": {"price": 3.0}}})
    face = {"face": np.ones((users, 3), np.float32)}
    users = replace(network.nodes["User"], texts=("about",), vectors=face)
    return replace(network, nodes={**network.nodes, "User": users})


class Nested(hinrec.Scorer):
    """Keeps the training data deep inside."""

    parts: dict = hinrec.learned()

    def fit(self, training):
        return replace(self, parts={"all": [Popularity().fit(training)], "graph": training.network})

    def score(self, queries):
        return self.parts["all"][0].score(queries)


FITS = {
    "hybrid": hinrec.fit_hybrid,
    "gain": lambda *given, **options: hinrec.fit_hybrid(*given, weights="gain", **options),
    "mfhlt": hinrec.fit_mfhlt,
    "own": lambda *given, **options: hinrec.fit(Nested(), *given, **options),
}


def saved(model, folder):
    model.save(folder / "model")
    return (folder / "model").read_bytes()


@pytest.mark.parametrize("target", ["User-Business", "Business-User"])
@pytest.mark.parametrize("fit", FITS)
def test_no_file_holds_peoples_properties_even_after_an_update(fit, target, tmp_path):
    fitted = FITS[fit](people(), target)
    for model in fitted, fitted.update(people(44)):
        assert SECRET not in saved(model, tmp_path)
        nodes = hinrec.load_model(tmp_path / "model").network.nodes
        assert {"name"} <= set(nodes["User"].properties) <= {"name", "city"}
        assert not nodes["User"].vectors
        assert list(nodes["Business"].properties) == ["price"]


def test_a_target_among_people_keeps_none_of_their_properties(tmp_path):
    assert SECRET not in saved(hinrec.fit_hybrid(people(), "User-User"), tmp_path)


def test_what_is_asked_for_or_used_is_kept_and_updated():
    kept = hinrec.fit_hybrid(people(), "Business-User", weights="gain", keep="User.city")
    used = hinrec.fit_mfhlt(people(), "User-Business", features="User.city")
    for model in kept, used:
        users = model.update(people(44)).network.nodes["User"]
        assert set(users.properties) == {"name", "city"}
        assert users.properties["city"].notna().all()
    assert set(kept.recommend("b1", where="city=city1")["target"].str[-1]) <= set("13579")
    with pytest.raises(NotFoundError, match=r"keep: .* Did you mean 'User\.city'"):
        hinrec.fit_hybrid(people(), "User-Business", keep="User.cty")


def test_peoples_texts_are_used_only_if_asked_for():
    for keep, used in ((), False), ("User.about", True):
        model = hinrec.fit_hybrid(people(), "User-User", keep=keep)
        assert ("content-knn text" in set(model.summary()["component"])) == used


def test_an_older_file_loses_them_on_opening(tmp_path):
    assert SECRET in OLD_FILE.read_bytes()
    model = hinrec.load_model(OLD_FILE)
    assert list(model.sources.properties) == ["name"]
    assert SECRET not in saved(model, tmp_path)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no file modes")
def test_a_file_is_readable_by_its_owner_alone_even_in_the_place_of_an_open_one(tmp_path):
    (tmp_path / "old").touch()
    (tmp_path / "old").chmod(0o644)
    for name in "old", "new":
        hinrec.load_model(OLD_FILE).save(tmp_path / name)
        assert (tmp_path / name).stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("relation", "target", "items"),
    [
        ("Critic RATED Film", "Critic-Film", "Film"),
        ("Critic RATED Film", "Film-Critic", None),
        ("Film RATED_BY Critic", "Critic-Film", "Film"),
        ("Film RATED_BY Critic", "Film-Critic", None),
        ("Film HAS_FAN Critic", "Critic-Film", None),
        ("Film HAS_FAN AppUser", "Film-AppUser", "Film"),
        ("Shopper BOUGHT Trouser", "Shopper-Trouser", "Trouser"),
        ("User KNOWS Person", "User-Person", None),
        ("Critic FOLLOWS Critic", "Critic-[FOLLOWS]->Critic", None),
    ],
)
def test_an_end_counts_as_items_only_where_that_is_clear(relation, target, items):
    network = network_of({Relation(*relation.split()): [("a", "b")]})
    assert item_label(network, parse(target, network.schema)) == items

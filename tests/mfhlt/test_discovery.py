import numpy as np
import pandas as pd
import pytest

from hinrec import mfhlt
from hinrec.graph.metapath import parse
from tests.mfhlt.worlds import fit, small
from tests.networks import RATED, network_of


def shops():
    """Ratings rise with the price. `stars` is their mean, as a site would publish it."""
    random = np.random.default_rng(0)
    prices = {f"b{b}": float(random.uniform(10, 90)) for b in range(60)}
    ratings = [
        (f"u{u}", item, random.normal(2 + price / 40, 0.8))
        for u in range(30)
        for item, price in prices.items()
        if random.random() < 0.2
    ]
    stars = pd.DataFrame(ratings).groupby(1)[2].mean()
    nodes = {
        item: {
            "price": price,
            "stars": stars.get(item),
            "url": item,
            "open": "yes" if price % 2 > 1 else "no",
        }
        for item, price in prices.items()
    }
    return network_of({RATED: ratings}, {"Business": nodes})


def found(network, **options):
    features = mfhlt.find_features(network, parse("User-Business", network.schema), **options)
    return {each.name: each.kind for each in features}


def test_features_and_their_kinds_come_from_the_schema():
    assert found(small()) == {
        "User-User": "words",
        "User<-[FOLLOWS]-User": "words",
        "Business-Category": "words",
        "Business-Location": "category",
        "Movie-Tag": "words",
    }
    assert {"User-Movie", "number of Business-User"} < set(found(small(), history=True))


def test_properties_are_features_unless_they_are_unique_or_sum_up_the_ratings():
    assert found(shops()) == {"Business.price": "number", "Business.open": "category"}
    assert fit(shops(), features="Business.stars").features()["feature"].tolist() == [
        "Business.stars"
    ]


def test_a_number_predicts_a_new_item():
    model = fit(shops())
    cheap, dear = (
        model.add("Business", "new", {"price": price})[0].predict([("u0", "new")])["prediction"][0]
        for price in (12, 500)
    )
    assert dear > cheap + 0.6


def test_without_a_site_nothing_of_it_is_used():
    assert not fit(small(), sites=[]).features()["feature"].str.contains("Movie").any()


@pytest.mark.parametrize("preset", mfhlt.PRESETS)
def test_a_feature_of_several_hops_is_explained_by_real_walks(preset):
    model = fit(small(), preset=preset, features=["User-Movie-Tag"])
    walks = [walk for part in model.explain("u0", "b2").parts for walk in part.walks]
    assert walks
    for walk in walks:
        places = [small().nodes[node.label].locate([node.id])[0] for node in walk.nodes]
        assert all(small()[hop].matrix[*places[n : n + 2]] for n, hop in enumerate(walk.path.hops))

"""New events and later graphs reach a fitted model with no refit."""

from functools import cache

import numpy as np
import pytest

from hinrec.errors import RequestError
from hinrec.graph.metapath import parse
from hinrec.mfhlt import baselines
from tests.mfhlt.worlds import all_ratings, error, fit, held_out, two_sites
from tests.networks import CATEGORY, LOCATED, RATED, network_of

EDGES = two_sites(users=80)


@cache
def fitted(method):
    network = network_of(EDGES)
    if method in baselines.NAMES:
        return baselines.fit(method, network, parse("User-Business", network.schema))
    return fit(network, preset=method)


@pytest.fixture(params=["default", "tuned", "CTM"])
def model(request):
    return fitted(request.param)


def predicted(model, *pairs):
    return model.predict(pairs)["prediction"].to_numpy()


def test_an_update_to_the_same_graph_changes_nothing(model):
    assert np.array_equal(all_ratings(model.on(network_of(EDGES))), all_ratings(model))


def test_a_known_user_who_changes_taste_gets_other_ratings_by_events_as_by_an_update(model):
    events = [{"source": "u0", "target": f"b{b}", "rating": 2 + 2 * (b % 2)} for b in range(2, 24)]
    live, _ = model.with_events(events)
    asked = ("u0", "b0"), ("u0", "b1")
    before, after = (np.diff(predicted(each, *asked))[0] for each in (model, live))
    assert before < -0.5 and after > before + 0.5
    assert predicted(live.merged(), *asked) == pytest.approx(predicted(live, *asked), abs=0.25)
    assert predicted(live, ("u1", "b0")) == predicted(model, ("u1", "b0"))
    explanation = live.explain("u0", "b1")
    assert sum(part.value for part in explanation.parts) == pytest.approx(explanation.score)


def test_nodes_are_added_deleted_and_renumbered(model):
    gone = {"u3", "b2", "c1", "l0"}
    edges = {name: [r for r in rows if not gone & {*r[:2]}] for name, rows in EDGES.items()}
    edges[RATED] += [("a", f"b{b}", 4 - 2 * (b % 2)) for b in range(4, 16)]
    edges[RATED] += [(f"u{u}", "a", 2 + 2 * (u % 2)) for u in range(10, 40)]
    edges[CATEGORY] += [("a", "a new category")]
    edges[LOCATED] += [("a", "a new town")]
    before, later = all_ratings(model), model.on(network_of(edges))
    assert np.array_equal(all_ratings(model), before)
    assert "b2" not in set(later.recommend(n=30)["target"])
    assert not later.knows("u3")
    pairs = [(f"u{u}", f"b{b}") for u in range(40, 60) for b in range(4, 12)]
    assert abs(predicted(later, *pairs) - predicted(model, *pairs)).mean() < 0.1
    for liked, disliked in [(("a", "b0"), ("a", "b1")), (("u51", "a"), ("u50", "a"))]:
        lifts = predicted(later, liked, disliked) - predicted(
            later, (liked[0], "b20"), (disliked[0], "b20")
        )
        assert lifts[0] > lifts[1] + 0.3
    explanation = later.explain("a", "a")
    assert sum(part.value for part in explanation.parts) == pytest.approx(explanation.score)


def test_an_update_to_a_graph_without_users_is_refused():
    network = fitted("default").network
    with pytest.raises(RequestError, match="has no User any more"):
        fitted("default").on(network.keep_nodes("User", np.zeros(80, bool)))


def test_an_update_gains_most_of_what_a_refit_does():
    split = held_out(network_of(two_sites(users=150, density=0.5)))
    relation = split.train.edges[RATED]
    earlier = relation.keep((relation.sources % 3 > 0) | (relation.targets < 2))
    frozen = fit(
        type(split.train)(split.train.nodes, {**split.train.edges, RATED: earlier}),
        features=[],
        sites=[],
    )
    stale, updated = error(frozen, split), error(frozen.on(split.train), split)
    assert (
        stale - updated
        > 0.9 * (stale - error(fit(split.train, features=[], sites=[]), split))
        > 0.05
    )


def test_a_changed_property_moves_an_unrated_item():
    random, prices = np.random.default_rng(0), {f"b{b}": float(b) for b in range(40)}
    rows = [
        (f"u{u}", f"b{b}", random.normal(2 + b / 40, 0.9))
        for u in range(30)
        for b in range(1, 40)
        if random.random() < 0.3
    ]

    def priced(prices):
        return network_of({RATED: rows}, {"Business": {b: {"price": p} for b, p in prices.items()}})

    model = fit(priced(prices), features=["Business.price"])
    later = model.on(priced(prices | {"b0": 39.0}))
    twin, _ = model.add("Business", "twin", {"price": 39})
    assert predicted(later, ("u0", "b0")) > predicted(model, ("u0", "b0")) + 0.1
    assert predicted(later, ("u0", "b0")) == pytest.approx(predicted(twin, ("u0", "twin")))

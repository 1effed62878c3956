"""Events laid over a network, against the same events merged into it and a plain dictionary."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hinrec.errors import GraphError, HinrecError, NotFoundError, RequestError
from hinrec.model.queries import Queries
from tests.model.fixed import in_id_order
from tests.networks import FRIEND, LOCATED, RATED, contents, network_of

STORED = [("ann", "a", 5, 10), ("ann", "b", 1, 30), ("bob", "b", 3, 20), ("bob", "c", 4, 20)]
EDGES = {RATED: STORED, FRIEND: [("ann", "bob")], LOCATED: [("d", "York")]}
MODEL = in_id_order(network_of(EDGES, {"Business": {"a": {"price": 3.0, "city": "York"}}}))
EVENTS = st.lists(
    st.tuples(
        st.sampled_from(["ann", "bob", "zoe"]),
        st.sampled_from("abcd"),
        st.integers(1, 5),
        st.sampled_from([5, 15, 25, 35]),
    ),
    max_size=6,
    unique_by=lambda event: (event[:2], event[3]),
)


def frame_of(events):
    return pd.DataFrame(events, columns=["source", "target", "rating", "time"])


def plainly(events):
    """By pair: the latest rating and time, and the number of events."""
    pairs = {}
    for source, target, rating, time in sorted(STORED + events, key=lambda event: event[3]):
        pairs[source, target] = rating, time, pairs.get((source, target), [0])[-1] + 1
    return pairs


def queried(model):
    ids = model.sources.id_array
    edges = model.queries(ids).all_edges(model.target.hops[0])
    pairs = zip(ids[edges.rows], model.targets.ids[edges.indices], strict=True)
    return dict(zip(pairs, zip(edges.rating, edges.time, edges.counts, strict=True), strict=True))


@given(EVENTS, st.integers(0, 6))
def test_events_give_the_same_edges_however_they_arrive(events, cut):
    records = frame_of(events).to_dict("records")
    layered = MODEL.with_events(records[:cut])[0].with_events(records[cut:])[0]
    resent = layered.merged().with_events(records)[0]
    models = [layered, layered.merged(), layered.with_events(records)[0], resent, resent.merged()]
    for model in models + ([MODEL.update(frame_of(events))] if events else []):
        assert queried(model) == plainly(events)
    assert queried(MODEL) == plainly([])


def test_a_query_without_a_target_lacks_only_that_one():
    histories = Queries(MODEL.training, np.array([0])).without(np.array([-1, 0, 1])).history
    assert histories.toarray()[:, :2].tolist() == [[1, 1], [0, 1], [1, 0]]


def test_events_with_no_time_happen_after_all_others_in_the_order_given():
    model, _ = MODEL.add("User", "zoe", {"Business": ["d", "a"]})
    assert 30 < queried(model)["zoe", "d"][1] < queried(model)["zoe", "a"][1]


def test_a_new_friend_is_a_friend_both_ways():
    model, _ = MODEL.add("User", "zoe", {"User": ["ann"]})
    assert contents(model.network)[FRIEND].keys() >= {("ann", "zoe"), ("zoe", "ann")}


def test_properties_given_to_a_known_target_replace_its_own():
    model, _ = MODEL.add("Business", "a", {"price": 9})
    assert model.targets.properties.loc[0, ["price", "city"]].tolist() == [9, "York"]
    assert MODEL.targets.properties["price"][0] == 3


def test_a_frame_of_events_brings_new_sources_and_targets():
    model = MODEL.update(frame_of([("zoe", "new", 4, 50)]))
    assert queried(model) == plainly([("zoe", "new", 4, 50)])
    assert model.drift == 1 / 4


def test_a_graph_without_the_targets_edges_is_no_update():
    with pytest.raises(GraphError, match="has no"):
        MODEL.update(network_of({LOCATED: EDGES[LOCATED]}))


def test_a_relation_that_the_graph_has_lost_is_emptied():
    model = MODEL.update(network_of({RATED: STORED}))
    assert contents(model.network)[FRIEND] == contents(model.network)[LOCATED] == {}
    assert queried(model) == plainly([])


@pytest.mark.parametrize(
    ("profile", "error", "message"),
    [
        (["a"], RequestError, "A profile is a mapping"),
        ({"Busines": ["a"]}, NotFoundError, "Did you mean 'Business'"),
        ({"Business": {"a": "good"}}, RequestError, "not a usable number"),
        ({"Business": {"a": 999}}, RequestError, "far off the scale"),
        ({"Business": {"a": {"stars": 3}}}, RequestError, "no 'stars'"),
        ({"Business": {"a": {"time": "soon"}}}, HinrecError, "soon"),
        ({"User": {"ann": -1}}, RequestError, "above 0"),
    ],
)
def test_a_bad_profile_names_its_cause(profile, error, message):
    with pytest.raises(error, match=message):
        MODEL.add("User", "zoe", profile)

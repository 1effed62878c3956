import pickle

import numpy as np
import pyarrow as pa

from hinrec.graph.masking import without
from hinrec.graph.schema import Hop, Relation
from hinrec.graph.tables import EdgeTable, Rows, build_network
from tests.networks import FOLLOWS, FRIEND, RATED, contents, network_of, tables_of

MENTIONS = Relation("Business", "MENTIONS", "Word")
USED = Relation("User", "USED", "Word")
TIPPED = Relation("User", "TIPPED", "Business")


def reviewed(reviews):
    """A network in which each review's words count for its business and for its writer."""
    words = {word: {} for *_, text in reviews for word in text.split()}
    nodes, edges = tables_of({RATED: [review[:3] for review in reviews]}, {"Word": words})
    for relation, credited, own in [(MENTIONS, "User", 1), (USED, "Business", 0)]:
        authors = {}
        for review in reviews:
            for word in review[3].split():
                authors.setdefault((review[own], word), []).append(review[1 - own])
        rows = [
            {"source": s, "target": t, "weight": len(by), "by": by, "shares": [1.0] * len(by)}
            for (s, t), by in authors.items()
        ]
        edges.append(EdgeTable(relation, Rows.of(pa.Table.from_pylist(rows)), credited))
    return build_network(nodes, edges)


def remove(network, hop, source, target):
    ends = network.nodes[hop.start].locate([source]), network.nodes[hop.end].locate([target])
    return without(network, hop, *ends)


def test_a_held_out_rating_takes_its_words_along():
    others = [("ann", "cafe", 3, "quick"), ("bob", "sushi bar", 4, "fresh quick")]
    full = reviewed([*others, ("ann", "sushi bar", 5, "fresh fresh wasabi")])
    never = contents(reviewed(others))
    assert contents(remove(full, Hop(RATED), "ann", "sushi bar")) == never
    assert contents(remove(full, Hop(RATED).reversed, "sushi bar", "ann")) == never


def test_a_held_out_pair_leaves_every_relation_between_its_labels():
    network = network_of(
        {RATED: [("ann", "a"), ("ann", "b")], TIPPED: [("ann", "a"), ("ann", "b")]}
    )
    left = contents(remove(network, Hop(RATED), "ann", "a"))
    assert list(left[TIPPED]) == list(left[RATED]) == [("ann", "b")]


def test_a_friendship_goes_both_ways_and_a_follow_one_way():
    both = [("ann", "bob"), ("bob", "ann")]
    network = network_of({FRIEND: both, FOLLOWS: both})
    assert not contents(remove(network, Hop(FRIEND), "bob", "ann"))[FRIEND]
    left = contents(remove(network, Hop(FOLLOWS), "bob", "ann"))
    assert list(left[FOLLOWS]) == [("ann", "bob")]
    assert not left[FRIEND]


def test_holding_out_nothing_changes_nothing():
    network = reviewed([("ann", "cafe", 3, "quick")])
    nothing = np.array([], dtype=int)
    assert contents(without(network, Hop(RATED), nothing, nothing)) == contents(network)


def test_a_network_that_was_pickled_for_another_process_can_be_masked():
    network = network_of({RATED: [(f"u{n}", f"b{n % 7}") for n in range(1000)]})
    sent = pickle.loads(pickle.dumps(network, protocol=4))
    masked = without(sent, Hop(RATED), np.array([0]), np.array([0]))
    assert len(masked.edges[RATED]) == 999

from hinrec.graph.accounts import merge_accounts
from hinrec.graph.schema import Relation
from tests.networks import FOLLOWS, RATED, contents, network_of

SAME = Relation("User", "SAME_AS", "User")
WATCHED = Relation("User", "RATED", "Movie")


def test_linked_accounts_become_one_person_who_answers_to_each_id():
    edges = {WATCHED: [("films:42", "m", 5)], RATED: [("food:42", "b", 2), ("food:7", "b", 3)]}
    assert len(merge_accounts(network_of({**edges, SAME: []})).nodes["User"]) == 3
    names = {"User": {"food:42": {"name": "kite"}}}
    merged = merge_accounts(network_of({**edges, SAME: [("food:42", "films:42")]}, names))
    users = merged.nodes["User"]
    assert users.ids.tolist() == ["films:42", "food:7"]
    assert users.locate(["food:42", "films:42"]).tolist() == [0, 0]
    assert users.names[0] == "kite"
    assert contents(merged)[RATED][("films:42", "b")] == {"rating": 2}
    assert SAME not in merged.edges


def test_accounts_that_follow_each_other_make_no_one_their_own_followee():
    follows = [("a:1", "b:1"), ("b:1", "z"), ("z", "z")]
    merged = merge_accounts(network_of({FOLLOWS: follows, SAME: [("a:1", "b:1")]}))
    assert set(contents(merged)[FOLLOWS]) == {("a:1", "z"), ("z", "z")}


def test_a_pair_that_two_accounts_share_keeps_its_latest_rating():
    network = network_of(
        {
            RATED: [("a:1", "b", 5, 10), ("b:1", "b", 2, 30), ("c:1", "b", 4, 20)],
            FOLLOWS: [("a:1", "z"), ("c:1", "z")],
            SAME: [("a:1", "b:1"), ("c:1", "b:1")],
        }
    )
    merged = contents(merge_accounts(network))
    assert merged[RATED] == {("a:1", "b"): {"rating": 2, "time": 30}}
    assert list(merged[FOLLOWS]) == [("a:1", "z")]

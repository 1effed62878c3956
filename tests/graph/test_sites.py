import pandas as pd
import pytest

from hinrec.crawl.linking import Accounts
from hinrec.errors import NotFoundError, RequestError
from hinrec.graph.accounts import merge_accounts
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.graph.schema import Relation
from hinrec.graph.sites import with_bare_ids
from hinrec.model.filters import Filter, listed
from hinrec.model.training import Training
from tests.networks import LOCATED, RATED, network_of

SAME = Relation("User", "SAME_AS", "User")
PRICED = Relation("Business", "PRICED", "Price")


def eligible(network, label, condition):
    target = Metapath((network.schema.hops(label)[0].reversed,))
    return Filter(Training(network, target), label).meeting(condition)


def on_sites(edges, nodes=None):
    network = network_of(edges, nodes)
    own = {label: with_bare_ids(each, ["a", "b"]) for label, each in network.nodes.items()}
    return merge_accounts(Network(own, network.edges))


def test_a_bare_id_does_for_one_person_and_is_refused_for_two():
    rated = [(user, "a:x") for user in ("a:1", "b:1", "a:2", "b:2")]
    users = on_sites({RATED: rated, SAME: [("a:1", "b:1")]}).nodes["User"]
    assert users.ids[users.locate(["1"])].tolist() == ["a:1"]
    assert users.names.tolist() == ["a:1", "a:2", "b:2"]
    with pytest.raises(NotFoundError, match="Say which site: 'a:2' or 'b:2'"):
        users.locate(["2"])


def test_filters_and_names_need_no_site():
    network = on_sites({LOCATED: [("a:x", "a:Leeds"), ("a:y", "a:York"), ("b:z", "b:Leeds")]})
    assert network.nodes["Business"].names.tolist() == ["x", "y", "z"]
    assert eligible(network, "Business", "Location=leeds").tolist() == [True, False, True]
    assert eligible(network, "Business", "Location=b:Leeds").tolist() == [False, False, True]
    with pytest.raises(NotFoundError, match="Did you mean 'York'"):
        eligible(network, "Business", "Location=Yorc")


def test_an_order_compares_the_number_and_not_its_band():
    bands = {PRICED: [("a:x", "a:under 35"), ("a:y", "a:under 35")]}
    prices = {"Business": {"a:x": {"price": 20.0}, "a:y": {"price": 32.0}}}
    assert eligible(on_sites(bands, prices), "Business", "Price<30").tolist() == [True, False]
    with pytest.raises(RequestError, match="values like 'under 35'"):
        eligible(on_sites(bands), "Business", "Price<30")


def test_whole_floats_are_the_ids_that_pandas_made_them_of():
    assert listed([1.0, 1.5, "1.0"]) == ["1", "1.5", "1.0"]
    users = on_sites({RATED: [("a:1", "x"), ("b:7", "x")]}).nodes["User"]
    assert users.find([7.0]).tolist() == [1]
    links, unknown = Accounts(users, ["a", "b"]).known(pd.DataFrame({"a": [1, 1], "b": [7, None]}))
    assert ([link[:2] for link in links], unknown) == ([("a:1", "b:7")], [])

import pytest

from hinrec.errors import RequestError
from hinrec.graph.metapath import parse
from hinrec.graph.views import with_least_ratings
from tests.networks import RATED, contents, network_of

CORE = [("ann", "a"), ("ann", "b"), ("bob", "a"), ("bob", "b")]
NETWORK = network_of({RATED: [*CORE, ("bob", "c"), ("cy", "c"), ("cy", "d")]})


def view(**least):
    return with_least_ratings(NETWORK, {parse(p, NETWORK.schema): n for p, n in least.items()})


def test_rules_repeat_until_all_hold():
    assert list(contents(view(UB=2, BU=2))[RATED]) == CORE
    assert len(NETWORK.edges[RATED]) == 7


def test_rules_that_leave_nothing_are_refused():
    with pytest.raises(RequestError, match="No User is left"):
        view(UB=4)

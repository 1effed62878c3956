import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from hinrec import compute
from hinrec.errors import BudgetError, RequestError


def nested(shared, block):
    return sum(compute.map_blocks(pow, shared, range(block)))


@pytest.mark.parametrize("threads", [1, 3])
def test_blocks_come_back_in_order_even_when_they_map_blocks_themselves(threads):
    with compute.using(threads=threads):
        assert list(compute.map_blocks(nested, 2, range(20))) == [2**n - 1 for n in range(20)]


def test_work_over_the_budget_is_refused_with_its_estimate():
    with compute.using(memory="1GB"), pytest.raises(BudgetError, match=r"2,000 MB.*1,000 MB"):
        compute.require(2e9, "This")
    with pytest.raises(RequestError, match="like 2GB"), compute.using(memory="lots"):
        pass


def test_settings_belong_to_the_thread_that_chose_them_and_to_its_blocks():
    barrier, usual = threading.Barrier(3), compute.resources()

    def seen(threads):
        with compute.using(threads=threads, memory=f"{threads}GB"):
            barrier.wait()
            found = set(compute.map_blocks(lambda *_: compute.resources(), None, range(4)))
            barrier.wait()
        return [(each.threads, each.memory) for each in found]

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(seen, [1, 2, 3])) == [[(n, n * 10**9)] for n in (1, 2, 3)]
    assert compute.resources() == usual

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import hinrec
from hinrec.memo import cached_property
from tests.model.catalogues import described_town


def test_threads_that_share_a_newly_opened_model_get_the_answers_of_one(tmp_path):
    network = described_town(users=600, businesses=40).network  # more users than a block has
    paths = tmp_path / "hybrid", tmp_path / "mfhlt"
    hinrec.fit_hybrid(network, "User-Business", budget=0.2).save(paths[0])
    hinrec.fit_mfhlt(network, "User-Business").save(paths[1])
    ran = subprocess.run(
        [sys.executable, "-m", "tests.model.first_use", *paths],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert (ran.returncode, ran.stdout.split()) == (0, ["agreed"] * 2), ran.stderr


def test_lazy_state_is_built_once():
    class Slow:
        @cached_property
        def state(self):
            time.sleep(0.05)
            return object()

    slow = Slow()
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(lambda _: slow.state, range(8)))) == 1

"""A real Dask scheduler on loopback, with workers in processes of their own."""

import os
import subprocess
import sys
import threading
import time
from uuid import uuid4

import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster

import hinrec
from hinrec import compute
from hinrec.errors import HinrecError, RequestError


@pytest.fixture(scope="module")
def client():
    settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        LocalCluster(host="127.0.0.1", **settings) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.mark.parametrize(
    ("fit", "target"), [(hinrec.fit_hybrid, "User-Movie"), (hinrec.fit_mfhlt, "User-Restaurant")]
)
def test_models_and_lists_equal_the_local_ones(client, fit, target, tmp_path, monkeypatch):
    monkeypatch.setattr(compute, "BLOCK_BYTES", 40_000)  # several blocks from a small sample
    graph = hinrec.connect(hinrec.write_sample(tmp_path, scale=0.5))
    local = fit(graph, target).recommend()
    before = client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)
    with hinrec.using(scheduler=client.scheduler.address):
        remote = fit(graph, target).recommend()
    assert client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks) > before
    pd.testing.assert_frame_equal(remote, local)


def test_what_several_steps_share_is_sent_once(client):
    def identity(shared, block):
        return shared["stamp"]

    class Stamp:
        def __reduce__(self):
            return str, (uuid4().hex,)  # another for each sending

    shared = {"stamp": Stamp()}
    with hinrec.using(scheduler=client.scheduler.address):
        seen = {each for _ in range(3) for each in compute.map_blocks(identity, shared, range(4))}
    assert len(seen) == 1


def test_a_killed_worker_loses_no_block(client):
    def slowly(shared, block):
        time.sleep(0.1)
        return shared["base"] + block, os.getpid()

    answers = []
    with hinrec.using(scheduler=client.scheduler.address):
        for answer, worker in compute.map_blocks(slowly, {"base": 100}, range(20)):
            assert worker != os.getpid()
            if not answers:
                psutil.Process(worker).kill()
            answers.append(answer)
    assert answers == list(range(100, 120))


def test_an_address_that_is_no_address_is_one_clear_error():
    with pytest.raises(RequestError, match="No Dask scheduler"), hinrec.using(scheduler="x://y"):
        pass


def test_a_lost_scheduler_is_one_clear_error(tmp_path):
    file, quiet = tmp_path / "scheduler.json", {"stderr": subprocess.DEVNULL}
    where = ["--host", "127.0.0.1", "--no-dashboard", "--scheduler-file", file]
    ports = ["--port", "0", "--dashboard-address", "127.0.0.1:0"]
    scheduler = subprocess.Popen(
        [sys.executable, "-m", "dask", "scheduler", *where, *ports], **quiet
    )
    try:
        with Client(scheduler_file=file, set_as_default=False) as client:
            address = client.scheduler.address
        with pytest.raises(HinrecError, match="Lost the Dask"), hinrec.using(scheduler=address):
            threading.Timer(0.5, scheduler.kill).start()
            list(compute.map_blocks(max, 0, range(4)))
    finally:
        scheduler.kill()
        scheduler.wait()

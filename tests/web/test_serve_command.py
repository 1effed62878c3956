import os
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest

from benchmarks.service import Service
from hinrec.cli.serve import serve
from hinrec.errors import ModelFileError, RequestError
from tests.web.running import TOKEN


def test_a_busy_port_is_named(town_file):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = holder.getsockname()[1]
        with pytest.raises(RequestError, match=f"Port {port} is in use"):
            serve(models=[town_file], port=port)


def test_a_missing_model_is_named(tmp_path):
    with pytest.raises(ModelFileError, match="no model file"):
        serve(models=[tmp_path / "none"], port=0)


def test_an_empty_token_file_is_not_taken_for_no_token(tmp_path, town_file):
    (tmp_path / "token").touch()
    with pytest.raises(RequestError, match="A token needs"):
        serve(models=[town_file], port=0, token_file=tmp_path / "token")


def test_a_users_own_scorer_is_served_with_its_code(town_file):
    code = Path(__file__).with_name("walker.py")
    with Service(town_file, "--code", code) as service:
        url = f"http://127.0.0.1:{service.port}/recommend?source=ann"
        assert httpx2.get(url, trust_env=False).json()["recommendations"][0]["target"] == "b02"


def test_options_for_a_graph_need_live(town_file):
    with pytest.raises(RequestError, match="need --live"):
        serve(models=[town_file], graph="folder")


@pytest.mark.skipif(os.name == "nt", reason="Ctrl-C cannot be sent to one process")
@pytest.mark.parametrize("workers", ["1", "2"])
def test_the_command_serves_with_a_token_and_ends_quietly_on_ctrl_c(fitted_files, workers):
    with subprocess.Popen(
        [sys.executable, "-m", "hinrec", "serve", *fitted_files, "--port=0", "--workers", workers],
        env=os.environ | {"HINREC_TOKEN": TOKEN},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        try:
            note = process.stdout.readline()
            assert note.startswith("Serving movies, restaurants at "), note
            url = re.search(r"http://127\.0\.0\.1:\d+", note)[0]
            with httpx2.Client(base_url=url, trust_env=False, timeout=60) as client:
                assert client.get("/models").status_code == 401
                client.headers["Authorization"] = f"Bearer {TOKEN}"
                assert len(client.get("/models").json()) == 2
            process.send_signal(signal.SIGINT)
            assert process.wait(20) == 0
        finally:
            process.kill()
        assert process.stdout.read() == ""
    assert TOKEN not in note

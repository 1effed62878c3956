"""docker-compose.yml, as far as it can be checked without a Docker engine."""

import os
import subprocess
from pathlib import Path

import pytest
import yaml

from hinrec.graph.server import LocalServer, settings

SERVICES = yaml.safe_load((Path(__file__).parents[1] / "docker-compose.yml").read_text())[
    "services"
]


@pytest.mark.parametrize(
    ("password", "accepted"),
    [("long enough $*", True), ("hunter2/hunter2", False), ("tiny", False)],
)
def test_a_password_that_the_image_would_print_is_refused_unprinted(password, accepted):
    command = [part.replace("$$", "$") for part in SERVICES["check-password"]["entrypoint"]]
    environment = {"PATH": os.environ["PATH"], "PASSWORD": password}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (done.returncode == 0) == accepted
    assert password not in done.stdout + done.stderr
    assert "check-password" in SERVICES["neo4j"]["depends_on"]


def test_it_is_the_local_servers_version_with_the_same_reports_turned_off():
    assert SERVICES["neo4j"]["image"] == f"neo4j:{LocalServer.release.version}-community"
    for name, value in settings.configuration(0).items():
        if any(word in name for word in ("telemetry", "usage", "fleet")):
            variable = "NEO4J_" + name.replace("_", "__").replace(".", "_")
            assert SERVICES["neo4j"]["environment"][variable] == value

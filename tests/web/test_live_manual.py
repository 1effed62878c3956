"""docs/live.md, run as it is written. Only the port differs."""

import json
import os
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from benchmarks.service import Service

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```(sh|toml)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PROGRAMS = {
    "python": [sys.executable],
    "hinrec": [sys.executable, "-m", "hinrec"],
    "curl": ["curl"],
}


def test_the_shop_goes_from_its_log_to_a_live_service(neo4j_env, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (ROOT / "examples").copy_into(tmp_path)
    answers, port = [], 8000
    with ExitStack() as stack:
        for language, text in BLOCK.findall((ROOT / "docs/live.md").read_text(encoding="utf-8")):
            if language == "toml":
                Path(text.partition("\n")[0].removeprefix("# ")).write_text(text)
                continue
            program, *arguments = shlex.split(text.replace(":8000", f":{port}"))
            if arguments[0] == "serve":
                port = stack.enter_context(Service(*arguments[1:])).port
                continue
            command, environment = PROGRAMS[program] + arguments, os.environ | {"no_proxy": "*"}
            done = subprocess.run(command, capture_output=True, text=True, env=environment)
            assert done.returncode == 0, (text, done.stderr)
            if program == "curl":
                answers.append(json.loads(done.stdout))
    stored, for_zoe, for_visitor = answers
    assert [event["type"] for event in stored["events"]] == ["VIEWED", "BOUGHT"]
    assert neo4j_env.read("MATCH (:Customer {id: 'zoe'})-[r]->() RETURN count(r)")[0][0] == 2
    for answer, category in (for_zoe, "tea"), (for_visitor, "cycling"):
        assert sum(category in each["target_name"] for each in answer["recommendations"]) >= 3
    assert all(each["reason"] for each in for_zoe["recommendations"])

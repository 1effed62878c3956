"""What holds for the program as a whole: its version, its start-up and its parsing."""

import os
import subprocess
import sys

import pandas as pd
import pytest
from typer.main import get_command
from typer.testing import CliRunner

import hinrec
from hinrec.cli.main import COMMANDS, app


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_the_version():
    assert run("--version").stdout == f"hinrec {hinrec.__version__}\n"


def test_no_help_imports_the_library():
    script = """if True:
        import sys
        from hinrec.cli.main import COMMANDS, app
        for words in ([], *([name] for name in COMMANDS)):
            app([*words, "--help"], standalone_mode=False)
        print({"numpy", "pandas", "neo4j", "rich"} & set(sys.modules))"""
    shown = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "recommend" in shown
    assert shown.splitlines()[-1] == "set()"


def test_every_command_has_an_example():
    commands = [get_command(app).get_command(None, name) for name in COMMANDS]
    leaves = [leaf for each in commands for leaf in getattr(each, "commands", {0: each}).values()]
    assert [each.name for each in leaves if "Example:" not in each.help] == []


def test_a_misspelt_command_or_option_gets_a_suggestion():
    assert "Did you mean 'recommend'" in run("recomend").stderr
    assert "--where" in run("recommend", "model", "--for", "ann", "--wher", "x").stderr
    assert "'--for' requires an argument" in run("recommend", "model", "--for").stderr


@pytest.fixture(scope="module")
def dashed_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dashes")
    users = ["-hK9", "--7e1", "-12", "--all", *(f"u{i}" for i in range(20))]
    items = ["-nB", "--Zz", *(f"b{i}" for i in range(10))]
    pairs = [(u, b) for i, u in enumerate(users) for j, b in enumerate(items) if (i + j) % 3]
    pd.DataFrame(pairs, columns=["user", "item"]).to_csv(folder / "likes.csv", index=False)
    (folder / "crawl.toml").write_text(
        '[[edges]]\nfile = "likes.csv"\ntype = "LIKES"\n'
        'from = { label = "User", column = "user" }\nto = { label = "Item", column = "item" }\n'
    )
    hinrec.fit_hybrid(folder, "User-Item", weights="gain").save(folder / "model")
    return folder / "model"


def test_ids_may_begin_with_a_dash(dashed_model):
    lists = run("recommend", dashed_model, "--for", "-hK9", "--7e1", "-n1", "-12", "--", "--all")
    sources = [line.split(",")[0].lstrip("'") for line in lists.stdout.splitlines()[1:]]
    assert sources == ["-hK9", "--7e1", "-12", "--all"]
    assert "-hK9" in run("explain", dashed_model, "-hK9", "-nB").stdout
    assert len(run("similar", dashed_model, "--Zz", "-n", 3).stdout.splitlines()) == 4
    walks = run("path", "User-Item", "--for", "u1", "-hK9", "--graph", dashed_model.parent)
    assert "-hK9" in walks.stdout


def test_a_question_imports_no_library_that_it_does_not_need(dashed_model):
    script = f"""if True:
        import sys
        from hinrec.cli.main import app
        app(["recommend", {str(dashed_model)!r}, "--for", "u1"], standalone_mode=False)
        print({{"dask", "neo4j", "duckdb", "fastapi", "matplotlib"}} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", script]).splitlines()[-1] == b"set()"


def test_compiling_is_announced_and_cached_code_is_not(tmp_path):
    (tmp_path / "kernel.py").write_text(
        "import logging\nfrom hinrec.jit import njit\nlogging.basicConfig(level='INFO')\n"
        "def one(): return 1\none.__module__ = 'hinrec.jit'\nnjit(cache=True)(one)()"
    )
    command = [sys.executable, tmp_path / "kernel.py"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    notes = [subprocess.run(command, env=environment, capture_output=True).stderr for _ in range(2)]
    assert [b"Compiling" in each for each in notes] == [True, False]
    assert notes[1] == b""

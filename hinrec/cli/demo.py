"""`hinrec demo`: a tour of the real commands, on a generated sample."""

import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Annotated

from typer import Exit, Option, secho

lazy from hinrec import progress
lazy from hinrec.crawl.sample import write_sample
lazy from hinrec.errors import RequestError
lazy from hinrec.graph.server import DEFAULT_HOME, DownloadError, LocalServer

STEPS_IN_NEO4J = [
    ("Load the generated sample into Neo4j", "load sample"),
    ("See a metapath as Cypher", "path User-Movie-Genre --for u1 --show-cypher"),
    ("Count its walks in the server", "path User-Movie-Genre --for u1 --engine cypher"),
]
STEPS_ON_ANY_GRAPH = [
    ("Fit a hybrid", "fit hybrid --target User-Movie --out movies.model"),
    ("Recommend five movies", "recommend movies.model --for u1 -n 5"),
    ("Fit MFHLT on both sites", "fit mfhlt --target User-Restaurant --out restaurants.model"),
    ("Explain a predicted rating", "explain restaurants.model u1 r1"),
    (
        "Compare hybrids",
        "compare hybrid --target User-Movie --folds 2 --out reports "
        "--path UM --path User-Movie-Genre --path UU --path MU --path Movie-Actor",
    ),
    (
        "Compare MFHLT with three baselines",
        "compare mfhlt --target User-Restaurant --train 0.8 --repeats 2 --out reports "
        "--baseline biases --baseline CMF --baseline FMF",
    ),
]


def demo(
    out: Annotated[
        Path, Option(metavar="FOLDER", help="For the sample, its Neo4j, the models and reports.")
    ] = Path("hinrec-demo"),
) -> None:
    """Take a tour on a generated sample: load, query, fit, recommend, explain and compare.

    \b
    Example: hinrec demo
    """
    if out.is_dir() and any(out.iterdir()) and not (out / ".demo").exists():
        raise RequestError(f"{out} holds other files. Give the demo a new folder with --out.")
    out.mkdir(parents=True, exist_ok=True)
    (out / ".demo").touch()
    write_sample(out / "sample")
    server = LocalServer(out / DEFAULT_HOME)
    was_running = server.process() is not None
    try:
        try:
            server.start()
            steps = STEPS_IN_NEO4J + STEPS_ON_ANY_GRAPH
        except DownloadError as error:
            progress.note(f"{error}\nThe demo goes on from the files, without Neo4j.")
            steps = [(title, _from_files(command)) for title, command in STEPS_ON_ANY_GRAPH]
        for title, command in steps:
            _run(title, command, out)
    finally:
        if not was_running and server.stop():
            progress.note("\nStopped the demo's Neo4j.")
    models = shlex.join(str(out / name) for name in ("movies.model", "restaurants.model"))
    print(f"\nExplore the models in a browser: hinrec serve {models}")
    for report in sorted((out / "reports").glob("*.html")):
        print(f"Report: {report}")


def _from_files(command: str) -> str:
    return f"{command} --graph sample" if command.startswith(("fit", "compare")) else command


def _run(title: str, command: str, folder: Path) -> None:
    """Run a command as the user would, but never on the user's own server."""
    secho(f"\n# {title}\n$ hinrec {command}", bold=True)
    own = {name: value for name, value in os.environ.items() if not name.startswith("NEO4J_")}
    step = subprocess.Popen([sys.executable, "-m", "hinrec", *command.split()], cwd=folder, env=own)
    try:
        step.wait()
    except KeyboardInterrupt:
        step.wait()  # it is cleaning up, and `subprocess.run` would kill it
        raise
    if step.returncode:
        raise Exit(step.returncode)

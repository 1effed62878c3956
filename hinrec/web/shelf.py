"""The models being served, each kept in step with its file."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import hinrec
from hinrec import progress
from hinrec.errors import NotFoundError, RequestError, suggestion
from hinrec.model.base import Model
from hinrec.web.lookup import Directory

SECONDS_BETWEEN_LOOKS = 0.25


@dataclass(frozen=True)
class Served:
    """One reading of a model file. A request holds on to it, so a swap never changes its answer."""

    name: str
    model: Model
    directory: Directory
    loaded: datetime
    problem: str | None = None
    """Why the file that is now on disk is not the one being served."""


class Shelf:
    """Models by name. A model is named after its file, less the extension."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._paths = _named(list(paths))
        self._stamps = {name: _stamp(path) for name, path in self._paths.items()}
        self._served = {name: _open(name, path) for name, path in self._paths.items()}

    def __iter__(self) -> Iterator[Served]:
        return iter(self._served.values())

    def __getitem__(self, name: str | None) -> Served:
        """The model of that name. A lone model needs none."""
        if name is None and len(self._served) == 1:
            return next(iter(self))
        if name in self._served:
            return self._served[name]
        choices = ", ".join(self._served)
        if name is None:
            raise RequestError(f"Several models are served. Add model=NAME, one of: {choices}.")
        raise NotFoundError(
            f"No model is called {name!r}.{suggestion(name, self._served)} Served: {choices}."
        )

    def refresh(self) -> None:
        """Swap in each file that has changed, unless it cannot be read or cannot answer."""
        for name, path in self._paths.items():
            stamp = _stamp(path)
            if stamp == self._stamps[name]:
                continue
            self._stamps[name] = stamp
            try:
                self._served[name] = _open(name, path)
                progress.note(f"Now serving the new {path}.")
            except Exception as error:  # whatever is wrong with the new file, the old one serves
                problem = str(error) or type(error).__name__
                self._served[name] = replace(self._served[name], problem=problem)
                progress.note(f"Still serving the earlier {name}: {problem}")

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Refresh in the background while the block runs."""
        done = threading.Event()

        def watch() -> None:
            while not done.wait(SECONDS_BETWEEN_LOOKS):
                self.refresh()

        threading.Thread(target=watch, name="hinrec-watch", daemon=True).start()
        try:
            yield
        finally:
            done.set()


def _named(paths: list[Path]) -> dict[str, Path]:
    named: dict[str, Path] = {}
    for path in paths:
        if path.stem in named:
            raise RequestError(
                f"{named[path.stem]} and {path} would both be served as {path.stem!r}. Rename one."
            )
        named[path.stem] = path
    return named


def _stamp(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _open(name: str, path: Path) -> Served:
    """Load a model and ask it questions, so that no request waits for caches or compilers."""
    model = hinrec.load_model(path)
    directory = Directory(model.network)
    source = directory.search(model.target.start, "", 1)[0]["id"]
    target = directory.search(model.target.end, "", 1)[0]["id"]
    model.recommend(source)
    model.explain(source, target)
    with suppress(RequestError):
        model.similar(target)
    return Served(name, model, directory, datetime.now(UTC))

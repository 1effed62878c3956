"""The models being served, each reloaded when its file changes."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

import hinrec
from hinrec import progress
from hinrec.errors import NotFoundError, RequestError, suggestion
from hinrec.files import file_version
from hinrec.model.base import Model
from hinrec.web.search import SearchIndex

FILE_POLL_SECONDS = 0.25


@dataclass(frozen=True)
class ServedModel:
    """A loaded model. A request keeps the one it started with, even if the file is replaced."""

    name: str
    model: Model
    base: Model
    """`model` without the latest live events. Reading its network needs no merge."""
    index: SearchIndex
    version: str
    """Identifies the file that was loaded. All worker processes agree on it."""
    loaded: datetime
    problem: str | None = None
    """Why the file that is now on disk is not the one being served."""

    def with_base(self, model: Model) -> Self:
        """Serve `model` in place of both, once it has been warmed up."""
        return replace(self, model=model, base=model, index=_warm_up(model))


class ModelRegistry:
    """Models by name. A model is named after its file, without the extension."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._paths = _by_name(paths)
        self._versions = {name: file_version(path) for name, path in self._paths.items()}
        self._served = {name: self._load(name) for name in self._paths}
        self._lock = threading.Lock()
        self.caught_up: datetime | None = None
        """A live service reflects everything that its graph committed before this time."""
        self.problem: str | None = None
        """Why a live service is behind its graph."""

    def __iter__(self) -> Iterator[ServedModel]:
        return iter(self._served.values())

    def __getitem__(self, name: str | None) -> ServedModel:
        """The model of that name. If only one is served, the name may be None."""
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

    def reload(self) -> None:
        """Serve each file that has changed, unless it fails to load or to recommend."""
        for name, path in self._paths.items():
            version = file_version(path)
            if version == self._versions[name]:
                continue
            self._versions[name] = version
            try:
                self._publish(self._load(name))
                progress.note(f"Now serving the new {path}.")
            except Exception as error:  # whatever is wrong with the new file, the old one serves
                problem = str(error) or type(error).__name__
                if problem != self._served[name].problem:
                    progress.log.warning("Still serving the earlier %s: %s", name, problem)
                with self._lock:
                    self._served[name] = replace(self._served[name], problem=problem)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Reload changed files in the background while the block runs."""
        with repeating(self.reload, FILE_POLL_SECONDS):
            yield

    def _load(self, name: str) -> ServedModel:
        model = hinrec.load_model(self._paths[name], mapped=True).merged()
        version, now = self._versions[name], datetime.now(UTC)
        return ServedModel(name, model, model, _warm_up(model), version, now)

    def _publish(self, served: ServedModel) -> None:
        self._served[served.name] = served

    def _retry(self, name: str) -> None:
        """Load the file again at the next `reload`, although it has not changed."""
        self._versions[name] = ""


@contextmanager
def repeating(function: Callable[[], None], seconds: float) -> Iterator[None]:
    """Call `function` on a background thread while the block runs, pausing between calls."""
    done = threading.Event()

    def repeat() -> None:
        while not done.wait(seconds):
            function()

    threading.Thread(target=repeat, daemon=True, context=copy_context()).start()
    try:
        yield
    finally:
        done.set()


def _by_name(paths: Iterable[Path]) -> dict[str, Path]:
    named: dict[str, Path] = {}
    for path in paths:
        if path.stem in named:
            raise RequestError(
                f"{named[path.stem]} and {path} would both be served as {path.stem!r}. Rename one."
            )
        named[path.stem] = path
    return named


def _warm_up(model: Model) -> SearchIndex:
    """Use the model once, so that no request waits for its caches or for the compiler."""
    index = SearchIndex(model.network)
    source, target = (
        index.search(label, "", 1)[0]["id"] for label in (model.target.start, model.target.end)
    )
    model.recommend(source)
    model.explain(source, target)
    with suppress(RequestError):
        model.similar(target)
    return index

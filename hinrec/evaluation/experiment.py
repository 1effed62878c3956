"""Running a comparison's jobs: each once, here or on a cluster, with results kept on disk."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from time import perf_counter
from typing import Any

from hinrec import compute, progress
from hinrec.errors import ModelFileError
from hinrec.evaluation import fingerprint
from hinrec.evaluation.protocol import Fold, Holdout, Protocol
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.memo import cached_property
from hinrec.model import file


def timed[T](function: Callable[..., T], *arguments: Any, **options: Any) -> tuple[T, float]:
    """The function's result, and the seconds it took."""
    start = perf_counter()
    return function(*arguments, **options), perf_counter() - start


@dataclass(frozen=True)
class Job:
    """`function(holdout, *arguments)` on one fold. It returns frames, arrays and plain values."""

    function: Callable[..., Any]
    fold: Fold
    arguments: tuple = ()
    user_code: bool = False
    """It runs the user's code, so it stays on this thread and its result is never reused."""

    def __call__(self, holdout: Holdout) -> Any:
        return (
            compute.run_block(Job._result, self, holdout)
            if self.user_code
            else self._result(holdout)
        )

    def _result(self, holdout: Holdout) -> Any:
        return self.function(holdout, *self.arguments)


@dataclass(frozen=True, eq=False)
class Experiment:
    network: Network
    target: Metapath
    protocol: Protocol
    folder: Path | None = None
    """Where finished jobs are kept, each under a digest of all that its result depends on."""
    _done: dict[Job, Any] = field(default_factory=dict, init=False)

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint.of_network(self.network)

    def run(self, jobs: Iterable[Job], description: str) -> Mapping[Job, Any]:
        """The result of each job. Equal jobs run once, and the jobs of a fold share its holdout."""
        wanted = [job for job in dict.fromkeys(jobs) if job not in self._done]
        self._done.update(self._finished(wanted))
        left = [job for job in wanted if job not in self._done]
        if found := len(wanted) - len(left):
            progress.note(f"{description}: {found} of {len(wanted)} steps were already done.")
        with progress.task(description, len(left)) as advance:
            for job, result in self._results(left):
                self._done[job] = result
                if path := self._path(job):
                    file.save(result, path)
                advance(1)
        return self._done

    def holdout(self, fold: Fold) -> Holdout:
        return self.protocol.holdout(self.network, self.target, fold)

    def _results(self, jobs: list[Job]) -> Iterator[tuple[Job, Any]]:
        queried = any(edges.query for edges in self.network.edges.values())
        if compute.resources().cluster and not queried:
            blocks = _by_fold(job for job in jobs if not job.user_code)
            done = compute.map_blocks(_run, replace(self), blocks)  # a copy with no results
            for block, results in zip(blocks, done, strict=True):
                yield from zip(block, results, strict=True)
            jobs = [job for job in jobs if job.user_code]
        for block in _by_fold(jobs):
            holdout = self.holdout(block[0].fold)
            yield from ((job, job(holdout)) for job in block)

    def _finished(self, jobs: list[Job]) -> Iterator[tuple[Job, Any]]:
        for job in jobs:
            if path := self._path(job):
                with suppress(ModelFileError):  # missing or damaged: the job runs again
                    yield job, file.load(path)

    def _path(self, job: Job) -> Path | None:
        if self.folder is None or job.user_code:
            return None
        name = job.function.__module__, job.function.__qualname__
        return self.folder / fingerprint.digest([self._origin, name, job.fold, *job.arguments])

    @cached_property
    def _origin(self) -> str:
        protocol = self.protocol
        split = protocol.split, protocol.folds, protocol.spare
        code = fingerprint.of_code(), fingerprint.versions()
        return fingerprint.digest(
            [self.fingerprint, self.target, split, protocol.test, protocol.validation, code]
        )


def _by_fold(jobs: Iterable[Job]) -> list[list[Job]]:
    blocks: dict[Fold, list[Job]] = {}
    for job in jobs:
        blocks.setdefault(job.fold, []).append(job)
    return list(blocks.values())


def _run(experiment: Experiment, jobs: list[Job]) -> list[Any]:
    holdout = experiment.holdout(jobs[0].fold)
    return [job(holdout) for job in jobs]

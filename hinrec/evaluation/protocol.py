"""Which pairs each run of a comparison holds out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from hinrec.errors import RequestError, check_choice
from hinrec.graph.masking import without
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network, Nodes
from hinrec.model import splits
from hinrec.model.splits import Split

MAX_FOLDS = 100
MAX_REPEATS = 100
RANDOM_REPEATS = 5
SPLITS = {
    "random": "a random share of all pairs",
    "per-user": "a random share of each source's pairs",
    "folds": "each fold in turn",
    "last": "each source's latest pair",
    "time": "the latest share of all pairs",
    "file": "the pairs of a test file",
}


@dataclass(frozen=True)
class Fold:
    """One run of a protocol: enough to make its split again."""

    setting: str
    """Folds of one setting, such as `90% training`, are averaged."""
    number: int
    seed: int
    train: float = 1.0
    part: int = 0


@dataclass(frozen=True, eq=False)
class Holdout:
    """What the models of one fold share.

    A held-out position past the end of its label stands for an id that the graph does not have.
    """

    split: Split
    target: Metapath
    seed: int
    spare: np.ndarray | None = None
    """Marks the training entries that belong to the spare partition, if there is one."""
    _stages: dict[tuple, Any] = field(default_factory=dict)

    def validation(self) -> Split:
        """Training pairs to learn weights on: the spare partition, or else a random fifth."""
        if self.spare is None:
            return splits.at_random(self.split.train, self.target, seed=self.seed)
        return splits.hold_out(self.split.train, self.target, self.spare)

    def once[T](self, stage: Callable[..., T], *arguments: object) -> T:
        """`stage(self, *arguments)`, worked out for the first model that asks."""
        if (stage, arguments) not in self._stages:
            self._stages[stage, arguments] = stage(self, *arguments)
        return self._stages[stage, arguments]


@dataclass(frozen=True, eq=False)
class Protocol:
    split: str
    train: Sequence[float] = (0.8,)
    folds: int = 4
    repeats: int | None = None
    seed: int = 0
    test: pd.DataFrame | None = None
    """The user's own held-out pairs: source, target and rating."""
    spare: bool = False
    """Cut one more partition than there are folds, and never test on it."""

    def __post_init__(self) -> None:
        check_choice("split", self.split, SPLITS)
        if (self.split == "file") != (self.test is not None):
            raise RequestError("A test file is a split of its own: give the file, and no split.")
        if not self.train or not all(0 < share < 1 for share in self.train):
            raise RequestError("Give the share to train on as a number between 0 and 1, like 0.8.")
        if not 2 <= self.folds <= MAX_FOLDS:
            raise RequestError(f"Ask for 2 to {MAX_FOLDS} folds, not {self.folds}.")
        if self.repeats is not None and not 1 <= self.repeats <= MAX_REPEATS:
            raise RequestError(f"Ask for 1 to {MAX_REPEATS} repeats, not {self.repeats}.")
        if self.seed < 0:
            raise RequestError(f"The seed must be 0 or more, not {self.seed}.")

    def changed(
        self,
        split: str | None,
        train: Sequence[float],
        folds: int | None,
        test: pd.DataFrame | None,
    ) -> Self:
        """These defaults with the user's choices. Shares, folds or a test set imply their split."""
        implied = "file" if test is not None else "folds" if folds else "random" if train else None
        chosen = replace(
            self,
            split=split or implied or self.split,
            train=train or self.train,
            folds=self.folds if folds is None else folds,
            test=test,
        )
        if folds and chosen.split != "folds":
            raise RequestError(f"The split {chosen.split!r} has no folds. Leave their number out.")
        if train and chosen.split in ("folds", "last", "file"):
            raise RequestError(f"The split {chosen.split!r} takes no share to train on.")
        return chosen

    def plan(self) -> list[Fold]:
        """Every run, setting by setting. Each repeat has a seed of its own."""
        repeats = self.repeats or (RANDOM_REPEATS if self.split in ("random", "per-user") else 1)
        seeds = (np.random.SeedSequence(self.seed).generate_state(repeats) // 2).tolist()
        parts = range(self.folds if self.split == "folds" else 1)
        runs = list(enumerate(((seed, part) for seed in seeds for part in parts), start=1))
        return [
            Fold(setting, number, seed, train, part)
            for setting, train in self._settings().items()
            for number, (seed, part) in runs
        ]

    def holdout(self, network: Network, target: Metapath, fold: Fold) -> Holdout:
        split = self._split(network, target, fold)
        if not len(split.sources) or not len(split.train[target.hops[0]]):
            raise RequestError(
                f"Holding out {SPLITS[self.split]} leaves no {target.name(network.schema)} pairs "
                f"to {'train' if len(split.sources) else 'test'} on. Choose another split."
            )
        if not (self.split == "folds" and self.spare):
            return Holdout(split, target, fold.seed)
        parts = self._parts(network, target, fold)
        return Holdout(split, target, fold.seed, parts[parts != fold.part] == self.folds)

    def describe(self) -> str:
        plan, settings = self.plan(), self._settings()
        runs = len(plan) // len(settings)
        return (
            f"{' and '.join(settings).capitalize()}: holds out {SPLITS[self.split]}, in "
            f"{runs} run{'s' * (runs > 1)}{' each' * (len(settings) > 1)}"
        )

    def _settings(self) -> dict[str, float]:
        whole = {"folds": f"{self.folds} folds", "last": "leave last out", "file": "own test set"}
        if self.split in whole:
            return {whole[self.split]: 1.0}
        return {f"{100 * share:g}% training": share for share in self.train}

    def _split(self, network: Network, target: Metapath, fold: Fold) -> Split:
        if self.test is not None:
            return given(network, target, self.test)
        share = round(1 - fold.train, 12)
        match self.split:
            case "random":
                return splits.at_random(network, target, share, fold.seed)
            case "per-user":
                return splits.per_source(network, target, share, fold.seed)
            case "last":
                return splits.leave_last_out(network, target)
            case "time":
                return splits.by_time(network, target, share)
        return splits.hold_out(network, target, self._parts(network, target, fold) == fold.part)

    def _parts(self, network: Network, target: Metapath, fold: Fold) -> np.ndarray:
        return splits.partitions(network, target, self.folds + self.spare, fold.seed)


def given(network: Network, target: Metapath, test: pd.DataFrame) -> Split:
    """Hold out the user's own pairs. Those that the graph has leave it; a repeat keeps its last."""
    if len(target) > 1:
        raise RequestError("A test file needs a target of one hop, such as User-Business.")
    start, end = network.nodes[target.start], network.nodes[target.end]
    sources, targets = positions(start, test["source"]), positions(end, test["target"])
    known = (sources < len(start)) & (targets < len(end))
    if not known.any():
        raise RequestError(
            f"No test pair joins a {start.label} and a {end.label} of this graph. "
            "Check the order of the columns, and that ids are written as in the graph."
        )
    train = without(network, target.hops[0], sources[known], targets[known])
    pairs = pd.DataFrame(
        {"source": sources, "target": targets, "rating": test["rating"].to_numpy()}
    )
    if target.hops[0].relation.undirected:
        pairs = pd.concat([pairs.assign(source=targets, target=sources), pairs])
    pairs = pairs.groupby(["source", "target"], as_index=False).last()
    return Split(train, *(column.to_numpy() for _, column in pairs.items()))


def positions(nodes: Nodes, ids: pd.Series) -> np.ndarray:
    """Each id's position. Unknown ids are numbered on from the last node."""
    found = nodes.find(ids)
    unknown = found < 0
    found[unknown] = len(nodes) + pd.factorize(ids[unknown], sort=True)[0]
    return found

"""Evaluation protocols: which pairs each run of a comparison holds out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from hinrec import progress
from hinrec.errors import RequestError, check_choice
from hinrec.evaluation.config import Splitting
from hinrec.graph.masking import without
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Edges, Network, Nodes
from hinrec.graph.repeats import overlay
from hinrec.graph.views import with_least_ratings
from hinrec.model import splits
from hinrec.model.splits import Split

RANDOM_REPEATS = 5
"""As in the MFHLT paper."""
VALIDATION_SHARE = 0.2
"""Of the training pairs, as in the WHyLDR paper."""
SPLITS = {
    "random": "a random share of all pairs",
    "per-user": "a random share of each source's pairs",
    "folds": "each fold in turn",
    "last": "each source's latest pair",
    "time": "the latest share of all pairs",
    "cold-users": "all pairs of a random share of the sources",
    "cold-items": "all pairs of a random share of the targets",
    "file": "the pairs of a test file",
}
_RANDOM_SPLITS = ("random", "per-user", "cold-users", "cold-items")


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
    """One fold's split, which all of its models share.

    A held-out position past the end of its label stands for an id that the graph does not have.
    """

    split: Split
    target: Metapath
    seed: int
    kind: str = "random"
    """The protocol's kind of split."""
    validation_mask: np.ndarray | None = None
    """Marks the training entries to validate on, if the protocol fixes them."""
    _cache: dict[tuple, Any] = field(default_factory=dict, init=False)

    def validation(self) -> Split:
        """Training pairs to tune on: the fixed ones, or else a split of the test's kind."""
        train, target = self.split.train, self.target
        if self.validation_mask is not None:
            return splits.hold_out(train, target, self.validation_mask)
        return _split(self.kind, train, target, VALIDATION_SHARE, self.seed)

    def trained_on(self, network: Network) -> Self:
        """This fold with another training network, in which the target's pairs are the same."""
        return replace(self, split=replace(self.split, train=network))

    def shared[T](self, build: Callable[..., T], *arguments: object) -> T:
        """`build(self, *arguments)`, computed once for all the models that ask for it."""
        if (build, arguments) not in self._cache:
            self._cache[build, arguments] = build(self, *arguments)
        return self._cache[build, arguments]


@dataclass(frozen=True, eq=False)
class Protocol:
    split: str
    train: Sequence[float] = (0.8,)
    folds: int = 4
    repeats: int | None = None
    seed: int = 0
    test: pd.DataFrame | None = None
    """The user's own held-out pairs: source, target and perhaps rating."""
    validation: pd.DataFrame | None = None
    """The user's own pairs to tune on."""
    spare: bool = False
    """Cut one more partition than there are folds, and validate on it in every fold."""

    def __post_init__(self) -> None:
        check_choice("split", self.split, SPLITS)
        if (self.split == "file") != (self.test is not None):
            raise RequestError("A test file is a split of its own: give the file, and no split.")
        if self.validation is not None and self.test is None:
            raise RequestError("A validation file needs a test file. Give `test` too.")

    def changed(
        self,
        config: Splitting,
        test: pd.DataFrame | None = None,
        validation: pd.DataFrame | None = None,
    ) -> Self:
        """These defaults with the user's choices. Shares, folds or a test set imply their split."""
        train, folds = config.train, config.folds
        implied = "file" if test is not None else "folds" if folds else "random" if train else None
        chosen = replace(
            self,
            split=config.split or implied or self.split,
            train=train or self.train,
            folds=folds or self.folds,
            repeats=config.repeats,
            seed=config.seed,
            test=test,
            validation=validation,
        )
        if folds and chosen.split != "folds":
            raise RequestError(f"The split {chosen.split!r} has no folds. Leave their number out.")
        if train and chosen.split in ("folds", "last", "file"):
            raise RequestError(f"The split {chosen.split!r} takes no share to train on.")
        return chosen

    def prepared(self, network: Network, target: Metapath, core: int) -> tuple[Network, Self]:
        """The network with the validation pairs, cut to its k-core; and the protocol for it."""
        if self.validation is not None:
            network = _with_pairs(network, target, self.validation)
        if core < 2:
            return network, self
        if len(target) > 1:
            raise RequestError("`core` needs a target of one hop, such as User-Business.")
        network = with_least_ratings(network, {target: core, target.reversed: core})
        if self.test is None:
            return network, self
        return network, replace(self, test=self.test[_located(network, target, self.test)[2]])

    def plan(self) -> list[Fold]:
        """Every run, setting by setting. Each repeat has a seed of its own."""
        repeats = self.repeats or (RANDOM_REPEATS if self.split in _RANDOM_SPLITS else 1)
        seeds = (np.random.SeedSequence(self.seed).generate_state(repeats) // 2).tolist()
        parts = range(self.folds if self.split == "folds" else 1)
        runs = list(enumerate(((seed, part) for seed in seeds for part in parts), start=1))
        return [
            Fold(setting, number, seed, train, part)
            for setting, train in self._settings().items()
            for number, (seed, part) in runs
        ]

    def holdout(self, network: Network, target: Metapath, fold: Fold) -> Holdout:
        mask = None
        if self.test is not None:
            split = given(network, target, self.test)
            if self.validation is not None:
                mask = _entries(split.train, target, self.validation)
        elif self.split == "folds":
            parts = splits.partitions(network, target, self.folds + self.spare, fold.seed)
            split = splits.hold_out(network, target, parts == fold.part)
            mask = parts[parts != fold.part] == self.folds if self.spare else None
        else:
            split = _split(self.split, network, target, round(1 - fold.train, 12), fold.seed)
        if not len(split.sources) or not len(split.train[target.hops[0]]):
            raise RequestError(
                f"Holding out {SPLITS[self.split]} leaves no {target.name(network.schema)} pairs "
                f"to {'train' if len(split.sources) else 'test'} on. Choose another split."
            )
        return Holdout(split, target, fold.seed, self.split, mask)

    def settings(self) -> dict[str, Any]:
        """The fields of `Splitting` that give this protocol again, with no default left open."""
        plan = self.plan()
        return {
            "split": None if self.split == "file" else self.split,
            "folds": self.folds if self.split == "folds" else None,
            "train": None if plan[0].train == 1 else self.train,
            "repeats": len({fold.seed for fold in plan}),
        }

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


def given(network: Network, target: Metapath, test: pd.DataFrame) -> Split:
    """Hold out the user's own pairs, and remove from training those that the graph has."""
    sources, targets, known = _located(network, target, test)
    train = without(network, target.hops[0], sources[known], targets[known])
    ratings = test["rating"].to_numpy(float) if "rating" in test else np.nan
    pairs = pd.DataFrame({"source": sources, "target": targets, "rating": ratings})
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


def _split(kind: str, network: Network, target: Metapath, share: float, seed: int) -> Split:
    match kind:
        case "per-user":
            return splits.per_source(network, target, share, seed)
        case "last":
            return splits.leave_last_out(network, target)
        case "time":
            return splits.by_time(network, target, share)
        case "cold-users" | "cold-items":
            edges = network[target.hops[0]]
            ends = edges.sources if kind == "cold-users" else edges.targets
            nodes = np.random.default_rng(seed).permutation(np.unique(ends))
            return splits.hold_out(
                network, target, np.isin(ends, nodes[: round(share * len(nodes))])
            )
    return splits.at_random(network, target, share, seed)


def _located(
    network: Network, target: Metapath, pairs: pd.DataFrame
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The positions of the pairs' two ends, and a mask of the pairs that the graph has both of."""
    if len(target) > 1:
        raise RequestError("A test file needs a target of one hop, such as User-Business.")
    start, end = network.nodes[target.start], network.nodes[target.end]
    sources, targets = positions(start, pairs["source"]), positions(end, pairs["target"])
    known = (sources < len(start)) & (targets < len(end))
    if not known.any():
        raise RequestError(
            f"No test or validation pair has a known {start.label} and a known {end.label}. "
            "Check the order of the columns, and that ids are written as in the graph."
        )
    return sources, targets, known


def _as_edges(network: Network, target: Metapath, pairs: pd.DataFrame) -> Edges:
    """The pairs between nodes of the graph, as edges of the target's hop."""
    sources, targets, known = _located(network, target, pairs)
    rows = pairs.assign(source=sources, target=targets)[known]
    if target.hops[0].relation.undirected:
        rows = pd.concat([rows, rows.assign(source=rows["target"], target=rows["source"])])
    rows = rows.groupby(["source", "target"], as_index=False).last()
    stored = network[target.hops[0]]
    values = {name: rows[name].to_numpy(float) for name in stored.values if name in rows}
    ends = rows["source"].to_numpy(), rows["target"].to_numpy()
    return Edges.of(*ends, stored.matrix.shape, **values)


def _with_pairs(network: Network, target: Metapath, pairs: pd.DataFrame) -> Network:
    if unknown := np.count_nonzero(~_located(network, target, pairs)[2]):
        progress.note(f"Not using {unknown:,} validation pairs with an id that the graph lacks.")
    hop, added = target.hops[0], _as_edges(network, target, pairs)
    edges = overlay(network.edges[hop.relation], added.reversed if hop.backward else added)
    return replace(network, edges={**network.edges, hop.relation: edges})


def _entries(network: Network, target: Metapath, pairs: pd.DataFrame) -> np.ndarray:
    """Mark the target's stored entries that are among these pairs."""
    edges, marked = network[target.hops[0]], _as_edges(network, target, pairs).matrix
    return marked[edges.sources.copy(), edges.targets.copy()] > 0

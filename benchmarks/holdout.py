"""Splits that any tool can reproduce from the ids or the times alone, and scores on them."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zlib import crc32

import numpy as np
from scipy.sparse import csr_array

from benchmarks.generated import write_network
from hinrec import hybrid
from hinrec.api.graph import connect
from hinrec.graph.masking import without
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.model import metrics, splits
from hinrec.model.base import Model
from hinrec.model.objective import rating_bounds
from hinrec.model.splits import Split

type Splitter = Callable[[Network, Metapath], Split]
SPLITTERS: dict[str, Splitter] = {
    "random": splits.at_random,
    "time": splits.by_time,
    "last": splits.leave_last_out,
}


def crawl_or_size(text: str) -> Path | int:
    """An argument that is a crawl folder, or the number of edges of a network to generate."""
    return int(text) if text.isdecimal() else Path(text)


def read(crawl: Path | int, target: str) -> tuple[Network, Metapath]:
    with TemporaryDirectory() as folder:
        if isinstance(crawl, int):
            crawl = write_network(Path(folder, "generated"), crawl)
        with connect(crawl) as graph:
            network, (path,) = graph.resolve([target])
    return network, path


def ordered_split(crawl: Path, target: str, split: str) -> tuple[Split, Metapath]:
    """Hold out the latest fifth of the pairs (`time`), or each source's latest (`last`)."""
    network, path = read(crawl, target)
    return SPLITTERS[split](network, path), path


def hashed_split(
    crawl: Path, target: str, salt: str = "", keep: float = 1
) -> tuple[Split, Metapath]:
    """Hold out the pairs whose `crc32(salt + source + tab + target)` divides by 5.

    `keep` thins the rest, to make a sparse site of a dense one.
    """
    network, path = read(crawl, target)
    edges = network[path.hops[0]]
    sources = network.nodes[path.start].ids[edges.sources].tolist()
    targets = network.nodes[path.end].ids[edges.targets].tolist()
    pairs = zip(sources, targets, strict=True)
    hashes = np.array([crc32(f"{salt}{source}\t{target}".encode()) for source, target in pairs])
    held = hashes % 5 == 0
    gone = held | (hashes // 5 % 1000 >= keep * 1000)
    train = without(network, path.hops[0], edges.sources[gone], edges.targets[gone])
    ratings = None if edges.rating is None else edges.rating[held]
    return Split(train, edges.sources[held], edges.targets[held], ratings), path


def fit_told(network: Network, target: Metapath, split: str = "random", **settings: Any) -> Model:
    """A hybrid that is told what the peers are tuned for: this split, with every pair a hit."""
    return hybrid.fit(network, target, split=split, objective="any", **settings)


def liked(split: Split, target: Metapath) -> np.ndarray:
    """Mark the held-out pairs that are rated in the top third of the scale, or not rated."""
    if split.ratings is None:
        return np.ones(len(split.sources), dtype=bool)
    return ~(split.ratings < rating_bounds(split.train[target.hops[0]].rating)[1])


def ndcg(
    model: Model, split: Split, pairs: np.ndarray | None = None, allowed: np.ndarray | None = None
) -> float:
    """Mean NDCG@10 on the held-out pairs, or on those that the mask `pairs` marks."""
    found, truth = _hits(model, split, pairs, 10, allowed)
    return float(metrics.ndcg(found, truth, 10).mean()) if len(found) else np.nan


def recall(model: Model, split: Split, pairs: np.ndarray, n: int) -> float:
    """Mean Recall@n on the held-out pairs that the mask `pairs` marks."""
    return float(metrics.recall(*_hits(model, split, pairs, n), n).mean())


def _hits(
    model: Model, split: Split, pairs: np.ndarray | None, n: int, allowed: np.ndarray | None = None
) -> tuple[np.ndarray, csr_array]:
    chosen = slice(None) if pairs is None else pairs
    width = len(model.targets)
    sources, truth = metrics.relevant(split.sources[chosen], split.targets[chosen], width)
    return metrics.hits(model.rank(sources, n, allowed)[0], truth), truth

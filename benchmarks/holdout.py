"""Splits that any tool can reproduce from the ids or the times alone, and scores on them."""

from collections.abc import Callable
from pathlib import Path
from zlib import crc32

import numpy as np

from hinrec.api.graph import connect
from hinrec.graph.masking import without
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.model import metrics, splits
from hinrec.model.base import Model
from hinrec.model.splits import Split

type Splitter = Callable[[Network, Metapath], Split]
SPLITTERS: dict[str, Splitter] = {
    "random": splits.at_random,
    "time": splits.by_time,
    "last": splits.leave_last_out,
}


def ordered_split(crawl: Path, target: str, split: str) -> tuple[Split, Metapath]:
    """Hold out the latest fifth of the pairs (`time`), or each source's latest (`last`)."""
    with connect(crawl) as graph:
        network, (path,) = graph.resolve([target])
    return SPLITTERS[split](network, path), path


def hashed_split(
    crawl: Path, target: str, salt: str = "", keep: float = 1
) -> tuple[Split, Metapath]:
    """Hold out the pairs whose `crc32(salt + source + tab + target)` divides by 5.

    `keep` thins the rest, to make a sparse site of a dense one.
    """
    with connect(crawl) as graph:
        network, (path,) = graph.resolve([target])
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


def ndcg(
    model: Model, split: Split, pairs: np.ndarray | None = None, allowed: np.ndarray | None = None
) -> float:
    """Mean NDCG@10 on the held-out pairs, or on those that the mask `pairs` marks."""
    chosen = slice(None) if pairs is None else pairs
    width = len(model.targets)
    sources, truth = metrics.relevant(split.sources[chosen], split.targets[chosen], width)
    found = metrics.hits(model.rank(sources, 10, allowed)[0], truth)
    return float(metrics.ndcg(found, truth, 10).mean()) if len(sources) else np.nan

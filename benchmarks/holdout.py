"""A split that any tool can reproduce from the ids alone, and scores on it."""

from pathlib import Path
from zlib import crc32

import numpy as np

from hinrec.api.graph import connect
from hinrec.graph.masking import without
from hinrec.graph.metapath import Metapath
from hinrec.model import metrics
from hinrec.model.base import Model
from hinrec.model.splits import Split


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

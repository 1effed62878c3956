"""The cost of content neighbours in a large catalogue, and how near they are beside the exact ones.

python -m benchmarks.content [ITEMS]
"""

import sys
import time

import numpy as np
import pandas as pd

from hinrec.graph.network import Nodes
from hinrec.model.content import content_of

NEIGHBOURS, TOPICS, WORDS_PER_TEXT, DIMENSIONS = 100, 500, 60, 384


def catalogue(items: int) -> Nodes:
    """A third of each text's words follow its topic, and so does its vector."""
    random = np.random.default_rng(0)
    topics, shape = random.integers(TOPICS, size=items), (items, WORDS_PER_TEXT)
    words = (
        random.zipf(1.2, shape) + 97 * topics[:, None] * (random.random(shape) < 1 / 3)
    ) % 50_000
    texts = pd.DataFrame({"text": [" ".join(f"w{word}" for word in row) for row in words.tolist()]})
    vectors = random.standard_normal((TOPICS, DIMENSIONS), np.float32)[topics]
    vectors += 2 * random.standard_normal(vectors.shape, np.float32)
    ids = pd.Index(np.arange(items).astype(str))
    return Nodes("Item", ids, texts, vectors={"vector": vectors}, texts=("text",))


if __name__ == "__main__":
    warm = content_of(catalogue(2000))
    content = content_of(catalogue(int(sys.argv[1]) if sys.argv[1:] else 100_000))
    for part in content.parts:
        warm.nearest(part, NEIGHBOURS)
        start, cpu = time.perf_counter(), time.process_time()
        found = content.nearest(part, NEIGHBOURS)
        seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
        some = np.arange(0, content.size, content.size // 100)
        share = found[some].sum() / content.nearest(part, NEIGHBOURS, some).sum()
        print(f"{part}: {seconds:.1f} s, {cpu:.1f} s of CPU, {share:.0%} of the exact cosines' sum")

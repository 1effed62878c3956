"""Ranking metapaths by how well each alone predicts held-out pairs of a target."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from hinrec import compute, progress
from hinrec.evaluation import measures, significance
from hinrec.evaluation.protocol import Protocol
from hinrec.graph.metapath import Metapath, metapaths
from hinrec.graph.network import Network
from hinrec.graph.projection import project
from hinrec.graph.similarity import transitions
from hinrec.linalg.ranking import top
from hinrec.model.queries import Queries
from hinrec.model.training import Training

CUTOFF = 10
SAMPLED_SOURCES = 2000
"""Enough to order metapaths that differ by a tenth, in seconds."""


def between_ends(network: Network, target: Metapath, max_hops: int) -> list[Metapath]:
    """The other metapaths from the target's start to its end."""
    paths = metapaths(network.schema, target.start, max_hops)
    return [path for path in paths if path.end == target.end and path != target]


def by_accuracy(network: Network, target: Metapath, max_hops: int) -> pd.DataFrame:
    """NDCG@10 of each metapath between the target's ends, and of popularity, best first.

    A metapath scores a pair by the probability of a random walk along it (Lao and Cohen, 2010).
    """
    protocol = Protocol("random")
    split = protocol.holdout(network, target, protocol.plan()[0]).split
    sources = np.unique(split.sources)
    sources = np.sort(np.random.default_rng(0).permutation(sources)[:SAMPLED_SOURCES])
    held = pd.DataFrame({"source": split.sources, "target": split.targets})
    held = held[held["source"].isin(sources)]
    training = Training(split.train, target)
    paths = between_ends(network, target, max_hops)
    everyone = csr_array(np.ones((training.shape[0], 1))), csr_array(training.popularity[None])
    rows = []
    for path in progress.track([*paths, None], "Testing metapaths"):
        steps = transitions(project(split.train, path).factors) if path else everyone
        cuts = compute.row_blocks(len(sources), 8 * max(step.shape[1] for step in steps), most=256)
        blocks = compute.map_blocks(_lists, (steps, training), [sources[cut] for cut in cuts])
        ranked = held.assign(rank=measures.ranks(held, sources, np.concatenate(list(blocks))))
        ndcg = measures.list_accuracy(ranked, [("ndcg", CUTOFF)]).to_numpy().ravel()
        mean, margin = ndcg.mean(), significance.margin(ndcg)
        name = path.name(network.schema) if path else "(popularity)"
        rows.append((name, len(path or ()), mean, max(mean - margin, 0), mean + margin))
    table = pd.DataFrame(rows, columns=["path", "hops", "ndcg", "ndcg_low", "ndcg_high"])
    return table.sort_values("ndcg", ascending=False, kind="stable", ignore_index=True)


def _lists(shared: tuple[Sequence[csr_array], Training], sources: np.ndarray) -> np.ndarray:
    (first, *rest), training = shared
    scores = reduce(lambda reached, step: reached @ step, rest, first[sources].toarray())
    return top(np.where(scores > 0, scores, -np.inf), CUTOFF, Queries(training, sources).seen)[0]

"""LightGCN, from PyTorch Geometric. It needs the extra `hinrec[torch]`."""

import warnings
from dataclasses import replace
from typing import Self

import numpy as np
lazy import torch
lazy from torch_geometric.nn import LightGCN

from hinrec.baselines.base import EmbeddingBaseline, Range
from hinrec.linalg.matrices import inverse, scaled
from hinrec.model.queries import Queries
from hinrec.model.training import Training


class LightGcnBaseline(EmbeddingBaseline):
    """Embeddings smoothed over the interaction graph, trained by BPR (He and others, 2020).

    A source that the fit did not see gets one step of the same smoothing from its history.
    """

    layers: int = 3
    learning_rate: float = 0.01
    penalty: float = 1e-4
    steps: int = 600
    """Each step smooths the whole graph, so it takes few steps with large batches."""
    factors: int = 64
    batch_size: int = 16_384

    title = "LightGCN"
    space = frozendict(
        layers=Range(1, 4, False),
        learning_rate=Range(0.003, 0.03),
        penalty=Range(1e-6, 1e-2),
        steps=Range(200, 2000),
    )

    def fit(self, training: Training) -> Self:
        (height, width), pairs = training.shape, training.history.tocoo()
        edges = torch.tensor(np.array([pairs.row, pairs.col + height], dtype=np.int64))
        both_ways = torch.cat([edges, edges.flip(0)], dim=1)
        degrees = torch.bincount(both_ways[0]).float()
        weights, size = degrees[both_ways].prod(dim=0).rsqrt(), (height + width,) * 2
        with torch.random.fork_rng(devices=[]), warnings.catch_warnings(action="ignore"):
            torch.manual_seed(training.seed)
            graph = torch.sparse_coo_tensor(both_ways, weights, size).to_sparse_csr()
            model = LightGCN(height + width, self.factors, self.layers, normalize=False)
            optimiser = torch.optim.Adam(model.parameters(), self.learning_rate)
            for _ in range(self.steps):
                users, liked = edges[
                    :, torch.randint(pairs.nnz, (min(self.batch_size, pairs.nnz),))
                ]
                others = height + torch.randint(width, users.shape)
                scores = model(graph, torch.stack([users.repeat(2), torch.cat([liked, others])]))
                nodes = torch.cat([users, liked, others])
                loss = model.recommendation_loss(*scores.chunk(2), nodes, self.penalty)
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
            vectors = model.get_embedding(graph).detach().numpy()
        sources = vectors[:height] * (training.activity > 0)[:, None]
        return replace(self, sources=sources, targets=vectors[height:].copy())

    def personal_scores(self, queries: Queries) -> np.ndarray:
        vectors, own = self.sources[queries.sources], queries.history[queries.changed]
        degrees = np.diff(own.indptr), queries.training.popularity
        vectors[queries.changed] = (
            scaled(own, *(inverse(np.sqrt(d)) for d in degrees)) @ self.targets
        )
        return vectors @ self.targets.T

"""LightGCN on PyTorch. It needs the extra `hinrec[torch]`.

PyTorch Geometric's own cannot be used: its message passing does not run on Python 3.15.
"""

import warnings
from dataclasses import replace
from typing import Self

import numpy as np
lazy import torch

from hinrec.baselines.base import EmbeddingBaseline, Range
from hinrec.linalg.matrices import inverse, scaled
from hinrec.model.queries import Queries
from hinrec.model.training import Training

INITIAL_SPREAD = 0.1
"""The standard deviation of the random embeddings that training starts from."""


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
        weights = torch.bincount(both_ways[0]).float()[both_ways].prod(dim=0).rsqrt()
        with warnings.catch_warnings(action="ignore"):  # that sparse tensors are in beta
            size = height + width, height + width
            graph = torch.sparse_coo_tensor(both_ways, weights, size).to_sparse_csr()
        random = torch.Generator().manual_seed(training.seed)
        own = INITIAL_SPREAD * torch.randn(height + width, self.factors, generator=random)
        optimiser = torch.optim.Adam([own.requires_grad_()], self.learning_rate)
        batch = (min(self.batch_size, pairs.nnz),)
        for _ in range(self.steps):
            users, liked = edges[:, torch.randint(pairs.nnz, batch, generator=random)]
            triples = torch.stack(
                [users, liked, height + torch.randint(width, batch, generator=random)]
            )
            user, positive, negative = self._smoothed(graph, own)[triples]
            loss = torch.nn.functional.softplus((user * (negative - positive)).sum(dim=1)).sum()
            optimiser.zero_grad()
            ((loss + self.penalty / 2 * own[triples].square().sum()) / len(users)).backward()
            optimiser.step()
        vectors = self._smoothed(graph, own.detach()).numpy()
        sources = vectors[:height] * (training.activity > 0)[:, None]
        return replace(self, sources=sources, targets=vectors[height:].copy())

    def _smoothed(self, graph: torch.Tensor, own: torch.Tensor) -> torch.Tensor:
        """The mean of the embeddings after 0 to `layers` steps over the normalised graph."""
        layers = [own]
        for _ in range(self.layers):
            layers.append(graph @ layers[-1])
        return torch.stack(layers).mean(dim=0)

    def personal_scores(self, queries: Queries) -> np.ndarray:
        vectors, own = self.sources[queries.sources], queries.history[queries.changed]
        degrees = np.diff(own.indptr), queries.training.popularity
        vectors[queries.changed] = (
            scaled(own, *(inverse(np.sqrt(d)) for d in degrees)) @ self.targets
        )
        return vectors @ self.targets.T

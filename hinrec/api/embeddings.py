"""A model's latent factors: as a frame, or in Neo4j for its vector index."""

from typing import Any

import numpy as np
import pandas as pd

from hinrec import compute
from hinrec.api.graph import connect
from hinrec.arguments import require
from hinrec.baselines.base import EmbeddingBaseline
from hinrec.baselines.factorisation import IalsBaseline
from hinrec.errors import RequestError
from hinrec.graph.network import Nodes
from hinrec.hybrid.blend import Blend
from hinrec.mfhlt import MfhltScorer
from hinrec.model.base import Model
from hinrec.model.scorer import Scorer
from hinrec.model.training import Training
from hinrec.scorers.linear.factorisation import Ials
lazy from hinrec.graph.store.writing import embeddings as store


def embeddings(model: Model, label: str | None = None) -> pd.DataFrame:
    """Columns id, name and embedding, for the targets or, given their `label`, the sources.

    They are MFHLT's latent vectors, or the factors of a hybrid's iALS component. A hybrid that has
    none gets one fitted on its target.
    """
    nodes, vectors = _embeddings(model, label)
    names = pd.array(nodes.names, dtype="str")
    return pd.DataFrame(
        {"id": nodes.ids.astype(nodes.id_dtype), "name": names, "embedding": list(vectors)}
    )


def write_embeddings(model: Model, graph: Any = None, label: str | None = None) -> str:
    """Store `embeddings` in Neo4j in place of the label's earlier ones, and name their index."""
    nodes, vectors = _embeddings(model, label)
    with connect(graph) as opened:
        return store.write(opened.connection, nodes, vectors)


def _embeddings(model: Model, label: str | None) -> tuple[Nodes, np.ndarray]:
    require("model", model, Model, "a fitted model")
    require("label", label, str | None)
    model, target = model.merged(), model.target
    label = model.network.schema.label(label or target.end)
    if label not in (target.start, target.end):
        raise RequestError(f"This model has embeddings of {target.start} and {target.end} only.")
    vectors = _factors(model.scorer, model.training)[label == target.end]
    return model.network.nodes[label], vectors.astype(np.float32)


def _factors(scorer: Scorer, training: Training) -> tuple[np.ndarray, np.ndarray]:
    """Those of the sources, and those of the targets."""
    match scorer:
        case Ials():
            return scorer.rows[0], scorer.columns[0]
        case IalsBaseline():
            return _factors(scorer.fitted, training)
        case EmbeddingBaseline():
            return scorer.sources, scorer.targets
        case MfhltScorer():
            first = scorer.fitted.side_of(training.target)
            return scorer.fitted.sides[first].vectors, scorer.fitted.sides[1 - first].vectors
        case Blend():
            with compute.one_blas_thread:
                own = next((each for each in scorer.components if isinstance(each, Ials)), None)
                return _factors(own or Ials().fit(training), training)
    raise RequestError(f"A {scorer.name} model has no embeddings.")

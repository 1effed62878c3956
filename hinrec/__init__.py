"""Explained recommendations from heterogeneous networks in Neo4j."""

lazy from hinrec.api.comparisons import compare_hybrid, compare_mfhlt
lazy from hinrec.api.embeddings import embeddings, write_embeddings
lazy from hinrec.api.evaluation import evaluate
lazy from hinrec.api.exports import split, to_heterodata, to_networkx, write_dataset
lazy from hinrec.api.graph import Graph, connect
lazy from hinrec.api.links import link, links, unlink
lazy from hinrec.api.models import fit, fit_hybrid, fit_mfhlt, load_model
lazy from hinrec.compute import using
lazy from hinrec.crawl.sample import write_sample
lazy from hinrec.errors import HinrecError
lazy from hinrec.hybrid.config import HybridConfig
lazy from hinrec.model.base import Model
lazy from hinrec.model.config import Config
lazy from hinrec.model.queries import Queries
lazy from hinrec.model.recommender import Recommender
lazy from hinrec.model.rules import Rules
lazy from hinrec.model.scorer import Scorer, learned
lazy from hinrec.model.training import Training

__version__ = "0.4.0"

__all__ = [
    "Config",
    "Graph",
    "HinrecError",
    "HybridConfig",
    "Model",
    "Queries",
    "Recommender",
    "Rules",
    "Scorer",
    "Training",
    "compare_hybrid",
    "compare_mfhlt",
    "connect",
    "embeddings",
    "evaluate",
    "fit",
    "fit_hybrid",
    "fit_mfhlt",
    "learned",
    "link",
    "links",
    "load_model",
    "split",
    "to_heterodata",
    "to_networkx",
    "unlink",
    "using",
    "write_dataset",
    "write_embeddings",
    "write_sample",
]

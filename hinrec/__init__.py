"""Explained recommendations from heterogeneous networks in Neo4j."""

lazy from hinrec.api.comparisons import compare_hybrid, compare_mfhlt
lazy from hinrec.api.evaluation import evaluate
lazy from hinrec.api.exports import split, to_heterodata, to_networkx, write_dataset
lazy from hinrec.api.graph import Graph, connect
lazy from hinrec.api.links import link, links, unlink
lazy from hinrec.api.models import fit_hybrid, fit_mfhlt, load_model
lazy from hinrec.compute import using
lazy from hinrec.crawl.sample import write_sample
lazy from hinrec.errors import HinrecError
lazy from hinrec.evaluation.own import Recommender
lazy from hinrec.model.base import Model

__version__ = "0.4.0"

__all__ = [
    "Graph",
    "HinrecError",
    "Model",
    "Recommender",
    "compare_hybrid",
    "compare_mfhlt",
    "connect",
    "evaluate",
    "fit_hybrid",
    "fit_mfhlt",
    "link",
    "links",
    "load_model",
    "split",
    "to_heterodata",
    "to_networkx",
    "unlink",
    "using",
    "write_dataset",
    "write_sample",
]

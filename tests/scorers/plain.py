"""Helpers for comparing scorers with their equations on dense matrices."""

import pytest

from hinrec.graph.metapath import parse
from hinrec.model.queries import Queries
from hinrec.model.training import Training
from hinrec.scorers.component import Search
from tests.networks import network_of


def training_of(edges, target="UB"):
    network = network_of(edges)
    return Training(network, parse(target, network.schema))


def variants(kind, training, splits=("time", "last")):
    return list(kind.variants(Search(training, splits=splits)))


def scores(training, scorer):
    return scorer.fit(training).score(Queries.everyone(training))


def close(expected):
    return pytest.approx(expected, rel=1e-3, abs=1e-4)

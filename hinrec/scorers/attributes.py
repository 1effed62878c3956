"""Targets as TF-IDF profiles of their attributes, which say something about new targets too."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, eye_array, hstack

from hinrec.graph.metapath import Metapath
from hinrec.linalg.matrices import scaled
from hinrec.linalg.neighbours import unit_rows
from hinrec.model.training import Training


def steps(training: Training) -> list[Metapath]:
    """The steps from a target that describe it, as opposed to those back to the sources."""
    return [step for step in training.target_sides if step.end != training.target.start]


def profiles(training: Training, steps: Sequence[Metapath]) -> csr_array:
    """Targets × attributes, in rows of length 1 in which each step counts equally."""
    blocks = [training.shared(_profiles, step) for step in steps]
    if len(blocks) == 1:
        return blocks[0]
    nothing = csr_array((training.shape[1], 0), dtype=np.float32)
    return unit_rows([hstack([nothing, *blocks], format="csr")])[0]


def neighbour_sums(profiles: csr_array, values: np.ndarray) -> np.ndarray:
    """For each target, the other targets' rows of `values`, weighted by their profiles' cosines."""
    return profiles @ (profiles.T @ values) - profiles.power(2).sum(axis=1)[:, None] * values


def _profiles(training: Training, step: Metapath) -> csr_array:
    """Along a step between targets, each is its own attribute, so that two linked ones share it."""
    links = training.links(step)
    if step.start == step.end:
        links = csr_array(links + eye_array(links.shape[0], dtype=np.float32))
    rarity = np.log((links.shape[0] + 1) / (links.sum(axis=0) + 0.5))
    return unit_rows([scaled(links, columns=rarity)])[0]

"""Fingerprints of the data and of the code behind a result, and the versions in use."""

import hashlib
import platform
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd

from hinrec.graph.network import Network

_PACKAGES = ("hinrec", "numpy", "scipy", "pandas", "numba", "optuna", "pyswarms")


def digest(parts: Iterable[object]) -> str:
    """Sixteen hex digits that change when any part does. Other than arrays, parts go by `repr`."""
    whole = hashlib.sha256()
    for part in parts:
        if isinstance(part, pd.DataFrame):
            whole.update(repr(list(part.columns)).encode())
            part = pd.util.hash_pandas_object(part, index=False).to_numpy()
        content = part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode()
        whole.update(hashlib.sha256(content).digest())
    return whole.hexdigest()[:16]


def of_network(network: Network) -> str:
    """The same for the same graph, whether it was read from files or from Neo4j."""
    return digest(_contents(network))


@cache
def of_code() -> str:
    """Changes with any edit to hinrec, which its version number need not."""
    return digest(path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))


def versions() -> dict[str, str]:
    return {**{name: version(name) for name in _PACKAGES}, "Python": platform.python_version()}


def _contents(network: Network) -> Iterator[object]:
    for label, nodes in sorted(network.nodes.items()):
        yield from (label, nodes.ids.to_frame(name="id"), nodes.properties.sort_index(axis=1))
        yield from (
            nodes.texts,
            *(part for each in sorted(nodes.vectors) for part in (each, nodes.vectors[each])),
        )
    for relation, edges in sorted(network.edges.items()):
        yield from (relation, edges.query, pd.DataFrame(edges.values))
        yield np.array([edges.sources, edges.targets], dtype=np.int64)
        if edges.repeats:
            yield from (edges.repeats.entries, edges.repeats.times)
        if edges.provenance:
            shares = edges.provenance.shares.sorted_indices().tocoo()
            yield from (
                edges.provenance.label,
                np.array([*shares.coords, shares.data], dtype=float),
            )

"""Fitting a model on a graph, and opening a saved one."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from hinrec import hybrid, mfhlt
from hinrec.cypher.queries import is_query
from hinrec.errors import ModelFileError
from hinrec.model import file
from hinrec.model.base import Model
from hinrec.model.filters import listed


def fit_hybrid(
    graph: Any,
    target: str,
    *,
    weights: str = "learned",
    paths: str | Iterable[str] = (),
    kinds: str | Iterable[str] = (),
    threshold: float = 0.0,
    budget: float = 1.0,
    seed: int = 0,
) -> hybrid.Hybrid:
    """Fit a WHyLDR hybrid that ranks the end of `target`, such as User-Business, for its start.

    `graph` is anything that `connect` takes. `weights` is `learned`, or the paper's `pso` or
    `gain`. `paths` (metapaths or your own Cypher) and `kinds` replace the components that the
    schema suggests, and `threshold` drops those of low information gain. `budget` multiplies the
    work that `learned` may spend on trying metapaths.
    """
    from hinrec.api.graph import connect

    with connect(graph) as opened:
        network, (path, *named) = opened.resolve([target, *listed(paths)])
        return hybrid.fit(
            network,
            path,
            weights=weights,
            paths=named or None,
            kinds=listed(kinds) or None,
            threshold=threshold,
            budget=budget,
            seed=seed,
        )


def fit_mfhlt(
    graph: Any,
    target: str,
    *,
    preset: str = "default",
    features: str | Iterable[str] | None = None,
    sites: str | Iterable[str] | None = None,
    gamma: float | Mapping[str, float] = 1.0,
    factors: int | None = None,
    topics: int | None = None,
    seed: int = 0,
) -> mfhlt.Mfhlt:
    """Fit MFHLT to the ratings of `target`, such as User-Restaurant, and those of other sites.

    `graph` is anything that `connect` takes. `features` (metapaths, your own Cypher, or
    `Label.property`) and the other `sites` are found from the schema unless named; name `[]` for
    none. `preset="paper"` is the paper's exact model.
    """
    from hinrec.api.graph import connect

    with connect(graph) as opened:
        named = [] if features is None else listed(features)
        queries = [text for text in named if is_query(text)]
        network, (path, *made) = opened.resolve([target, *queries])
        resolved = dict(zip(queries, made, strict=True))
        return mfhlt.fit(
            network,
            path,
            preset=preset,
            features=None if features is None else [resolved.get(text, text) for text in named],
            sites=None if sites is None else listed(sites),
            gamma=gamma,
            factors=factors,
            topics=topics,
            seed=seed,
        )


def load_model(path: str | PathLike[str]) -> Model:
    """Open a file that `Model.save` or `hinrec fit` wrote. It needs no Neo4j."""
    model = file.load(Path(path))
    if not isinstance(model, Model):
        raise ModelFileError(f"{path} holds no model. Make one with `hinrec fit`.")
    return model

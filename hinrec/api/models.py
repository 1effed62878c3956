"""Fitting a model on a graph, and opening a saved one."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from hinrec import hybrid, mfhlt
from hinrec.cypher.queries import is_query
from hinrec.errors import ModelFileError
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.model import file
from hinrec.model.base import Model
from hinrec.model.filters import listed
lazy from hinrec.api.graph import Graph


def fit_hybrid(
    graph: Any,
    target: str,
    *,
    weights: str = "learned",
    paths: str | Iterable[str] = (),
    kinds: str | Iterable[str] = (),
    threshold: float = 0.0,
    budget: float = 1.0,
    split: str = "random",
    seed: int = 0,
) -> hybrid.Hybrid:
    """Fit a WHyLDR hybrid that ranks the end of `target`, such as User-Business, for its start.

    `graph` is anything that `connect` takes. `weights` is `learned`, or the paper's `pso` or
    `gain`. `paths` (metapaths or your own Cypher) and `kinds` replace the components that the
    schema suggests, and `threshold` drops those of low information gain. `budget` multiplies the
    work that `learned` may spend on trying metapaths. Where edges have times, `split="time"` learns
    to foresee the future, and `split="last"` each source's next edge.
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
            split=split,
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
        network, path, named = with_features(opened, target, features)
        return mfhlt.fit(
            network,
            path,
            preset=preset,
            features=named,
            sites=None if sites is None else listed(sites),
            gamma=gamma,
            factors=factors,
            topics=topics,
            seed=seed,
        )


def with_features(
    graph: Graph, target: str | Metapath, features: Iterable[str | Metapath] | None
) -> tuple[Network, Metapath, tuple[Metapath | str, ...] | None]:
    """Run the features that are queries. The others may be properties, which MFHLT reads itself."""
    named = [] if features is None else listed(features)
    queries = [text for text in named if is_query(text)]
    network, (path, *made) = graph.resolve([target, *queries])
    run: dict[str, Metapath | str] = dict(zip(queries, made, strict=True))
    return network, path, None if features is None else tuple(run.get(t, t) for t in named)


def load_model(path: str | PathLike[str]) -> Model:
    """Open a file that `Model.save` or `hinrec fit` wrote. It needs no Neo4j."""
    model = file.load(Path(path))
    if not isinstance(model, Model):
        raise ModelFileError(f"{path} holds no model. Make one with `hinrec fit`.")
    return model

"""Fitting a model on a graph, and opening a saved one."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from hinrec import compute, hybrid, mfhlt
from hinrec.arguments import names, refuse, require
from hinrec.cypher.queries import is_query
from hinrec.errors import ModelFileError
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.model import file
from hinrec.model.base import Model
from hinrec.model.code import classes_in
from hinrec.model.config import Settings
from hinrec.model.filters import listed
from hinrec.model.objective import training_for
from hinrec.model.privacy import named_properties, without_personal_content
from hinrec.model.scorer import Scorer
from hinrec.model.sentences import SentenceModel, with_embeddings
from hinrec.model.validation import HeldOut
lazy from hinrec.api import frames
lazy from hinrec.api.graph import Graph, connect
lazy from hinrec.api.mapped import open_mapped

MIN_MAPPED_BYTES = 64_000_000
"""A smaller model file opens in less time than the libraries take to start."""

type Code = str | PathLike[str]


def fit_hybrid(
    graph: Any,
    target: str | None = None,
    *,
    weights: str | None = None,
    paths: str | Iterable[str] = (),
    kinds: str | Iterable[str] = (),
    scorers: Scorer | Code | Iterable[Scorer | Code] = (),
    threshold: float | None = None,
    budget: float | None = None,
    split: str | None = None,
    objective: str | None = None,
    repeats: bool | None = None,
    keep: str | Iterable[str] = (),
    embed: SentenceModel = None,
    config: Settings = None,
    seed: int | None = None,
) -> Model:
    """Fit a hybrid that ranks the end of `target`, such as User-Business, for its start.

    `graph` is anything that `connect` takes. A data frame of interactions needs no `target`.
    `paths` (metapaths or your own Cypher) replace those that the schema suggests, and `scorers` of
    your own are blended in. `keep` names properties of people to keep, like `User.city`. `config`
    is a `HybridConfig`, a mapping or a TOML file; the other arguments override its fields.
    `embed` turns texts into vectors with a sentence model: True, its name on the Hub, or a folder.
    """
    with with_target(graph, target) as (opened, aim):
        network, (path, *named) = opened.resolve([aim, *names("paths", paths, str | Metapath)])
        network, kept = _prepared(network, path, keep, embed)
        return hybrid.fit(
            network,
            path,
            paths=named,
            scorers=_scorers(scorers),
            keep=kept,
            config=config,
            weights=weights,
            kinds=names("kinds", kinds) or None,
            threshold=threshold,
            budget=budget,
            split=split,
            objective=objective,
            repeats=repeats,
            seed=seed,
        )


def fit_mfhlt(
    graph: Any,
    target: str | None = None,
    *,
    preset: str = "default",
    features: str | Iterable[str] | None = None,
    sites: str | Iterable[str] | None = None,
    gamma: float | Mapping[str, float] = 1.0,
    factors: int | None = None,
    topics: int | None = None,
    keep: str | Iterable[str] = (),
    embed: SentenceModel = None,
    config: Settings = None,
    seed: int = 0,
) -> mfhlt.Mfhlt:
    """Fit MFHLT to the ratings of `target`, such as User-Restaurant, and those of other sites.

    `graph`, `keep`, `embed` and `config` are as for `fit_hybrid`. `features` (metapaths, your own
    Cypher, or `Label.property`) and the other `sites` are found from the schema unless named; name
    `[]` for none. `preset="paper"` is the paper's exact model.
    """
    with with_target(graph, target) as (opened, aim):
        network, path, named = with_features(opened, aim, features)
        network, kept = _prepared(network, path, keep, embed, named or ())
        return mfhlt.fit(
            network,
            path,
            preset=preset,
            features=named,
            sites=None if sites is None else listed(sites),
            gamma=gamma,
            factors=factors,
            topics=topics,
            keep=kept,
            config=config,
            seed=seed,
        )


def fit(
    scorer: Scorer | Code,
    graph: Any,
    target: str | None = None,
    *,
    objective: str = "liked",
    keep: str | Iterable[str] = (),
    seed: int = 0,
) -> Model:
    """Fit one scorer, such as your own, as a model that can be asked, saved and served.

    It is fitted twice: first without a random fifth of the pairs, for the model's `report`.
    """
    if len(scorers := _scorers(scorer)) != 1:
        refuse("scorer", "one hinrec.Scorer, or a file that defines one", scorer)
    if not isinstance(seed, int) or seed < 0:
        refuse("seed", "a whole number of 0 or more", seed)
    with with_target(graph, target) as (opened, aim), compute.one_blas_thread:
        network, (path,) = opened.resolve([aim])
        network, kept = _prepared(network, path, keep)
        training = training_for(network, path, seed, objective)
        model = Model.of(training, scorers[0].fit(training), kept)
        if model.report:
            return model
        held_out = HeldOut.of(training)
        return replace(model, validation=held_out.report(scorers[0].fit(held_out.training)))


def with_features(
    graph: Graph, target: str | Metapath, features: Iterable[str | Metapath] | None
) -> tuple[Network, Metapath, tuple[Metapath | str, ...] | None]:
    """Run the features that are queries. The others may be properties, which MFHLT reads itself."""
    named = [] if features is None else listed(features)
    queries = [text for text in named if is_query(text)]
    network, (path, *made) = graph.resolve([target, *queries])
    run: dict[str, Metapath | str] = dict(zip(queries, made, strict=True))
    return network, path, None if features is None else tuple(run.get(t, t) for t in named)


def load_model(
    path: str | PathLike[str], code: Code | Iterable[Code] = (), *, mapped: bool = False
) -> Model:
    """Open a file that `Model.save` or `hinrec fit` wrote. It needs no Neo4j.

    A model with a scorer of your own needs its class: import it first, or name its file in `code`.
    With `mapped`, a large model is unpacked once into your cache, and then opens at once.
    """
    require("path", path, str | PathLike, "a file name")
    for each in names("code", code, str | PathLike):
        classes_in(each, Scorer)
    if mapped and Path(path).is_file() and Path(path).stat().st_size >= MIN_MAPPED_BYTES:
        return open_mapped(Path(path), _read)
    return _read(Path(path))


def _read(path: Path) -> Model:
    model = file.load(path)
    if not isinstance(model, Model):
        raise ModelFileError(f"{path} holds no model. Make one with `hinrec fit`.")
    return model


@contextmanager
def with_target(
    graph: Any, target: str | Metapath | None
) -> Iterator[tuple[Graph, str | Metapath]]:
    """The open graph and the target, which data frames imply."""
    if target is None and frames.is_frames(graph):
        graph, target = frames.network_of(graph)
    if target is None:
        refuse("target", "a metapath like User-Movie, unless graph is a data frame", target)
    with connect(graph) as opened:
        yield opened, target


def _prepared(
    network: Network,
    target: Metapath,
    keep: str | Iterable[str],
    embed: SentenceModel = None,
    features: Iterable[object] = (),
) -> tuple[Network, set[tuple[str, str]]]:
    """The network with the texts and vectors that a fit may use, and the properties to keep."""
    kept = named_properties(network, names("keep", keep))
    named = {str(feature).partition(".")[::2] for feature in features}
    network = without_personal_content(network, target, kept | named)
    return with_embeddings(network, (target.start, target.end), embed), kept


def _scorers(given: Any) -> list[Scorer]:
    found: list[Scorer] = []
    for each in given if isinstance(given, list | tuple) else [given]:
        if isinstance(each, str | PathLike):
            found += [kind() for kind in classes_in(each, Scorer)] or refuse(
                "scorers", "files that define a hinrec.Scorer", each
            )
        else:
            require("scorers", each, Scorer, "objects of a hinrec.Scorer class")
            found.append(each)
    return found

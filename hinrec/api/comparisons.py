"""`compare_hybrid` and `compare_mfhlt`: a whole experiment as one call, or as one config file."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from hinrec import mfhlt
from hinrec.api import inputs, pairs
from hinrec.api.models import with_features
from hinrec.errors import RequestError
from hinrec.evaluation import hybrid
from hinrec.evaluation import mfhlt as ratings
from hinrec.evaluation.config import ListComparison, RatingComparison, Splitting
from hinrec.evaluation.engine import Engine, Entrant
from hinrec.evaluation.experiment import Experiment
from hinrec.evaluation.mfhlt.reasons import authored_tags
from hinrec.evaluation.mfhlt.runs import Setup, Variant
from hinrec.evaluation.own import entrants
from hinrec.evaluation.protocol import Protocol
from hinrec.evaluation.report.comparison import Comparison
from hinrec.evaluation.tasks import RatingPrediction
from hinrec.graph.metapath import Metapath, parse
from hinrec.graph.network import Network
from hinrec.mfhlt import baselines
from hinrec.model.config import read_toml

FINISHED = ".finished"
"""The folder within `out` that lets an interrupted comparison resume."""

type ConfigFile = str | PathLike[str] | None

_FILE_KEYS = ("graph", "test", "validation", "tags", "models", "out")


def compare_hybrid(
    graph: Any = None,
    target: str | Metapath | None = None,
    *,
    config: ConfigFile = None,
    **options: Any,
) -> Comparison:
    """Compare lists: hinrec's default, tuned baselines, the WHyLDR paper's hybrids and your models.

    graph: whatever `connect` takes; or frames or a file of training pairs, which need no `target`.
    config: a TOML file of any of these arguments. Those given here override it.
    out: a folder for the report and its files. With it, an interrupted comparison resumes.
    models: your own, as objects (alone or in a dict by name) or as Python files.
    test, validation: your own held-out pairs, in place of a split: files or frames.

    The other options are the fields of `hinrec.evaluation.config.ListComparison`.
    """
    request = _Request.of(ListComparison, config, graph=graph, target=target, **options)
    settings = request.config
    if len(settings.train) > 1:
        raise RequestError("Give one share to train on. Only `compare_mfhlt` takes several.")
    with inputs.opened(request.given.get("graph"), request.given.get("target")) as (opened, text):
        network, (path, *along) = opened.resolve([text, *settings.paths])
        experiment = request.experiment(network, path, Protocol("folds", spare=True), rated=False)
        stated = request.stated(experiment)
        comparison = hybrid.compare(experiment, settings, request.yours, tuple(along), stated)
    return request.written(comparison)


def compare_mfhlt(
    graph: Any = None,
    target: str | Metapath | None = None,
    *,
    config: ConfigFile = None,
    **options: Any,
) -> Comparison:
    """Compare predicted ratings: MFHLT, its paper's baselines and your models.

    graph, config, out, models, test: as in `compare_hybrid`. A test set needs ratings.
    tags: for the study `reasons`, a file or frame of source, target and tag. No model sees it.
        Default: the tags and review words of which the graph knows the authors.

    The other options are the fields of `hinrec.evaluation.config.RatingComparison`.
    """
    request = _Request.of(RatingComparison, config, graph=graph, target=target, **options)
    settings, tags = request.config, request.given.get("tags")
    with inputs.opened(request.given.get("graph"), request.given.get("target")) as (opened, text):
        network, path, features = with_features(opened, text, settings.features)
        named = tuple(parse(site, network.schema) for site in settings.sites or ())
        sites = None if settings.sites is None else named
        if features is None:
            network = mfhlt.without_leaks(network, path, sites)
        experiment = request.experiment(network, path, Protocol("random", (0.9, 0.8)), rated=True)
        ends = network.nodes[path.start], network.nodes[path.end]
        setup = Setup(
            Engine(experiment, RatingPrediction()),
            Variant(settings.preset, features, sites),
            baselines.NAMES if settings.baselines is None else settings.baselines,
            request.yours,
            authored_tags(network, path)
            if tags is None
            else pairs.read(tags, "tags", ends, ["tag"]),
            settings.name_users,
        )
        comparison = ratings.compare(setup, settings.studies, request.stated(experiment))
    return request.written(comparison)


def read_experiment(path: str | PathLike[str]) -> dict[str, Any]:
    """The arguments in a config file, with its paths taken from the file's own folder."""

    def located(key: str, value: object) -> object:
        if key == "models" and isinstance(value, list):
            return [located(key, each) for each in value]
        if not isinstance(value, str):
            raise RequestError(f"In {path}, {key} must be a path in quotes.")
        return value if "://" in value else Path(path).parent / Path(value).expanduser()

    arguments = read_toml(Path(path))
    return {k: located(k, value) if k in _FILE_KEYS else value for k, value in arguments.items()}


@dataclass(frozen=True, eq=False)
class _Request[Settings: Splitting]:
    """A comparison's arguments, checked."""

    config: Settings
    given: Mapping[str, Any]
    """The data, the models and the folder, which are not settings."""
    yours: list[Entrant]

    @classmethod
    def of(cls, kind: type[Settings], file: ConfigFile, **options: Any) -> _Request[Settings]:
        if not isinstance(file, str | PathLike | None):
            raise RequestError("`config` must be the path of a TOML file.")
        merged = {} if file is None else read_experiment(file)
        merged |= {name: value for name, value in options.items() if value is not None}
        own = "validation" if kind is ListComparison else "tags"
        names = ("graph", "target", "test", "models", "out", own)
        given = {name: merged.pop(name) for name in names if name in merged}
        if not isinstance(given.get("out", ""), str | PathLike):
            raise RequestError("`out` must be the path of a folder.")
        return cls(kind.of(merged), given, entrants(given.get("models", ())))

    def experiment(
        self, network: Network, target: Metapath, defaults: Protocol, rated: bool
    ) -> Experiment:
        held = self.given.get("test"), self.given.get("validation")
        network, protocol = inputs.protocol_for(
            network, target, defaults, self.config, *held, rated
        )
        folder = Path(self.given["out"], FINISHED) if "out" in self.given else None
        return Experiment(network, target, protocol, folder)

    def stated(self, experiment: Experiment) -> dict[str, Any]:
        """Every setting, with the split's defaults filled in, and files by their names alone."""
        files = {}
        for key in "test", "validation", "tags", "models":
            given = self.given.get(key)
            own = given if isinstance(given, list | tuple) else [given]
            if names := [Path(each).name for each in own if isinstance(each, str | PathLike)]:
                files[key] = names if key == "models" else names[0]
        target = experiment.target.name(experiment.network.schema)
        query = experiment.network[experiment.target.hops[0]].query
        settings = vars(self.config) | experiment.protocol.settings()
        return {"target": query or target, **files, **settings}

    def written(self, comparison: Comparison) -> Comparison:
        return comparison.write(self.given["out"]) if "out" in self.given else comparison

"""The experiments of the MFHLT paper (section 6)."""

from collections.abc import Callable, Iterator, Sequence

from hinrec import progress
from hinrec.errors import RequestError, check_choice
from hinrec.evaluation import fingerprint
from hinrec.evaluation.comparison import Comparison
from hinrec.evaluation.mfhlt import ablations, accuracy, meaning, reasons
from hinrec.evaluation.mfhlt.runs import STUDIED_PRESETS, Bench
from hinrec.evaluation.tables import Section
from hinrec.mfhlt import baselines

STUDIES: dict[str, Callable[[Bench], Iterator[Section]]] = {
    "main": accuracy.main,
    "activity": accuracy.activity,
    "sites": ablations.sites,
    "features": ablations.features,
    "topics": meaning.topics,
    "gamma": ablations.gamma,
    "convergence": ablations.convergence,
    "interpretation": meaning.interpretation,
    "reasons": reasons.reasons,
}
PAPER = (
    "Xin, Lin, Wei and Huang (2015). When factorization meets heterogeneous latent topics: "
    "an interpretable cross-site recommendation framework."
)


def compare(bench: Bench, studies: Sequence[str]) -> Comparison:
    _check("study", studies, ["all", *STUDIES])
    _check("baseline", bench.baselines, baselines.NAMES)
    _check("preset for the studies", [bench.base.method], STUDIED_PRESETS)
    if len({model.name for model in bench.models}) < len(bench.models):
        raise RequestError("One of your models is named like a built-in one. Rename it.")
    chosen = [name for name in STUDIES if name in studies or "all" in studies]
    impossible = {name: lack for name in chosen if (lack := _lack(name, bench))}
    for name, lack in impossible.items():
        if name in studies:
            raise RequestError(f"The study {name!r} needs {lack}.")
        progress.note(f"Leaving out the study {name!r}: it needs {lack}.")
    sections = [each for name in chosen if name not in impossible for each in STUDIES[name](bench)]
    sections.sort(key=lambda section: section.name == "runs")
    schema, tags = bench.experiment.network.schema, bench.tags
    settings = {
        "Paper": PAPER,
        "Sites": ", ".join(site.name(schema) for site in bench.sites),
        "Features": ", ".join(feature.name for feature in bench.features) or "none",
        "Baselines": ", ".join(bench.baselines),
        "Your models": ", ".join(entrant.name for entrant in bench.entrants),
        "Preset of the studies": bench.base.method,
        "Left out": "; ".join(f"{name} (needs {lack})" for name, lack in impossible.items()),
        "Tags fingerprint": fingerprint.digest([tags])
        if "reasons" in chosen and tags is not None
        else "",
    }
    return Comparison.of(bench.experiment, "mfhlt", "MFHLT comparison", sections, settings)


def _check(kind: str, names: Sequence[str], known: Sequence[str]) -> None:
    for name in names or [""]:
        check_choice(kind, name, known)


def _lack(study: str, bench: Bench) -> str:
    """What the graph would need for this study, if it does not have it."""
    features, items = bench.features, bench.experiment.target.end
    match study:
        case "sites" if len(bench.sites) < 2:
            return "a second site: another rated relation of the same users"
        case "features" | "interpretation" if not features:
            return "a content feature of users or items"
        case "topics" if not any(feature.kind == "words" for feature in features):
            return "a word-like feature, such as tags or actors"
        case "reasons" if not any(feature.label == items for feature in features):
            return f"a content feature of {items}"
        case "reasons" if bench.tags is None:
            return "the tags that users gave: a file of source, target and tag, given with --tags"
    return ""

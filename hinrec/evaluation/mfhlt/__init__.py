"""Comparing predicted ratings: the experiments of the MFHLT paper (section 6)."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from hinrec.errors import check_choice
from hinrec.evaluation import fingerprint, studies
from hinrec.evaluation.engine import check_names
from hinrec.evaluation.mfhlt import ablations, accuracy, interpretation, reasons
from hinrec.evaluation.mfhlt.runs import Setup
from hinrec.evaluation.report.comparison import Comparison
from hinrec.evaluation.report.tables import Section
from hinrec.mfhlt import baselines

STUDIES: dict[str, Callable[[Setup], Iterator[Section]]] = {
    "main": accuracy.main,
    "activity": accuracy.activity,
    "popularity": accuracy.popularity,
    "relations": ablations.relations,
    "sites": ablations.sites,
    "features": ablations.features,
    "topics": interpretation.topics,
    "gamma": ablations.gamma,
    "convergence": ablations.convergence,
    "interpretation": interpretation.preferences,
    "reasons": reasons.reasons,
}
PAPER = (
    "Xin, Lin, Wei and Huang (2015). When factorization meets heterogeneous latent topics: "
    "an interpretable cross-site recommendation framework."
)


def compare(setup: Setup, asked: Sequence[str], settings: Mapping[str, Any]) -> Comparison:
    for name in setup.baselines or [""]:
        check_choice("baseline", name, baselines.NAMES)
    check_names(model.name for model in setup.models)
    lacks = {name: lack for name in STUDIES if (lack := _lack(name, setup))}
    chosen, left_out = studies.chosen(asked, STUDIES, lacks)
    sections = [each for name in chosen for each in STUDIES[name](setup)]
    experiment = setup.engine.experiment
    notes = {
        "Paper": PAPER,
        "Sites": ", ".join(site.name(experiment.network.schema) for site in setup.sites),
        "Features": ", ".join(feature.name for feature in setup.features) or "none",
        "Baselines": ", ".join(setup.baselines),
        "Your models": ", ".join(entrant.name for entrant in setup.yours),
        "Left out": left_out,
        "Tags fingerprint": fingerprint.digest([setup.tags]) if "reasons" in chosen else "",
    }
    return Comparison.of(experiment, "mfhlt", "MFHLT comparison", sections, notes, settings)


def _lack(study: str, setup: Setup) -> str:
    """What the graph would need for this study, if it does not have it."""
    features, items = setup.features, setup.engine.experiment.target.end
    match study:
        case "relations" if not studies.side_relations(setup.engine):
            return "a second relation"
        case "sites" if len(setup.sites) < 2:
            return "a second site: another rated relation of the same users"
        case "features" | "interpretation" if not features:
            return "a content feature of users or items"
        case "topics" if not any(feature.kind == "words" for feature in features):
            return "a word-like feature, such as tags or actors"
        case "reasons" if not any(feature.label == items for feature in features):
            return f"a content feature of {items}"
        case "reasons" if setup.tags is None:
            return "the tags that users gave: a file of source, target and tag, given with --tags"
    return ""

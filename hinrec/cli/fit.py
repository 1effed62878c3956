"""`hinrec fit hybrid` and `hinrec fit mfhlt`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from hinrec.cli import options
from hinrec.cli.graph_options import OpenGraph, reads_graph
from hinrec.cli.options import Texts, repeatable
from hinrec.errors import RequestError
from hinrec.files import check_writable
lazy from hinrec import progress
lazy from hinrec.api.models import fit as fit_scorer
lazy from hinrec.api.models import fit_hybrid, fit_mfhlt
lazy from hinrec.cli.ask import show_summary
lazy from hinrec.model.base import Model

app = Typer(help="Fit a model and save it as one file.", no_args_is_help=True)


def writable_model(path: Path) -> Path:
    """Everywhere else `--out` names a table, and a model must not take the place of one."""
    if path.suffix.lower() in (".csv", ".tsv", ".json", ".jsonl", ".parquet", ".xlsx", ".toml"):
        raise RequestError(f"A model is no {path.suffix} file. Name it like {path.stem}.model.")
    check_writable(path)
    return path


ModelOut = Annotated[
    Path,
    Option("--out", metavar="MODEL", callback=writable_model, help="The model file to write."),
]
Objective = Annotated[
    str | None,
    Option(
        metavar="liked|any",
        help="Aim at high ratings and count low ones against (default), or count every pair.",
    ),
]
Keep = Annotated[
    Texts, repeatable("--keep", "LABEL.PROPERTY", "Keep this property of people in the model.")
]
Embed = Annotated[
    str | None,
    Option(
        metavar="default|NAME|FOLDER",
        help="Embed texts with this sentence model, from the Hugging Face Hub or a folder.",
    ),
]
ConfigFile = Annotated[
    Path | None, Option(metavar="FILE.toml", help="Settings. Options take their place.")
]


@app.command()
@reads_graph
@options.computes
def hybrid(
    open_graph: OpenGraph,
    target: options.Target,
    out: ModelOut,
    weights: Annotated[
        str | None,
        Option(metavar="learned|pso|gain", help="A learned ranker (default), or the paper's ways."),
    ] = None,
    path: options.Paths = None,
    kind: Annotated[
        Texts, repeatable("--kind", "KIND", "Build this kind of component. Default: chosen.")
    ] = None,
    code: Annotated[
        Texts, repeatable("--code", "FILE.py", "Blend in the scorers that this file defines.")
    ] = None,
    threshold: Annotated[
        float | None, Option(help="Leave out components whose relative gain is lower.")
    ] = None,
    budget: Annotated[
        float | None, Option(help="Spend this multiple of the usual work, for more accuracy.")
    ] = None,
    split: Annotated[
        str | None,
        Option(
            metavar="random|time|last",
            help="Predict edges from any time, future ones, or each source's next. "
            "Default: time and last where edges have times, else random.",
        ),
    ] = None,
    objective: Objective = None,
    repeats: Annotated[
        bool | None,
        Option(help="Recommend what a source already has. Default: if the data shows repeats."),
    ] = None,
    keep: Keep = None,
    embed: Embed = None,
    config: ConfigFile = None,
    seed: Annotated[int | None, Option(min=0, help="The same seed gives the same model.")] = None,
) -> None:
    """Fit a WHyLDR hybrid, which makes top-n lists.

    \b
    Example: hinrec fit hybrid --target User-Business --out lists.model
    """
    with open_graph() as graph:
        model = fit_hybrid(
            graph,
            target,
            weights=weights,
            paths=path or (),
            kinds=kind or (),
            threshold=threshold,
            budget=budget,
            split=split,
            scorers=code or (),
            objective=objective,
            repeats=repeats,
            keep=keep or (),
            embed=embed,
            config=config,
            seed=seed,
        )
    _deliver(model, out)


@app.command()
@reads_graph
@options.computes
def mfhlt(
    open_graph: OpenGraph,
    target: options.Target,
    out: ModelOut,
    preset: Annotated[
        str,
        Option(metavar="default|tuned|paper", help="paper is its exact model and settings."),
    ] = "default",
    feature: options.Features = None,
    site: options.Sites = None,
    gamma: Annotated[
        Texts, repeatable("--gamma", "[SITE=]NUMBER", "The weight of a site's ratings.")
    ] = None,
    factors: Annotated[int | None, Option(min=1, help="The length of latent vectors.")] = None,
    topics: Annotated[int | None, Option(min=1, help="Topics per word-like feature.")] = None,
    keep: Keep = None,
    embed: Embed = None,
    config: ConfigFile = None,
    seed: options.Seed = 0,
) -> None:
    """Fit MFHLT, which predicts ratings across sites and says why.

    \b
    Example: hinrec fit mfhlt --target User-Restaurant --out ratings.model
    """
    with open_graph() as graph:
        model = fit_mfhlt(
            graph,
            target,
            preset=preset,
            features=options.named(feature),
            sites=options.named(site),
            gamma=_gammas(gamma),
            factors=factors,
            topics=topics,
            keep=keep or (),
            embed=embed,
            config=config,
            seed=seed,
        )
    _deliver(model, out)


@app.command()
@reads_graph
@options.computes
def scorer(
    open_graph: OpenGraph,
    code: Annotated[Path, Argument(metavar="FILE.py", help="Defines one hinrec.Scorer.")],
    target: options.Target,
    out: ModelOut,
    objective: Objective = None,
    keep: Keep = None,
    seed: options.Seed = 0,
) -> None:
    """Fit a scorer of your own.

    \b
    Example: hinrec fit scorer rp3beta.py --target User-Business --out own.model
    """
    with open_graph() as graph:
        model = fit_scorer(
            code, graph, target, objective=objective or "liked", keep=keep or (), seed=seed
        )
    _deliver(model, out)


def _gammas(texts: Texts) -> float | dict[str, float]:
    try:
        gammas = {text.rpartition("=")[0]: float(text.rpartition("=")[2]) for text in texts or ()}
    except ValueError:
        raise RequestError("Write --gamma like 0.5 or User-Movie=0.5.") from None
    if "" in gammas and len(gammas) > 1:
        raise RequestError("Give one --gamma for all sites, or name the site of each.")
    return gammas.get("", gammas or 1.0)


def _deliver(model: Model, out: Path) -> None:
    model.save(out)
    show_summary(model)
    progress.note(f"Wrote {out}.")

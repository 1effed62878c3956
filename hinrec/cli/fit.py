"""`hinrec fit hybrid` and `hinrec fit mfhlt`."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from hinrec.cli import options
from hinrec.cli.graph_options import OpenGraph, reads_graph
from hinrec.cli.options import Texts, repeatable
from hinrec.errors import RequestError
from hinrec.files import check_writable
lazy from hinrec.model.base import Model

app = Typer(help="Fit a model and save it as one file.", no_args_is_help=True)


def _writable_model(path: Path) -> Path:
    """Everywhere else `--out` names a table, and a model must not take the place of one."""
    if path.suffix.lower() in (".csv", ".tsv", ".json", ".jsonl", ".parquet", ".xlsx", ".toml"):
        raise RequestError(f"A model is no {path.suffix} file. Name it like {path.stem}.model.")
    check_writable(path)
    return path


ModelOut = Annotated[
    Path,
    Option("--out", metavar="MODEL", callback=_writable_model, help="The model file to write."),
]


@app.command()
@reads_graph
@options.computes
def hybrid(
    open_graph: OpenGraph,
    target: options.Target,
    out: ModelOut,
    weights: Annotated[
        str,
        Option(metavar="learned|pso|gain", help="By a ranking loss, or in the paper's two ways."),
    ] = "learned",
    path: options.Paths = None,
    kind: Annotated[
        Texts, repeatable("--kind", "KIND", "Build this kind of component. Default: chosen.")
    ] = None,
    threshold: Annotated[
        float, Option(help="Leave out components whose relative gain is lower.")
    ] = 0.0,
    budget: Annotated[
        float, Option(help="How much work to spend on trying metapaths, as a multiple.")
    ] = 1.0,
    split: Annotated[
        str,
        Option(
            metavar="random|time|last",
            help="Learn to find edges from any time, future ones, or each source's next.",
        ),
    ] = "random",
    seed: options.Seed = 0,
) -> None:
    """Fit a WHyLDR hybrid, which makes top-n lists.

    \b
    Example: hinrec fit hybrid --target User-Business --out lists.model
    """
    from hinrec import fit_hybrid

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
    seed: options.Seed = 0,
) -> None:
    """Fit MFHLT, which predicts ratings across sites and says why.

    \b
    Example: hinrec fit mfhlt --target User-Restaurant --out ratings.model
    """
    from hinrec import fit_mfhlt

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
            seed=seed,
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
    from hinrec import progress
    from hinrec.cli.output import show

    model.save(out)
    show(model.summary())
    progress.note(f"Wrote {out}.")

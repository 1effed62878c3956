"""`hinrec export` and `hinrec embeddings`: graphs, splits and factors for other tools."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hinrec.cli import options
from hinrec.cli.graph_options import OpenGraph, reads_graph
lazy from hinrec import progress
lazy from hinrec.api import embeddings as factors
lazy from hinrec.api import exports
lazy from hinrec.api.models import load_model
lazy from hinrec.cli.output import emit


@reads_graph
def export(
    open_graph: OpenGraph,
    folder: Annotated[Path, Argument(metavar="FOLDER", help="Where to write the files.")],
    format: Annotated[str, Option(metavar="csv|recbole|lightgcn|graphml")] = "csv",
    target: Annotated[
        str | None, Option(metavar="METAPATH", help="The interactions, such as User-Business.")
    ] = None,
    split: Annotated[
        str | None,
        Option(metavar="KIND", help="random, per-user, last, time, cold-users or cold-items."),
    ] = None,
    train: Annotated[float | None, Option(help="The share to train on. Default: 0.8.")] = None,
    validation: Annotated[
        bool, Option("--validation", help="Hold out validation pairs too.")
    ] = False,
    core: Annotated[int, Option(metavar="K", help="Split only the k-core.")] = 0,
    seed: options.Seed = 0,
) -> None:
    """Write the graph, or a train and test split of it, for another tool.

    \b
    Example: hinrec export gowalla --format lightgcn --target User-Item --split random
    """
    with open_graph() as graph:
        data: object = graph
        if split or train is not None or validation or core:
            settings = {"split": split, "train": train, "core": core, "seed": seed}
            data = exports.split(graph, target, validation=validation, **settings)
        written = exports.write_dataset(data, folder, format, target)
    progress.note(f"Wrote {', '.join(map(str, written))}.")


@options.computes
def embeddings(
    model_file: options.ModelFile,
    label: Annotated[
        str | None, Option(help="Whose embeddings. Default: those of what is recommended.")
    ] = None,
    write: Annotated[
        bool, Option("--write", help="Store them in Neo4j, with a vector index.")
    ] = False,
    graph: options.Server = None,
    out: options.Out = None,
) -> None:
    """Give a model's latent factors, as id, name and embedding.

    \b
    Example: hinrec embeddings lists.model --out items.parquet
    """
    model = load_model(model_file)
    if write:
        index = factors.write_embeddings(model, graph, label)
        progress.note(f"Stored the embeddings, with the vector index {index}.")
    if out or not write:
        table = factors.embeddings(model, label)
        if not out or out.suffix.lower() == ".csv":
            table["embedding"] = [f"[{', '.join(map(str, row))}]" for row in table["embedding"]]
        emit(table, out)

"""`hinrec update`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from hinrec.cli import options
from hinrec.cli.fit import writable_model
from hinrec.cli.graph_options import OpenGraph, reads_graph
lazy from hinrec import progress
lazy from hinrec.api.models import load_model


@reads_graph
@options.computes
def update(
    open_graph: OpenGraph,
    model_file: options.ModelFile,
    out: Annotated[
        Path | None, Option(metavar="MODEL", help="The file to write. Default: MODEL itself.")
    ] = None,
    code: options.Code = None,
) -> None:
    """Bring a model up to date with the graph, with no refit.

    \b
    Example: hinrec update lists.model
    """
    out, model = writable_model(out or model_file), load_model(model_file, code or ())
    with open_graph() as graph:
        updated = model.update(graph)
    updated.save(out)
    for label in dict.fromkeys([model.target.start, model.target.end]):
        old, new = (each.network.nodes[label].ids for each in (model, updated))
        progress.note(
            f"{label}: {len(new.difference(old)):,} new, {len(old.difference(new)):,} gone."
        )
    progress.note(f"Wrote {out}. {updated.drift:.1%} of the edges have changed since the fit.")

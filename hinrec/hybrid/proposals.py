"""Which components a hybrid starts from."""

from collections.abc import Sequence

import numpy as np

from hinrec import progress
from hinrec.errors import RequestError, check_choice
from hinrec.graph.metapath import Metapath
from hinrec.hybrid.blend import information_gains
from hinrec.model.training import Training
from hinrec.scorers.component import Component, Search
from hinrec.scorers.kinds import KINDS, PAPER

MAX_COMPONENTS = 100


def propose(
    search: Search, kinds: Sequence[str] = (), paths: Sequence[Metapath] = (), paper: bool = True
) -> list[Component]:
    """Components along `paths`, or else from the schema: the `paper`'s, or the default's.

    Beside `paths`, the default keeps those of its components that read only the target.
    """
    for name in kinds:
        check_choice("kind of component", name, KINDS)
    training, target = search.training, search.training.target
    named = [kind for name, kind in KINDS.items() if name in kinds]
    own_relations = {hop.relation for hop in target.hops}
    components: list[Component] = []
    for kind in named or (PAPER if paper else KINDS.values()):
        found = list(kind.along(search, list(dict.fromkeys(paths))) if paths else ())
        if paper and not paths:
            found = list(kind.variants(search))
        elif not paper and not found:
            found = list(kind.defaults(search)) or list(kind.variants(search) if named else ())
            if paths:
                restricted = (each.restricted(own_relations) for each in found)
                found = [each for each in restricted if each and each.reads_only(own_relations)]
        components += [each.on(training) for each in found]
    read = {path for component in components for path in component.paths}
    for path in paths:
        if path not in read:
            raise RequestError(
                f"No component can use {path.name(training.network.schema)}. A path must start at "
                f"{target.start} or {target.end}, and suit one of the kinds chosen."
            )
    if not components:
        raise RequestError("This graph has no component of those kinds. Choose others.")
    if paths and len(components) > MAX_COMPONENTS:
        raise RequestError(f"Those paths make over {MAX_COMPONENTS} components. Name fewer.")
    return components


def above_threshold(
    training: Training, components: list[Component], threshold: float
) -> tuple[list[Component], np.ndarray]:
    """The components whose gain over H(A) reaches the threshold, and their gains."""
    gains = information_gains(training, components)
    shares = gains[1]
    kept = np.flatnonzero(shares >= threshold)
    if not len(kept):
        raise RequestError(
            f"No component reaches the threshold {threshold}. The highest has {shares.max():.3f}."
        )
    for place in np.flatnonzero(shares < threshold):
        progress.note(f"Left out {components[place].name}: its gain is {shares[place]:.3f}.")
    return [components[place] for place in kept], gains[:, kept]

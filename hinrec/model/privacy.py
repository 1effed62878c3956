"""Which properties a model keeps. Those of people stay behind unless it needs them."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace

from hinrec.errors import NotFoundError, suggestion
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network, Nodes

_PEOPLE = re.compile(
    r"(?:(?<![A-Za-z])|(?=[A-Z]))"  # at the start of a word: AppUser and app_user, but not Trouser
    r"(?i:user|person|people|customer|member|account|client|buyer|reader|reviewer|viewer)|用户"
)


def item_label(network: Network, target: Metapath) -> str | None:
    """The end of the target that holds items, if either clearly does.

    If one end is named like people, it is the other. If neither is, it is the recommended end,
    provided that the edges lead there too: forwards, or backwards for a type like RATED_BY.
    """
    others = [label for label in (target.start, target.end) if not _PEOPLE.search(label)]
    if len(others) < 2:
        return next(iter(others), None)
    hop = target.hops[0]
    outwards = hop.backward == hop.relation.type.upper().endswith("_BY")
    clear = outwards and not hop.relation.undirected and target.start != target.end
    return target.end if clear else None


def minimised(network: Network, target: Metapath, kept: Collection[tuple[str, str]]) -> Network:
    """The network in which only the items have properties beyond `name` and those `kept`."""
    items = item_label(network, target)
    nodes = {
        label: each
        if label == items
        else _only(each, {"name", *(k for o, k in kept if o == label)})
        for label, each in network.nodes.items()
    }
    same = all(nodes[label] is each for label, each in network.nodes.items())
    return network if same else replace(network, nodes=nodes)


def without_personal_content(
    network: Network, target: Metapath, kept: Collection[tuple[str, str]]
) -> Network:
    """The network in which people have no free texts or vectors for a fit to use, but those `kept`.

    What a fit uses goes into the model, and a profile's text says more than its owner's choices do.
    """
    people = {label for label in network.nodes if _PEOPLE.search(label)}
    if target.start != target.end:
        people |= {target.start, target.end} - {item_label(network, target)}
    nodes = dict(network.nodes)
    for label, own in network.nodes.items():
        if label in people and (own.texts or own.vectors):
            texts = tuple(key for key in own.texts if (label, key) in kept)
            dropped = [key for key in own.texts if key not in texts]
            nodes[label] = replace(
                own,
                properties=own.properties.drop(columns=dropped, errors="ignore"),
                vectors={key: rows for key, rows in own.vectors.items() if (label, key) in kept},
                texts=texts,
            )
    return network if nodes == network.nodes else replace(network, nodes=nodes)


def named_properties(network: Network, names: Iterable[str]) -> set[tuple[str, str]]:
    """The (label, property) pairs written like `User.city`."""
    known = {
        f"{label}.{key}": (label, key)
        for label, nodes in network.nodes.items()
        for key in (*nodes.properties, *nodes.vectors)
    }
    for name in (names := list(names)):
        if name not in known:
            raise NotFoundError(
                f"keep: the graph has no property {name!r}.{suggestion(name, known)} "
                "Write it like User.city."
            )
    return {known[name] for name in names}


def _only(nodes: Nodes, keys: set[str]) -> Nodes:
    if keys >= {*nodes.properties, *nodes.vectors}:
        return nodes
    return replace(
        nodes,
        properties=nodes.properties[[key for key in nodes.properties if key in keys]],
        vectors={key: rows for key, rows in nodes.vectors.items() if key in keys},
        texts=tuple(key for key in nodes.texts if key in keys),
    )

"""Which properties a model keeps. Those of people stay behind unless it needs them."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace

from hinrec.errors import NotFoundError, suggestion
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network, Nodes

_PEOPLE = re.compile(r"user|person|people|customer|member|account|用户", re.IGNORECASE)


def item_label(network: Network, target: Metapath) -> str | None:
    """The end of the target that holds items, if either clearly does.

    Edges lead from people to items, unless the labels' names say otherwise.
    """
    ends = target.start, target.end
    people = {label for label in ends if _PEOPLE.search(label)} or {
        relation.source for relation in network.edges if relation.target in ends
    } & {target.hops[0].relation.source}
    items = [label for label in ends if label not in people]
    return items[0] if len(items) == 1 else None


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

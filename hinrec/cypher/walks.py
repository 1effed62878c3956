"""Cypher for people to paste into Neo4j Browser, to see the walks behind a recommendation."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, Protocol

from hinrec.cypher.patterns import link, node
from hinrec.cypher.quoting import literal, quote
lazy from hinrec.graph.metapath import Metapath
lazy from hinrec.graph.network import SERIAL_MARK, Network, Nodes


class Walk(Protocol):
    """A path instance: a metapath, and the nodes along it, each with an `id`."""

    @property
    def path(self) -> Metapath: ...

    @property
    def nodes(self) -> Sequence[Any]: ...


def show_walks(walks: Iterable[Walk], network: Network | None = None) -> str:
    """One query that returns every hop of these walks, or nothing if there are none.

    Their `network` adds what a walk does not say: each label's id property, and linked accounts.
    """

    def found(variable: str, label: str, id: str) -> str:
        key, ids = "id", [id]
        if network:
            key, ids = network.nodes[label].key, _accounts(network.nodes[label], id)
        return f"MATCH {node(variable, label)} WHERE {has_id(variable, key, ids)}"

    steps = dict.fromkeys(
        (hop.reversed, end.id, start.id) if hop.backward else (hop, start.id, end.id)
        for walk in walks
        for hop, (start, end) in zip(walk.path.hops, pairwise(walk.nodes), strict=True)
    )
    # The match is optional because a relation made by a user's query is not stored.
    return "\nUNION\n".join(
        f"{found('a', hop.start, start)}\n{found('b', hop.end, end)}\n"
        f"OPTIONAL MATCH hop = (a){link(hop)}(b) RETURN a, hop, b"
        for hop, start, end in steps
    )


def has_id(variable: str, key: str, ids: Iterable[str]) -> str:
    """A condition on a node. An id that reads as a number may be stored as one."""
    values, serials = [], []
    for id in ids:
        if marked := re.search(rf"{SERIAL_MARK}([0-9]{{1,18}})\Z", id):
            serials.append(str(int(marked[1])))
        else:
            values.append(literal(id))
            values += re.findall(r"\A-?(?:0|[1-9][0-9]{0,17})(?:\.[0-9]{1,18})?\Z", id)
    choices = [(id_of(variable, key), values), (f"id({variable})", serials)]
    return " OR ".join(f"{name} IN [{', '.join(own)}]" for name, own in choices if own) or "false"


def id_of(variable: str, key: str) -> str:
    """A node's id, where `key` is its label's id property or is empty."""
    return f"{variable}.{quote(key)}" if key else f"'{SERIAL_MARK}' + toString(id({variable}))"


def _accounts(nodes: Nodes, id: str) -> list[str]:
    return [id, *(alias for alias, owner in nodes.aliases.items() if owner == id)]

"""Why a pair got its score: parts that add up to it, and the walks behind each part."""

from dataclasses import dataclass
from html import escape

import pandas as pd

from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network


@dataclass(frozen=True)
class Node:
    label: str
    id: str
    name: str

    @classmethod
    def at(cls, network: Network, label: str, position: int) -> Node:
        nodes = network.nodes[label]
        return cls(label, nodes.ids[position], nodes.names[position])


@dataclass(frozen=True)
class Walk:
    """Nodes that `path` really joins in the graph, one more than it has hops."""

    path: Metapath
    nodes: tuple[Node, ...]

    def __str__(self) -> str:
        text = self.nodes[0].name
        for hop, node in zip(self.path.hops, self.nodes[1:], strict=True):
            forward = not hop.backward and not hop.relation.undirected
            text += f" {'<' * hop.backward}-{hop.relation.type}-{'>' * forward} {node.name}"
        return text


@dataclass(frozen=True)
class Part:
    name: str
    value: float
    """What it adds to the score: for the pair if positive, against it if negative."""
    reason: str = ""
    """A sentence in the graph's own names and words."""
    walks: tuple[Walk, ...] = ()


@dataclass(frozen=True, repr=False)
class Explanation:
    source: Node
    target: Node
    score: float
    parts: tuple[Part, ...]
    """From the strongest for to the strongest against."""
    cypher: str = ""
    """A query that shows the walks in Neo4j Browser, if there are any."""

    def to_frame(self) -> pd.DataFrame:
        rows = [(p.name, p.value, p.reason, "\n".join(map(str, p.walks))) for p in self.parts]
        return pd.DataFrame(rows, columns=["part", "value", "reason", "walks"])

    def __repr__(self) -> str:
        lines = [f"{self.target.name} for {self.source.name}: {self.score:.3f}"]
        for part in self.parts:
            lines.append(f"{part.value:+8.3f}  {part.name}{': ' * bool(part.reason)}{part.reason}")
            lines += [f"{'':12}{walk}" for walk in part.walks]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        largest = max((abs(part.value) for part in self.parts), default=0) or 1
        rows = "".join(_html_row(part, largest) for part in self.parts)
        title = f"<b>{escape(self.target.name)}</b> for {escape(self.source.name)}"
        cypher = _folded("Cypher", f"<pre>{escape(self.cypher)}</pre>") if self.cypher else ""
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'  # or a $ in a name starts a formula
            f"<p>{title}: {self.score:.3f}</p><table>{rows}</table>{cypher}</div>"
        )


def _html_row(part: Part, largest: float) -> str:
    colour = "#5560dd" if part.value >= 0 else "#d9622b"
    width = 8 * abs(part.value) / largest
    bar = f'<div style="width:{width:.2f}em;height:.7em;background:{colour}"></div>'
    walks = "<br>".join(escape(str(walk)) for walk in part.walks)
    why = escape(part.reason) + (_folded("Walks", walks) if walks else "")
    cells = escape(part.name), f"{part.value:+.3f}", bar, why
    return "<tr>" + "".join(f'<td style="text-align:left">{cell}</td>' for cell in cells) + "</tr>"


def _folded(title: str, html: str) -> str:
    return f"<details><summary>{title}</summary>{html}</details>"

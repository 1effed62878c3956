"""A network or a split for other tools: NetworkX, PyTorch Geometric, RecBole and LightGCN."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
lazy import networkx as nx
lazy import torch
lazy from torch_geometric.data import HeteroData

from hinrec import export
from hinrec.api import frames, inputs
from hinrec.api.graph import connect
from hinrec.errors import RequestError, check_choice
from hinrec.evaluation.config import Splitting
from hinrec.evaluation.protocol import Protocol
from hinrec.files import replacing
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.graph.schema import Hop
from hinrec.model.splits import Split

_RECBOLE_FIELDS = {
    "source": "user_id:token",
    "target": "item_id:token",
    "rating": "rating:float",
    "weight": "weight:float",
    "time": "timestamp:float",
}


@dataclass(frozen=True, eq=False)
class DataSplit:
    """A network without its held-out pairs. Each frame has source, target and the edges' values."""

    network: Network
    target: Metapath
    validation: pd.DataFrame | None = None
    test: pd.DataFrame | None = None

    @property
    def train(self) -> pd.DataFrame:
        return _edge_frame(self.network, self.target.hops[0])

    @property
    def parts(self) -> dict[str, pd.DataFrame]:
        parts = {"train": self.train, "validation": self.validation, "test": self.test}
        return {name: part for name, part in parts.items() if part is not None}


def split(
    graph: Any, target: str | None = None, *, validation: bool = False, **settings: Any
) -> DataSplit:
    """The first split that a comparison makes with the same settings; by default a random 80%.

    The settings are `split`, `train`, `core` and `seed`. With `validation`, the pairs that
    baselines are tuned on are held out too.
    """
    config = Splitting.of(settings)
    with inputs.opened(graph, target) as (opened, named):
        network, path = _one_hop(*opened.resolve([named]))
        network, protocol = inputs.protocol_for(network, path, Protocol("random"), config)
        holdout = protocol.holdout(network, path, protocol.plan()[0])
        tuning = holdout.validation() if validation else None
    edges, everything = network[path.hops[0]], _edge_frame(network, path.hops[0])
    everything.index = pd.MultiIndex.from_arrays([edges.sources, edges.targets])

    def rows(part: Split) -> pd.DataFrame:
        held = pd.MultiIndex.from_arrays([part.sources, part.targets])
        return everything.loc[held].reset_index(drop=True)

    parts = rows(tuning) if tuning else None, rows(holdout.split)
    return DataSplit((tuning or holdout.split).train, path, *parts)


def to_networkx(graph: Any) -> nx.MultiDiGraph:
    """A graph, or a split's training network. Nodes are `(label, id)`; an edge's key is its type.

    An undirected edge stands in both directions.
    """
    network, made = _network(graph), nx.MultiDiGraph()
    for label, nodes in network.nodes.items():
        rows = _records(nodes.properties.assign(label=label, id=_ids(network, label)))
        made.add_nodes_from(((label, row["id"]), row) for row in rows)
    for relation in network.edges:
        made.add_edges_from(
            (
                (relation.source, row.pop("source")),
                (relation.target, row.pop("target")),
                relation.type,
                row | {"type": relation.type},
            )
            for row in _records(_edge_frame(network, Hop(relation)))
        )
    return made


def to_heterodata(graph: Any) -> HeteroData:
    """A graph or a split for PyTorch Geometric. It needs the extra `hinrec[torch]`.

    Node stores have `ids` and any vectors; edge stores `edge_index`, rating, weight and time.
    A split's held-out pairs are `test_edge_index` and `validation_edge_index` on its target.
    """
    if not find_spec("torch_geometric"):
        raise RequestError("HeteroData needs PyTorch Geometric: pip install 'hinrec[torch]'.")
    network, data = _network(graph), HeteroData()
    for label, nodes in network.nodes.items():
        vectors = {name: torch.tensor(rows) for name, rows in nodes.vectors.items()}
        data[label].update(
            {**vectors, "num_nodes": len(nodes), "ids": _ids(network, label).tolist()}
        )
    for relation, edges in network.edges.items():
        index = np.array([edges.sources, edges.targets], dtype=np.int64)
        tensors = {k: torch.tensor(v) for k, v in {"edge_index": index, **edges.values}.items()}
        data[relation.source, relation.type, relation.target].update(tensors)
    if isinstance(graph, DataSplit):
        hop = graph.target.hops[0]
        store = data[hop.relation.source, hop.relation.type, hop.relation.target]
        for name, part in list(graph.parts.items())[1:]:
            ends = _positions(graph, part)[:: -1 if hop.backward else 1]
            store[f"{name}_edge_index"] = torch.tensor(np.array(ends))
    return data


def write_dataset(
    graph: Any, folder: str | PathLike[str], format: str = "csv", target: str | None = None
) -> list[Path]:
    """Write a split, or a graph and its `target`, in another tool's files. Returns their paths.

    format: `csv`, `recbole` (atomic files), `lightgcn` (`train.txt`) or `graphml` (for NetworkX).
    """
    check_choice("format", format, [*_WRITERS, "graphml"])
    if not isinstance(folder, str | PathLike):
        raise RequestError("`folder` must be a path.")
    folder = Path(folder)
    if format == "graphml":
        with replacing(path := folder / "network.graphml") as file:
            named = nx.relabel_nodes(to_networkx(graph), lambda node: f"{node[0]}:{node[1]}")
            nx.write_graphml(named, file)
        return [path]
    if not isinstance(graph, DataSplit):
        with inputs.opened(graph, target) as (opened, text):
            graph = DataSplit(*_one_hop(*opened.resolve([text])))
    return list(_WRITERS[format](graph, folder))


def _write_csv(data: DataSplit, folder: Path) -> Iterator[Path]:
    for name, part in data.parts.items():
        export.write(part, path := folder / f"{name}.csv")
        yield path


def _write_lightgcn(data: DataSplit, folder: Path) -> Iterator[Path]:
    """A line per source: its number, then those of its targets. Two lists map numbers to ids."""
    for name, part in data.parts.items():
        sources, targets = _positions(data, part)
        rows = pd.Series(targets).astype("str").groupby(sources).agg(" ".join)
        with replacing(path := folder / f"{name}.txt") as file:
            file.writelines(f"{source} {row}\n".encode() for source, row in rows.items())
        yield path
    for name, label in ("user", data.target.start), ("item", data.target.end):
        ids = data.network.nodes[label].ids
        table = pd.DataFrame({"org_id": ids, "remap_id": range(len(ids))})
        yield _write_table(table, folder / f"{name}_list.txt", " ")


def _write_recbole(data: DataSplit, folder: Path) -> Iterator[Path]:
    """Interactions; `.user` and `.item` with a `token_seq` field per relation; and `.net`."""
    network, hop, name = data.network, data.target.hops[0], folder.resolve().name
    for part, rows in data.parts.items():
        infix = "" if len(data.parts) == 1 else "." + part.replace("validation", "valid")
        yield _write_table(rows.rename(columns=_RECBOLE_FIELDS), folder / f"{name}{infix}.inter")
    social = [each for each in network.schema.hops(hop.start, hop.start) if not each.backward]
    if links := [_edge_frame(network, each) for each in social if each != hop]:
        table = pd.concat(links)[list(frames.ENDS)].drop_duplicates().add_suffix("_id:token")
        yield _write_table(table, folder / f"{name}.net")
    for side, label in ("user", hop.start), ("item", hop.end):
        ids = _ids(network, label)
        fields = {f"{side}_id:token": pd.Series(ids, index=ids)}
        for each in network.schema.hops(label):
            if each.end not in (hop.start, hop.end):
                rows = _edge_frame(network, each)
                tokens = rows["target"].astype("str").str.replace(r"\s", "_", regex=True)
                field = f"{side}_{each.relation.type}_{each.end}".lower().replace(":", "_")
                fields[f"{field}:token_seq"] = tokens.groupby(rows["source"]).agg(" ".join)
        yield _write_table(pd.DataFrame(fields), folder / f"{name}.{side}")


_WRITERS: dict[str, Callable[[DataSplit, Path], Iterator[Path]]] = {
    "csv": _write_csv,
    "recbole": _write_recbole,
    "lightgcn": _write_lightgcn,
}


def _write_table(table: pd.DataFrame, path: Path, separator: str = "\t") -> Path:
    with replacing(path) as file:
        table.to_csv(file, sep=separator, index=False, lineterminator="\n")
    return path


def _one_hop(network: Network, paths: list[Metapath]) -> tuple[Network, Metapath]:
    if len(paths[0]) > 1:
        raise RequestError("`target` must be one hop, such as User-Business.")
    return network, paths[0]


def _network(graph: Any) -> Network:
    if isinstance(graph, DataSplit):
        return graph.network
    if frames.is_frames(graph):
        return frames.network_of(graph)[0]
    with connect(graph) as opened:
        return opened.network()


def _edge_frame(network: Network, hop: Hop) -> pd.DataFrame:
    edges = network[hop]
    sources, targets = (
        _ids(network, hop.start)[edges.sources],
        _ids(network, hop.end)[edges.targets],
    )
    return pd.DataFrame({"source": sources, "target": targets, **edges.values})


def _ids(network: Network, label: str) -> pd.Index:
    return network.nodes[label].ids.astype(network.nodes[label].id_dtype)


def _positions(data: DataSplit, part: pd.DataFrame) -> list[np.ndarray]:
    labels = data.target.start, data.target.end
    ends = zip(labels, frames.ENDS, strict=True)
    return [data.network.nodes[label].find(part[end]) for label, end in ends]


def _records(table: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """Rows as dicts, without their blanks."""
    return ({k: v for k, v in row.items() if not pd.isna(v)} for row in table.to_dict("records"))

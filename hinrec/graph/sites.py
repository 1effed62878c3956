"""Ids read `site:id` where crawls name their sites. The bare id works too, if it is clear."""

from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from hinrec.graph.network import Nodes


def with_bare_ids(nodes: Nodes, sites: Collection[str]) -> Nodes:
    """Let each node answer to its id without the site, unless that could mean another node."""
    if not sites:
        return nodes
    ids = pd.Series(nodes.ids)
    full = {site: ids[ids.str.startswith(f"{site}:")] for site in sites}
    bare = pd.concat([own.str.slice(len(site) + 1) for site, own in full.items()])
    clear = bare[~bare.duplicated(keep=False) & ~bare.isin(nodes.ids)].sort_index()
    return replace(nodes, aliases=dict(zip(clear.tolist(), ids[clear.index].tolist(), strict=True)))

"""Ids read `site:id` where crawls name their sites. The bare id works too, if it is unambiguous."""

from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from hinrec.graph.network import Nodes


def with_bare_ids(nodes: Nodes, sites: Collection[str]) -> Nodes:
    """Give each node its id without the site as an alias, unless that could mean another node."""
    nodes = replace(nodes, sites=tuple(sorted(set(sites))))
    return replace(nodes, aliases=bare_aliases(nodes, nodes.ids))


def bare_aliases(nodes: Nodes, owners: pd.Index) -> dict[str, str]:
    """The bare ids that have one meaning, given the id of whoever owns each node."""
    if not nodes.sites:
        return {}
    meanings = pd.DataFrame({"bare": nodes.bare_ids, "owner": owners}).drop_duplicates()
    clear = meanings[~meanings["bare"].duplicated(keep=False) & ~meanings["bare"].isin(nodes.ids)]
    return dict(zip(clear["bare"].tolist(), clear["owner"].tolist(), strict=True))

"""The rule for a pair that occurs more than once, wherever its rows come from."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from hinrec.graph.network import Edges, Provenance, Repeats


def merge_duplicates(edges: Edges) -> Edges:
    """One edge per pair: the latest rating (the higher, if times tie), and the weights added."""
    firsts = np.r_[True, (np.diff(edges.sources) != 0) | (np.diff(edges.targets) != 0)]
    if firsts.all():
        return edges
    pair = np.cumsum(firsts) - 1
    blank = np.full(len(edges), np.nan)
    time, rating = (edges.values.get(name, blank) for name in ("time", "rating"))
    order = np.lexsort((*np.nan_to_num([rating, time], nan=-np.inf), pair))
    is_last = np.r_[firsts[1:], True]
    values = {name: column[order[is_last]] for name, column in edges.values.items()}
    if edges.rating is not None:
        rated = order[~np.isnan(rating[order])]
        values["rating"][pair[rated]] = rating[rated]  # of repeated indices, the last one counts
    if edges.weight is not None:
        values["weight"] = np.bincount(pair, edges.valued("weight").data)
    provenance, repeats = edges.provenance, None
    if provenance:
        adding = csr_array((np.ones(len(pair)), (pair, np.arange(len(pair)))))
        provenance = Provenance(provenance.label, adding @ provenance.shares)
    else:
        entries, times = order[~is_last], time[order[~is_last]]
        if edges.repeats:
            entries, times = (
                np.r_[entries, edges.repeats.entries],
                np.r_[times, edges.repeats.times],
            )
        repeats = Repeats.of(pair[entries], times)
    ends = edges.sources[firsts], edges.targets[firsts]
    merged = Edges.of(*ends, edges.matrix.shape, provenance, repeats, **values)
    return replace(merged, query=edges.query, held_out=edges.held_out)

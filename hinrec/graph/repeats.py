"""The rules for a pair of nodes that occurs more than once.

`merge_duplicates` is for separate events: rows of one crawl, parallel relationships, or the edges
of linked accounts. `overlay` is for a later crawl, which may describe the same events again. Under
both, a pair's result depends on that pair's rows alone, and a blank weight stands for 1.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import csr_array

from hinrec.graph.network import VALUES, Edges, Provenance, Repeats, Value
from hinrec.graph.tables import EdgeIds


def merge_duplicates(edges: Edges, ordered: bool = True) -> Edges:
    """One edge per pair, with the latest time, and the earlier events as its repeats.

    A pair that has ratings keeps the latest rating and weight. Where times do not decide, the last
    entry wins if the entries are `ordered`, and else the highest. In any other pair the weights add
    up, as do the authors' shares.
    """
    is_first = np.r_[True, (np.diff(edges.sources) != 0) | (np.diff(edges.targets) != 0)]
    if is_first.all():
        return edges
    pair, is_last = np.cumsum(is_first) - 1, np.r_[is_first[1:], True]
    rating, weight, time = (_column(edges, name) for name in VALUES)
    order, repeated = np.arange(len(edges)), np.flatnonzero(~(is_first & is_last))
    keys = [time] if ordered else [weight, rating, time]
    keys = [np.nan_to_num(key[repeated], nan=-np.inf) for key in keys]
    order[repeated] = repeated[np.lexsort([*keys, pair[repeated]])]
    values = {
        name: _last_known(column[order], is_first)
        for name, column in zip(VALUES, (rating, weight, time), strict=True)
    }
    rated = ~np.isnan(values["rating"])
    added = (np.bincount(pair) > 1) & (~rated | bool(edges.provenance))
    values["weight"][added] = np.bincount(pair, np.nan_to_num(weight, nan=1.0))[added]
    provenance, repeats = edges.provenance, None
    if provenance:
        adding = csr_array((np.ones(len(pair)), (pair, np.arange(len(pair)))))
        provenance = Provenance(provenance.label, adding @ provenance.shares)
    else:
        entries, times = _events(edges, ~(is_first & is_last))
        repeats = _earlier_events(pair[entries], times, rated)
    ends = edges.sources[is_first], edges.targets[is_first]
    merged = Edges.of(*ends, edges.matrix.shape, provenance, repeats, **_filled(values))
    return replace(merged, query=edges.query, held_out=edges.held_out)


def overlay(earlier: Edges, later: Edges) -> Edges:
    """The edges of two crawls together. Laying `later` over the result again changes nothing.

    A shared pair takes the values of `later`, unless their time is older; a blank erases nothing.
    Its events are those of both crawls, each time once. An author's share is replaced, and other
    authors keep theirs.
    """
    shape = later.matrix.shape
    codes = [each.sources.astype(np.int64) * shape[1] + each.targets for each in (earlier, later)]
    pairs = np.union1d(*codes)
    old, new = (_Side(e, pairs, own) for e, own in zip((earlier, later), codes, strict=True))
    shared, older = old.present & new.present, new["time"] < old["time"]
    values = {
        name: np.where(np.isnan(new[name]) | (older & ~np.isnan(old[name])), old[name], new[name])
        for name in VALUES
    }
    provenance, repeats = later.provenance or earlier.provenance, None
    if provenance:
        before, given = (side.shares(provenance) for side in (old, new))
        kept = before - before.multiply(given.astype(bool))
        weight, kept_weight = np.nan_to_num(new["weight"], nan=1.0), kept.sum(axis=1)
        # Rows that name no author may be the very ones whose authors are already known.
        weight = np.where(given.sum(axis=1), weight + kept_weight, np.fmax(weight, kept_weight))
        values["weight"] = np.where(shared & (kept_weight > 0), weight, new["weight"])
        values["weight"][~new.present] = old["weight"][~new.present]
        provenance = Provenance(provenance.label, kept + given)
    else:
        rated = ~np.isnan(values["rating"])
        repeats = _earlier_events(*_joint_events(old, new, shared), rated)
        count = 1 + np.bincount(repeats.entries if repeats else [], minlength=len(pairs))
        counted = shared & ~rated & old.weight_is_count() & new.weight_is_count()
        values["weight"][counted] = np.where(count > 1, count, np.nan)[counted]
    return Edges.of(*np.divmod(pairs, shape[1] or 1), shape, provenance, repeats, **_filled(values))


def merge_rows(rows: pa.Table, undirected: bool = False, ordered: bool = True) -> pa.Table:
    """`merge_duplicates` for the columns of an `EdgeTable`. All rows of a pair must be given.

    `by` may also hold one author for each row, or null, who then has that row's whole weight. An
    undirected pair that is listed both ways round is counted once, with the greater weight.
    """
    ids = EdgeIds.of([rows], undirected)
    edges = merge_duplicates(ids.edges(rows), ordered)
    return ids.rows(_one_direction(edges) if undirected else edges)


def overlay_rows(earlier: pa.Table, later: pa.Table) -> pa.Table:
    """`overlay` for the columns of an `EdgeTable`. The rows come out sorted by pair."""
    ids = EdgeIds.of([earlier, later])
    return ids.rows(overlay(ids.edges(earlier), ids.edges(later)))


class _Side:
    """One crawl's edges, spread over the pairs of both crawls."""

    def __init__(self, edges: Edges, pairs: np.ndarray, own_pairs: np.ndarray) -> None:
        self.edges, self.places = edges, np.searchsorted(pairs, own_pairs)
        self.present = np.bincount(self.places, minlength=len(pairs)) > 0
        repeated = self.places[edges.repeats.entries] if edges.repeats else []
        self.event_counts = self.present + np.bincount(repeated, minlength=len(pairs))

    def __getitem__(self, name: str) -> np.ndarray:
        column = np.full(len(self.present), np.nan)
        column[self.places] = _column(self.edges, name)
        return column

    def weight_is_count(self) -> np.ndarray:
        """The pairs whose rows gave no weight, so that it is blank or just counts the events."""
        weight = self["weight"]
        return np.isnan(weight) | ((weight == self.event_counts) & (weight > 1))

    def shares(self, like: Provenance) -> csr_array:
        shape = len(self.present), like.shares.shape[1]
        if not self.edges.provenance:
            return csr_array(shape)
        own = self.edges.provenance.shares.tocoo()
        return csr_array((own.data, (self.places[own.row], own.col)), shape=shape)


def _joint_events(old: _Side, new: _Side, shared: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pair and time of each event. Events of unknown time may be those that have one."""
    frames = []
    for side in old, new:
        entries, times = _events(side.edges, shared[side.places])
        frame = pd.DataFrame({"pair": side.places[entries], "time": times})
        frame = frame[~(shared[frame["pair"]] & frame["time"].isna())]
        frames.append(frame.assign(copy=frame.groupby(["pair", "time"], dropna=False).cumcount()))
    events = pd.concat(frames).drop_duplicates()
    missing = new.event_counts - np.bincount(events["pair"], minlength=len(shared))
    unknown = np.repeat(np.arange(len(shared)), np.where(shared, missing.clip(0), 0))
    return np.r_[events["pair"], unknown], np.r_[events["time"], np.full(len(unknown), np.nan)]


def _events(edges: Edges, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The entry and time of every event of the entries that are `chosen` or have repeats."""
    earlier = edges.repeats or Repeats(np.empty(0, dtype=np.int64), np.empty(0))
    latest = np.union1d(np.flatnonzero(chosen), earlier.entries)
    return np.r_[earlier.entries, latest], np.r_[earlier.times, _column(edges, "time")[latest]]


def _earlier_events(pairs: np.ndarray, times: np.ndarray, rated: np.ndarray) -> Repeats | None:
    """All but each pair's latest event. A rating with no time of its own is just a correction."""
    events = Repeats.of(pairs, times)
    if not events:
        return None
    pairs, times = events.entries, events.times
    followed = np.r_[pairs[:-1] == pairs[1:], False]
    own_time = np.r_[times[:-1] < times[1:], False]
    return Repeats.of(np.where(followed & (own_time | ~rated[pairs]), pairs, -1), times)


def _one_direction(edges: Edges) -> Edges:
    """Each pair with source <= target. Of two directions the heavier, or the later, is kept."""
    low, high = np.minimum(edges.sources, edges.targets), np.maximum(edges.sources, edges.targets)
    rating, weight, time = (_column(edges, name) for name in VALUES)
    blank_first = [np.nan_to_num(each, nan=-np.inf) for each in (weight, rating, time)]
    order = np.lexsort([*blank_first, np.nan_to_num(weight, nan=1.0), high, low])
    low[order[:-1][(np.diff(low[order]) == 0) & (np.diff(high[order]) == 0)]] = -1
    return edges.moved(low, high, edges.matrix.shape)


def _column(edges: Edges, name: str) -> np.ndarray:
    return edges.values[name] if name in edges.values else np.full(len(edges), np.nan)


def _last_known(column: np.ndarray, is_first: np.ndarray) -> np.ndarray:
    """For each run that `is_first` starts, its last value that is not NaN."""
    places = np.where(np.isnan(column), -1, np.arange(len(column)))
    last = np.maximum.reduceat(places, np.flatnonzero(is_first))
    return np.where(last < 0, np.nan, column[last])


def _filled(values: dict[Value, np.ndarray]) -> dict[str, np.ndarray]:
    return {name: column for name, column in values.items() if not np.isnan(column).all()}

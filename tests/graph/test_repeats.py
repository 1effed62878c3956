from collections import defaultdict

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hinrec.graph.repeats import merge_rows, overlay_rows
from hinrec.graph.times import unix_seconds
from tests.graphs import event_rows, event_table


def by_pair(table):
    rows = [{k: v for k, v in row.items() if v is not None} for row in table.to_pylist()]
    for row in (row for row in rows if "times" in row):
        row["times"] = [None if np.isnan(time) else time for time in row["times"]]
    return {(row.pop("source"), row.pop("target")): row for row in rows}


def plainly_merged(rows):
    """The rule for one pair, as the manual states it."""
    rows = sorted(rows, key=lambda row: -1 if row["time"] is None else row["time"])
    edge = {
        key: value
        for row in rows
        for key in ("rating", "weight", "time")
        if (value := row[key]) is not None
    }
    times = [row["time"] for row in rows]
    if "rating" in edge:
        times = sorted(set(times) - {None})
    elif len(rows) > 1:
        edge["weight"] = sum(row["weight"] or 1 for row in rows)
    return edge | ({"times": times[:-1]} if times[:-1] else {})


@given(event_rows())
def test_each_pair_is_merged_from_its_own_rows(rows):
    groups = defaultdict(list)
    for row in rows:
        groups[row["source"], row["target"]].append(row)
    expected = {pair: plainly_merged(own) for pair, own in groups.items()}
    assert by_pair(merge_rows(event_table(rows))) == expected


@given(event_rows(), st.booleans())
def test_without_an_order_the_order_does_not_matter(rows, undirected):
    first, second = (merge_rows(event_table(r), undirected, False) for r in (rows, rows[::-1]))
    assert by_pair(first) == by_pair(second)


@given(event_rows(), event_rows(), st.booleans())
def test_a_crawl_laid_over_twice_counts_once(first, second, authors):
    earlier, later = (merge_rows(event_table(rows, authors)) for rows in (first, second))
    both = overlay_rows(earlier, later)
    assert by_pair(overlay_rows(both, later)) == by_pair(both)
    assert by_pair(overlay_rows(later, later)) == by_pair(later)
    for row in by_pair(both).values():
        assert sum(row.get("shares", [])) <= row.get("weight", 1)


def test_overlapping_logs_give_each_event_once():
    def log(*times):
        return merge_rows(pa.table({"time": times, "source": ["u"] * 2, "target": ["i"] * 2}))

    edge = {"weight": 3, "time": 3, "times": [1, 2]}
    assert by_pair(overlay_rows(log(1, 2), log(2, 3))) == {("u", "i"): edge}
    assert by_pair(overlay_rows(log(2, 3), log(1, 2))) == {("u", "i"): edge}


def test_a_friendship_listed_both_ways_counts_once():
    rows = pa.table({"source": ["b", "a", "c", "c", "a"], "target": ["a", "b", "a", "a", "c"]})
    weights = {pair: row.get("weight") for pair, row in by_pair(merge_rows(rows, True)).items()}
    assert weights == {("a", "b"): None, ("a", "c"): 2}


@pytest.mark.parametrize("per_second", [1, 1e3, 1e6, 1e9])
@pytest.mark.parametrize("seconds", [[-3e8, 5.0, 3e7, 1.6e9, 1.7e9], [0, 3e7, 6e7]])
def test_a_column_of_times_has_one_unit(seconds, per_second):
    assert unix_seconds(np.array(seconds) * per_second) == pytest.approx(seconds)

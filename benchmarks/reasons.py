"""How faithful short reasons are, and what they cost.

    python -m benchmarks.reasons MODEL [--sources 100]

For each entry whose reason cites history, the model scores the entry again without the cited
history, and then without as many other entries of the history, drawn at random from those that
could have been cited. `wins` is the share of entries whose score falls more in the first case.
"""

import argparse
import time
from collections import Counter

import numpy as np
import pandas as pd

import hinrec
from hinrec.model.base import Model
from hinrec.model.events import Link, Profile
from hinrec.model.objective import rating_bounds
from hinrec.model.queries import Queries

DRAWS = 5


def score_falls(model: Model, sources: list[str], n: int = 10) -> pd.DataFrame:
    """A row per entry that cites history: its score's fall without the `cited` and the `other`."""
    random, rows = np.random.default_rng(0), []
    low, _ = rating_bounds(model.network[model.target.hops[0]].rating)
    for source in sources:
        history = model.queries([source]).edges(model.target)
        citable = history if history.rating is None else history.keep(~(history.rating < low))
        for entry in model.recommend(source, n, reasons=True).itertuples():
            if entry.evidence["kind"] not in ("history", "attribute"):
                continue
            cited = model.targets.locate(node["id"] for node in entry.evidence["nodes"])
            others = np.setdiff1d(citable.indices, cited)
            if len(others) >= len(cited) > 0:
                draws = [random.choice(others, len(cited), replace=False) for _ in range(DRAWS)]
                whole, *rest = scores_without(model, source, entry.target, [[], cited, *draws])
                rows.append((whole - rest[0], whole - np.mean(rest[1:])))
    return pd.DataFrame(rows, columns=["cited", "other"])


def scores_without(model: Model, source: str, target: str, removals: list) -> np.ndarray:
    """The target's score for new sources with this one's edges, each less some of its history."""
    query, own = model.queries([source]), model.target.hops[0]
    links = []
    for hop in model.network.schema.hops(model.target.start):
        edges = query.all_edges(hop)
        values = {name: column for name, column in edges.values.items() if name != "count"}
        links += [
            Link(hop, int(end), **{name: column[place] for name, column in values.items()})
            for place, end in enumerate(edges.indices)
        ]
    profiles = {
        row: Profile("", tuple(k for k in links if k.hop != own or k.neighbour not in gone))
        for row, gone in enumerate(map(set, removals))
    }
    copies = Queries(model.training, np.full(len(removals), -1), profiles)
    wanted = np.tile(model.targets.locate([target]).astype(np.int32), (len(removals), 1))
    return model.scorer.score_candidates(copies, wanted)[:, 0]


def cpu_seconds(model: Model, sources: list[str]) -> dict[tuple[str, bool], float]:
    """The mean over the sources of the least of three runs, by verb and by `reasons`."""
    found: Counter = Counter()
    for source in sources:
        for verb in "recommend", "lists":
            for reasons in False, True:
                runs = []
                for _ in range(3):
                    start = time.process_time()
                    getattr(model, verb)(source, 10, reasons=reasons)
                    runs.append(time.process_time() - start)
                found[verb, reasons] += min(runs) / len(sources)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--sources", type=int, default=100)
    arguments = parser.parse_args()
    model = hinrec.load_model(arguments.model)
    sources = np.random.default_rng(0).permutation(model.sources.id_array)[: arguments.sources]
    with hinrec.using(threads=1):
        entries = model.recommend(sources, reasons=True)
        print("kinds:", dict(Counter(each["kind"] for each in entries["evidence"])))
        falls = score_falls(model, list(sources))
        print(
            f"{len(falls)} entries: the score falls by {falls['cited'].mean():.3f} without the "
            f"cited history and by {falls['other'].mean():.3f} without other history; "
            f"wins {(falls['cited'] > falls['other']).mean():.1%}"
        )
        seconds = cpu_seconds(model, list(sources))
    for verb in "recommend", "lists":
        plain, both = seconds[verb, False], seconds[verb, True]
        print(
            f"{verb}: {plain * 1e3:.2f} ms, with reasons {both * 1e3:.2f} ms ({both / plain:.1f}×)"
        )


if __name__ == "__main__":
    main()

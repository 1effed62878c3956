"""Updating a model with new events, beside leaving it frozen and fitting it again.

python -m benchmarks.replay CRAWL User-Movie [--steps 5] [--rows accuracy speed]
python -m benchmarks.replay 1000000 User-Business --rows speed

`accuracy` needs times. It replays the latest fifth of the pairs in equal steps. After each step,
the three models are scored on the liked pairs of the next. The frozen one is told of no events.
`speed` adds the latest 1% of the pairs, or a random 1% where there are no times.
"""

import argparse
from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.holdout import crawl_or_size, liked, ndcg, read
from benchmarks.timing import timed
from hinrec import hybrid
from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.model import splits

REPLAYED_SHARE = 0.2
TIMED_SHARE = 0.01


def replay(network: Network, target: Metapath, steps: int) -> Iterator[dict[str, float]]:
    """The NDCG@10 of each model on each step but the first, where the three are the same."""
    shares = REPLAYED_SHARE * np.arange(steps, 0, -1) / steps
    first, *later = (splits.by_time(network, target, share) for share in shares)
    frozen = updated = hybrid.fit(first.train, target)
    for split, after in zip(later, [*(each.train for each in later[1:]), network], strict=True):
        in_step = after[target.hops[0]].matrix[split.sources, split.targets] > 0
        pairs = in_step & liked(split, target)
        updated = updated.on(split.train)
        models = {"frozen": frozen, "updated": updated, "refit": hybrid.fit(split.train, target)}
        yield {name: ndcg(model, split, pairs) for name, model in models.items()}


def accuracy(network: Network, target: Metapath, steps: int) -> None:
    table = pd.DataFrame(replay(network, target, steps), [f"step {n + 1}" for n in range(1, steps)])
    table.loc["mean"] = table.mean()
    print(table.round(4).to_string())
    gains = table.loc["mean"] - table.loc["mean", "frozen"]
    if gains["refit"] > 0:
        print(f"Updating gets {gains['updated'] / gains['refit']:.0%} of the refit's gain.")
    else:
        print("Refitting gains nothing over the frozen model.")


def speed(network: Network, target: Metapath) -> None:
    """Both sides end with a list for a source that has new events."""
    edges = network[target.hops[0]]
    splitter = splits.at_random if edges.time is None else splits.by_time
    split = splitter(network, target, TIMED_SHARE)
    new = split.train[target.hops[0]].matrix[edges.sources, edges.targets] == 0
    events = pd.DataFrame(
        {
            "source": network.nodes[target.start].ids[edges.sources],
            "target": network.nodes[target.end].ids[edges.targets],
            **edges.values,
        }
    )[new]
    source, model = events["source"].iloc[0], hybrid.fit(split.train, target)
    later = model.update(events)
    later.recommend(source)  # loads the compiled code
    update, _ = timed(lambda: model.update(events).recommend(source), repeats=3)
    refit, _ = timed(lambda: hybrid.fit(later.network, target).recommend(source))
    print(
        f"{len(events):,} more edges: update {update:.3f} s, refit {refit:.1f} s, "
        f"{refit / update:.1f} times as fast"
    )


def main() -> None:
    parser, rows = argparse.ArgumentParser(description=__doc__), ["accuracy", "speed"]
    parser.add_argument("crawl", type=crawl_or_size)
    parser.add_argument("target")
    parser.add_argument("--steps", type=int, choices=range(2, 21), default=5, metavar="2..20")
    parser.add_argument("--rows", nargs="+", choices=rows, default=rows)
    args = parser.parse_args()
    network, target = read(args.crawl, args.target)
    if "accuracy" in args.rows:
        accuracy(network, target, args.steps)
    if "speed" in args.rows:
        speed(network, target)


if __name__ == "__main__":
    main()

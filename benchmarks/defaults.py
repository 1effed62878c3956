"""What the default fit loses by not being told the split, and what each objective gives.

python -m benchmarks.defaults CRAWL User-Movie [--splits time last]

The target needs times and ratings. Each fit is scored by NDCG@10 over all the held-out pairs, and
over the liked ones. The last column is the default's score over the told fit's, on the pairs that
the objective aims at.
"""

import argparse
from pathlib import Path

from benchmarks.holdout import SPLITTERS, liked, ndcg, read
from hinrec import hybrid
from hinrec.model.objective import OBJECTIVES


def main() -> None:
    parser, kinds = argparse.ArgumentParser(description=__doc__), ["time", "last"]
    parser.add_argument("crawl", type=Path)
    parser.add_argument("target")
    parser.add_argument("--splits", nargs="+", choices=kinds, default=kinds)
    parser.add_argument("--objectives", nargs="+", choices=OBJECTIVES, default=OBJECTIVES)
    args = parser.parse_args()
    network, target = read(args.crawl, args.target)
    print("split objective  default: all   liked  told: all   liked  default / told")
    for kind in args.splits:
        split = SPLITTERS[kind](network, target)
        hits = {"any": None, "liked": liked(split, target)}
        for objective in args.objectives:
            fits = (
                hybrid.fit(split.train, target, split=s, objective=objective) for s in (None, kind)
            )
            default, told = ({name: ndcg(fit, split, hits[name]) for name in hits} for fit in fits)
            ratio = f"{default[objective] / told[objective]:.1%}" if told[objective] else "-"
            print(
                f"{kind:6}{objective:9}{default['any']:14.4f}{default['liked']:8.4f}"
                f"{told['any']:11.4f}{told['liked']:8.4f}{ratio:>16}",
                flush=True,
            )


if __name__ == "__main__":
    main()

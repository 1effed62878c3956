"""The MFHLT paper's main table and its errors by user activity, on a crawl folder or an address.

python examples/compare_mfhlt.py CRAWL User-Restaurant
"""

from argparse import ArgumentParser

import hinrec

parser = ArgumentParser(description=__doc__)
parser.add_argument("graph", help="a crawl folder or a Neo4j address")
parser.add_argument("target", help="what to recommend to whom")
given = parser.parse_args()

with hinrec.connect(given.graph) as graph:
    comparison = hinrec.compare_mfhlt(
        graph, given.target, studies=["main", "activity"], out="comparison"
    )

print(comparison)
print("Report:", comparison.report)

"""The WHyLDR paper's experiment, on a crawl folder or a Neo4j address.

python examples/compare_hybrid.py CRAWL User-Business
"""

from argparse import ArgumentParser

import hinrec

parser = ArgumentParser(description=__doc__)
parser.add_argument("graph", help="a crawl folder or a Neo4j address")
parser.add_argument("target", help="what to recommend to whom")
given = parser.parse_args()

with hinrec.connect(given.graph) as graph:
    comparison = hinrec.compare_hybrid(graph, given.target, out="comparison")

print(comparison)
print(comparison.tables["gain"].to_string(index=False))
print("Report:", comparison.report)

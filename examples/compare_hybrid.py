"""The WHyLDR paper's experiment, on a crawl folder or a Neo4j address.

python examples/compare_hybrid.py CRAWL User-Business
"""

import sys

import hinrec

where, target = sys.argv[1:]
with hinrec.connect(where) as graph:
    comparison = hinrec.compare_hybrid(graph, target, out="comparison")

print(comparison)
print(comparison.tables["gain"].to_string(index=False))
print("Report:", comparison.report)

"""The MFHLT paper's main table and its errors by user activity, on a crawl folder or an address.

python examples/compare_mfhlt.py CRAWL User-Restaurant
"""

import sys

import hinrec

where, target = sys.argv[1:]
with hinrec.connect(where) as graph:
    comparison = hinrec.compare_mfhlt(graph, target, studies=["main", "activity"], out="comparison")

print(comparison)
print("Report:", comparison.report)

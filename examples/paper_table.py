"""hinrec against tuned baselines, as a LaTeX table with significance marks.

python examples/paper_table.py hetrec2011-lastfm-2k User-Artist > table.tex
"""

import sys

import hinrec

if len(sys.argv) != 3:
    sys.exit(__doc__)

graph, target = sys.argv[1:]
comparison = hinrec.compare_hybrid(
    graph, target, studies="main", n=[10, 20], train=0.8, repeats=1, out="comparison"
)
print(comparison.latex())

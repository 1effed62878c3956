"""The names that hinrec keeps for itself in a graph. None of them is read into a network."""

DATASET = "HinrecDataset"
LOCK = "HinrecLock"
LISTS = "HinrecLists"
RECOMMENDS = "HINREC_RECOMMENDS"
OWNER = "_hinrec"
"""The property on each node and relationship that a load made: the name of its data set."""
SHARED = "_hinrec_shared"
"""On an element that several data sets wrote: what each of them gave, as JSON."""
STALE = "_hinrec_stale"
"""While a data set is being replaced, marks its nodes that the new crawl has not yet had."""
EVENT = "_hinrec_event"
"""Marks a relationship that came as a live event, in a relation that loads write to as well."""

UNDONE_LINK = "HINREC_UNLINKED"
"""A link between accounts that the user undid, kept so that it is not guessed again."""

LABEL_PREFIX = "Hinrec"
TYPE_PREFIX = "HINREC_"


def is_bookkeeping(name: str) -> bool:
    """Whether a label, relationship type or property key is hinrec's own."""
    return name.startswith((LABEL_PREFIX, TYPE_PREFIX, OWNER))

"""Cypher for the ledger of data sets, and for the lock that writers take in turn."""

from hinrec.cypher.names import DATASET, LOCK

ENTRIES = f"MATCH (d:{DATASET}) RETURN properties(d) ORDER BY d.name"
SAVE = f"MERGE (d:{DATASET} {{name: $entry.name}}) SET d = $entry"
FORGET = f"MATCH (d:{DATASET} {{name: $name}}) DELETE d"

IS_WRITER = (
    f"MATCH (d:{DATASET} {{name: $name}}) SET d.locked = true REMOVE d.locked "
    "RETURN d.writer = $writer"
)
"""Locks the entry until the transaction ends, then tells whether it is still this writer's."""

OFFER_LOCK = f"MERGE (:{LOCK})"
TAKE_LOCK = f"MATCH (lock:{LOCK}) DELETE lock"
"""An uncommitted deletion makes other takers wait, and they then find nothing left to delete."""

"""All Cypher text, as pure functions."""

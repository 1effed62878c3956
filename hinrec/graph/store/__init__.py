"""Neo4j, in and out."""

"""The network in memory, its metapaths, and the Neo4j it comes from."""

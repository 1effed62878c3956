"""Explained recommendations from heterogeneous networks in Neo4j."""

"""Changing a graph in Neo4j: loads, removals, live events and written recommendations."""

"""Reading any graph in Neo4j: its schema, its nodes and edges, and its path counts."""

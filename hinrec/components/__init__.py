"""The recommenders that a hybrid combines, and the sparse arithmetic that they run on."""

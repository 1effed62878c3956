"""Drafting a manifest from the evidence in a folder's files.

`sampling` reads some rows of each file, and `columns` profiles them. `shapes` decides whether a
table lists nodes or pairs, and `matching` which columns hold the same nodes. `relations` and
`attributes` write the entries, and `draft` puts them together. Names only break ties.
"""

import pytest

from hinrec.cypher.queries import is_query, label_behind, may_use


@pytest.mark.parametrize(
    "text", ["UBC", "Match-Team", "Order - Return - Product", "User-`MATCH (n) RETURN n`"]
)
def test_metapaths_are_not_queries(text):
    assert not is_query(text)


@pytest.mark.parametrize("text", ["match(n) delete n", "// mine\nUNWIND [1] AS x\nRETURN x"])
def test_queries_are_recognised(text):
    assert is_query(text)


@pytest.mark.parametrize(
    "pattern",
    [
        "(a)-[:RATED]->(b)",
        "(a)-[:IN|`RATED`*2]-(b)",
        "(a)--(b)",
        "(a)-[r]->(b)",
        "(a)<- /* any */ -(b)",
        "(a)-[:!IN]->(b)",
        "(a)-[:%]->(b)",
        "(a)-[:$('RAT' + 'ED')]->(b)",
        "(a)-[:`RATE\\u0044`]->(b)",
        "(a) WHERE apoc.node.degree(a) > 1",
    ],
)
def test_a_query_may_use_a_type_unless_it_plainly_does_not(pattern):
    assert may_use(f"MATCH {pattern} RETURN a", ["RATED"])
    assert not may_use("MATCH (a)-[r:IN]->()<-[:`IN`|AT*1..2]-(b) RETURN a.x - 1", ["RATED"])


def test_the_text_may_tell_a_columns_label():
    query = "MATCH (u:User)--(target:`Tea room` {x: 1}) RETURN toString(u.id) as source, target"
    assert [label_behind(query, end) for end in ("source", "target")] == ["User", "Tea room"]
    assert label_behind("MATCH (u:A:B) RETURN u AS source", "source") is None

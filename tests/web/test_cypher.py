"""The Cypher that the explorer offers, copied from the page and run on a real Neo4j."""

from itertools import pairwise

import pytest

import hinrec
from tests.web.browser import region


@pytest.fixture
def graph(neo4j_env, fitted_files):
    with hinrec.connect() as graph:
        graph.load(fitted_files[0].with_name("sample"))
        yield graph


def copied(page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy").click()
    page.get_by_role("button", name="Copied").wait_for()
    return page.evaluate("navigator.clipboard.readText()")


def test_copied_cypher_returns_what_the_page_shows(page, url, graph):
    with page.expect_response("**/explain?*") as answered:
        page.goto(f"{url}/#model=movies&source=u1")
    walks = [walk for part in answered.value.json()["parts"] for walk in part["walks"]]
    cited = {
        frozenset((node["label"], node["id"]) for node in step)
        for walk in walks
        for step in pairwise(walk["nodes"])
    }
    region(page, "Explanation").get_by_text("Cypher for Neo4j Browser").click()
    hops = [record["hop"] for record in graph.connection.read(copied(page))]
    assert len(cited) > 3
    assert None not in hops
    labels = {label for step in cited for label, _ in step}
    ends = [(hop.start_node, hop.end_node) for hop in hops]
    assert {frozenset((min(n.labels & labels), n["id"]) for n in pair) for pair in ends} == cited

    with page.expect_response("**/metapath?*") as answered:
        page.goto(f"{url}/#model=movies&view=metapaths&path=User-Movie-Genre-Movie")
    page.get_by_role("group", name="Sample").wait_for()
    counts = graph.cypher(copied(page)).set_index(["source", "target"])["count"]
    sample = answered.value.json()["sample"]
    assert len(sample) == 12
    assert all(counts[row["source"]["id"], row["target"]["id"]] == row["count"] for row in sample)

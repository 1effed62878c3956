"""The offline importer gives the graph that a load through Cypher gives."""

import pyarrow as pa
import pytest

import hinrec
from hinrec.crawl import open_crawl
from hinrec.graph.schema import Relation
from hinrec.graph.server import LocalServer
from hinrec.graph.server.importer import Importer, NotImportableError
from hinrec.graph.store import ledger
from hinrec.graph.store.connection import Connection
from hinrec.graph.store.writing import loading, offline
from hinrec.graph.tables import EdgeTable, NodeTable, Rows
from tests.databases import contents

TEXTS = ["", " a ", 'say "b", \\"c\\', "two\nlines\r\nor\rthree", "咖啡 🍵", "\ufeffx\x1f;", None]
NUMBERS = [0.1, 1e300, 5e-324, -0.0, float("inf"), 3.0, None]
IDS = ["007", "7", " 7", 'a,"b', "é", "-", "NA"]


@pytest.fixture
def dataset(tmp_path):
    """The sample, and tables of values that are awkward in a CSV file."""
    vectors = pa.array([[0.1, -2]] * 6 + [None], pa.list_(pa.float32()))
    nodes = pa.table({"id": IDS, "name": TEXTS, "per cent": NUMBERS, "vector": vectors})
    ends = {"source": IDS, "target": IDS[::-1], "rating": NUMBERS}
    lists = {
        "times": [[float("nan"), 1.5]] + [None] * 6,
        "by": [IDS] * 7,
        "shares": [[1.0] * 7] * 7,
    }
    edges = Rows.of(pa.table(ends | lists))
    with open_crawl(hinrec.write_sample(tmp_path / "sample", scale=0.1)) as crawl:
        crawl.dataset.nodes.append(NodeTable("Odd one", Rows.of(nodes)))
        crawl.dataset.edges.append(
            EdgeTable(Relation("Odd one", "SAW", "Odd one"), edges, "Odd one")
        )
        yield crawl.dataset


@pytest.fixture
def own(tmp_path):
    """A server that may be restarted."""
    server = LocalServer(tmp_path / "home")
    yield server
    if process := server.process():
        process.kill()


def test_it_gives_the_same_graph(connection, own, dataset, tmp_path, monkeypatch, caplog):
    loaded, expected = loading.load(connection, dataset, tmp_path), contents(connection)
    monkeypatch.setattr(offline, "MIN_EDGES", 0)
    caplog.set_level("DEBUG", "hinrec")
    at_restart = []

    def finish(connection, *rest, real=offline._finish):
        at_restart.extend(ledger.read(connection).entries)  # what a kill would leave
        real(connection, *rest)

    monkeypatch.setattr(offline, "_finish", finish)
    with Connection.open(own) as imported:
        assert loading.load(imported, dataset, tmp_path) == loaded
        assert [bool(entry.unfinished) for entry in at_restart] == [True]
        assert contents(imported) == expected
        constrained = imported.read("SHOW CONSTRAINTS YIELD labelsOrTypes")
        assert {label for ((label,),) in constrained} == {table.label for table in dataset.nodes}
        assert not [*own.home.glob("scratch-*"), *own.home.glob("staging")]

        def write_after_the_check():
            return imported.write("CREATE (:Late)") is not None

        assert not own.replace_database(tmp_path / "never used", write_after_the_check)
        assert imported.read("MATCH (n:Late) RETURN count(n)")[0][0] == 1


def test_a_graph_with_any_node_is_not_replaced(connection, dataset, monkeypatch):
    monkeypatch.setattr(offline, "MIN_EDGES", 0)
    connection.write("CREATE (:Mine)")
    assert offline.load(connection, dataset, None) is None


@pytest.mark.parametrize(
    "column",
    [{"a:int": [1.0]}, {"a": ["x\0"]}, {"a": [["x\x1fy"]]}, {"a": [[""]]}, {"a": [[], [1]]}],
)
def test_what_csv_would_change_is_left_to_cypher(column, tmp_path):
    with pytest.raises(NotImportableError):
        Importer(LocalServer.release, tmp_path).add_nodes("Thing", [pa.table(column)])


@pytest.mark.parametrize("text", ["one line", 'two\n"lines",\n'])
def test_the_importer_reads_node_files_larger_than_its_buffer(text, tmp_path):
    count = 400_000
    ids = pa.array(range(count))
    importer = Importer(LocalServer.release, tmp_path)
    columns = {"id": ids.cast(pa.string()), "text": pa.repeat(text, count), ":ID": ids}
    importer.add_nodes("Thing", [pa.table(columns)])
    importer.run()
    assert f"{count} nodes" in (tmp_path / "console.log").read_text()

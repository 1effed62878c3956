import networkx as nx
import pandas as pd
import pytest
from typer.testing import CliRunner

import hinrec
from hinrec.cli.main import app
from hinrec.errors import RequestError
from tests.networks import FRIEND, LOCATED, RATED, TINY, contents, network_of

RATINGS = pd.DataFrame(
    [(u, b, 1.0 + b % 5, 1e9 + u + b) for u in range(10) for b in range(u % 2, 20, 2)],
    columns=["user_id", "item_id", "rating", "time"],
)
NETWORK = network_of(TINY, {"User": {"ann": {"name": "Ann"}}})


def test_a_split_parts_the_pairs_and_keeps_their_values_and_the_type_of_their_ids():
    split = hinrec.split(RATINGS, train=0.9, validation=True)
    assert [len(part) for part in split.parts.values()] == [72, 18, 10]
    whole = pd.concat(split.parts.values()).sort_values(["source", "target"], ignore_index=True)
    assert whole.set_axis(RATINGS.columns, axis=1).equals(RATINGS)


def test_networkx_gets_every_node_and_edge(tmp_path):
    graph = hinrec.to_networkx(NETWORK)
    assert graph.nodes["User", "ann"] == {"name": "Ann", "label": "User", "id": "ann"}
    assert graph["User", "ann"]["Business", "b1"]["RATED"] == {"rating": 5, "type": "RATED"}
    assert (len(graph), graph.number_of_edges()) == (12, 12)
    (path,) = hinrec.write_dataset(NETWORK, tmp_path, "graphml")
    again = nx.read_graphml(path)
    assert {"User:7", "Business:7"} < set(again) and again.number_of_edges() == 12


def test_heterodata_is_valid_and_holds_the_test_pairs_apart():
    pytest.importorskip("torch_geometric")
    split = hinrec.split(RATINGS)
    data = hinrec.to_heterodata(split)
    store = data["User", "RATED", "Item"]
    assert data.validate() and store.rating.tolist() == split.train["rating"].tolist()
    assert [data["Item"].ids[at] for at in store.test_edge_index[1]] == list(split.test["target"])


def test_recbole_s_files_read_back_as_the_same_graph(tmp_path):
    hinrec.write_dataset(NETWORK, tmp_path / "tiny", "recbole", "User-Business")
    again = {str(k): v for k, v in contents(hinrec.connect(tmp_path / "tiny").network()).items()}
    wanted = contents(NETWORK)
    assert again["User-[RATED]->Item"] == wanted[RATED]
    assert wanted[FRIEND] in again.values() and wanted[LOCATED] in again.values()


def test_the_command_writes_lightgcn_s_files(tmp_path):
    crawl = hinrec.write_sample(tmp_path / "crawl", scale=0.1)
    options = ["--graph", crawl, "--target", "User-Movie", "--format", "lightgcn", "--train", 0.7]
    result = CliRunner().invoke(app, ["export", *map(str, [tmp_path, *options])])
    assert result.exit_code == 0, result.output
    users, items = (pd.read_csv(tmp_path / f"{n}_list.txt", sep=" ") for n in ("user", "item"))
    for name, part in hinrec.split(crawl, "User-Movie", train=0.7).parts.items():
        lines = [line.split() for line in (tmp_path / f"{name}.txt").read_text().splitlines()]
        pairs = [[users.org_id[int(u)], items.org_id[int(i)]] for u, *own in lines for i in own]
        assert pairs == part[["source", "target"]].to_numpy().tolist()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["recbol"], "Did you mean 'recbole'"), (["csv"], "target must be"), (["csv", "UBL"], "hop")],
)
def test_what_cannot_be_written_is_explained(tmp_path, arguments, message):
    with pytest.raises(RequestError, match=message):
        hinrec.write_dataset(NETWORK, tmp_path, *arguments)

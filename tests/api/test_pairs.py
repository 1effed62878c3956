import pytest

import hinrec
from hinrec.api import pairs
from hinrec.errors import HinrecError
from tests.networks import TINY, network_of

NETWORK = network_of(TINY)
ENDS = NETWORK.nodes["User"], NETWORK.nodes["Business"]


def read(tmp_path, text):
    (tmp_path / "test.txt").write_text(text)
    return pairs.read(tmp_path / "test.txt", "test", ENDS, ["rating"])


@pytest.mark.parametrize(
    "text",
    [
        "source,target,rating\n7,7,0\nNA,b2,4\n",
        "stars,target,source\n0,7,7\n4,b2,NA\n",
        "user;business;stars;when\n7;7;0;9\nNA;b2;4;9\n",
        "item,user,rating\n7,7,0\nb2,NA,4\n",
        "time;business_id;user_id;note\n9;7;7;0,0\n9;b2;NA;4,0\n",
        "7\t7\t0\t9\nNA\tb2\t4\t9\n",
    ],
)
def test_columns_go_by_name_or_by_place_with_or_without_a_header(tmp_path, text):
    assert read(tmp_path, text).to_numpy().tolist() == [["7", "7", 0], ["NA", "b2", 4]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("u,b,r\nann,b1,5\nann,b2,good\n", "line 3: .*'good' is not a number"),
        ("ann,b1,5\nann,b2,good\n", "line 2: the rating 'good' is not a number"),
        ("u,b,r\nann,b1,5\nann,,4\n", "line 3: b is blank"),
        ("u,b\nann,b1\n", "needs 3 columns"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, text, message):
    with pytest.raises(HinrecError, match=message):
        read(tmp_path, text)


def test_ratings_of_unknown_ids_are_predicted_and_counted(tmp_path):
    (tmp_path / "test.csv").write_text("source,target,rating\nann,b1,5\nzoe,b2,1\nann,new,2\n")
    options = {"test": tmp_path / "test.csv", "baselines": "mean", "features": []}
    table = hinrec.compare_mfhlt(NETWORK, "User-Business", **options).table
    mean = (4 + 3 + 2 + 4) / 4
    wanted = (abs(5 - mean) + abs(1 - mean) + abs(2 - mean)) / 3
    assert table.query("model == 'mean'")["MAE"].iloc[0] == pytest.approx(wanted)

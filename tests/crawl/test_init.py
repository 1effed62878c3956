import re

import pytest
import typer
from typer.testing import CliRunner

from hinrec.cli.init import init
from hinrec.crawl.drafting.draft import draft, write_draft
from hinrec.crawl.sample import write_sample
from hinrec.errors import CrawlError
from tests.crawl.crawls import read, write

CHINESE = {
    "comments.csv": '\ufeff用户,电影,评分,短评\nu1,远山,5,"画面\n漂亮"\nu2,远山,,无聊\n',
    "tags.csv": "电影,标签,类型\n远山,\"{'山', '雪'}\",剧情\u2009/\u2009冒险\n小河,set(),动画\n",
    "shops.csv": "商家,商区\r\n面馆,东区\r\n茶楼,东区\r\n".encode("gbk"),
}


def test_a_draft_finds_the_relations_of_the_sample(tmp_path):
    (write_sample(tmp_path, scale=0.2) / "crawl.toml").unlink()
    write_draft(tmp_path)
    crawl = read(tmp_path)
    assert {name for name in crawl.tables if "[" in name} == {
        "User-[RATED]->Movie",
        "User-[RATED]->Restaurant",
        "User-[FOLLOWS]->User",
        "User-[HAS_AGE]->Age",
        "User-[HAS_GENDER]->Gender",
        "Movie-[HAS_ACTOR]->Actor",
        "Movie-[HAS_GENRE]->Genre",
        "Movie-[HAS_TAG]->Tag",
        "Movie-[HAS_YEAR]->Year",
        "Restaurant-[DESCRIBED_AS]->Word",
        "Restaurant-[HAS_CUISINE]->Cuisine",
        "Restaurant-[HAS_PRICE]->Price",
    }
    assert crawl.authors == {"HAS_TAG": "User", "DESCRIBED_AS": "User"}
    assert crawl.rejected == []


def test_items_of_two_sites_stay_apart_and_test_rows_stay_out(tmp_path):
    rows = "1\t1\t5\t880000000\n1\t2\t3\t880000001\n"
    write_draft(
        write(tmp_path, dict.fromkeys(["book_ratings.dat", "music_ratings.dat", "a.test"], rows))
    )
    crawl = read(tmp_path)
    assert list(crawl.tables)[:3] == ["Book", "Music", "User"]
    assert crawl["User-[RATED]->Book"] == [("1", "1", 5, 880000000), ("1", "2", 3, 880000001)]


def test_what_cannot_be_settled_is_left_out_with_the_way_to_settle_it(tmp_path):
    rows = "user,item,rating,date\nann,a,1,01/02/2024\n"
    text = draft(write(tmp_path, CHINESE | {"rows.csv": rows})).text
    assert "# Left out: shops.csv, line 1" in text
    assert 'date_format = "%d/%m/%Y" or' in text


def test_the_command_drafts_once_and_never_overwrites(tmp_path):
    app = typer.Typer()
    app.command()(init)
    result = CliRunner().invoke(app, [str(write(tmp_path, CHINESE)), "--encoding", "shops.csv=gbk"])
    assert result.exit_code == 0
    assert re.search(r"用户-\[RATED]->电影 +2 +u1 -> 远山, rating 5", result.stdout)
    crawl = read(tmp_path)
    assert crawl["RATED"] == [("u1", "远山", 5), ("u2", "远山", None)]
    assert crawl.ids("Word") == sorted(["画面", "漂亮", "无聊"])
    assert crawl.ids("标签") == ["山", "雪"]
    assert crawl.ids("类型") == sorted(["剧情", "冒险", "动画"])
    assert crawl.ids("商区") == ["东区"]
    before = (tmp_path / "crawl.toml").read_bytes()
    with pytest.raises(CrawlError, match="exists already"):
        write_draft(tmp_path)
    assert (tmp_path / "crawl.toml").read_bytes() == before


def test_a_folder_without_tables_gets_no_draft(tmp_path):
    with pytest.raises(CrawlError, match="no table"):
        write_draft(write(tmp_path, {"README.md": "Hello"}))
    assert not (tmp_path / "crawl.toml").exists()


def test_a_draft_keeps_user_names_for_linking_and_banded_numbers_for_filters(tmp_path):
    rows = "".join(f"{n},fan{n},{20 + n}\n" for n in range(21))
    text = draft(write(tmp_path, {"users.csv": "user_id,username,age\n" + rows})).text
    assert 'name = "username"\nnumbers = ["age"]' in text
    assert "bands = [25, 30, 35]" in text


def test_a_draft_uses_no_password(tmp_path):
    text = draft(write(tmp_path, {"users.csv": "user_id,password\n1,abc\n2,abc\n3,xyz\n"})).text
    assert "password (it looks secret)" in text
    assert '"password"' not in text

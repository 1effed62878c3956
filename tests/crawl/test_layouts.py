"""Made-up rows in the shapes of public data sets."""

import json
import tomllib
from importlib.resources import files

import pytest

from hinrec.crawl import layouts
from hinrec.crawl.drafting.draft import write_draft
from hinrec.crawl.parsing import validate
from hinrec.crawl.sample import write_sample
from tests.crawl.crawls import read, write, zipped


def lines(*records):
    return "\n".join(map(json.dumps, records))


def tabs(*rows):
    return "".join(row.replace(",", "\t") + "\r\n" for row in rows).encode("latin-1")


REVIEW = {"user_id": "u", "business_id": "b", "stars": 4, "text": "Warm", "date": "1970-01-02"}
SHOP = {"business_id": "b", "name": "Hut", "city": "Reno", "stars": 4.5}
YELP = {
    "RATED": [("u", "b", 4, 86400)],
    "Business": [("b", "Hut")],
    "IN_CATEGORY": [("b", "Bars"), ("b", "Tea")],
    "PRICED": [("b", "2")],
    "FRIEND": [("u", "v")],
    "DESCRIBED_AS": [("b", "warm", 1, ["u"], [1])],
}
MOVIE = {
    "RATED": [("1", "2", 4, 880000000)],
    "Movie": [("2", "Été (1995)", 1995)],
    "HAS_GENRE": [("2", "Action")],
}
AMAZON = {"RATED": [("A", "007", 4, 1400000000)], "IN_CATEGORY": [("007", "Pots, Pans")]}

APOC_NODES = [
    {"type": "node", "id": "0", "labels": ["User"]},
    {"type": "node", "id": "1", "labels": ["Film"], "properties": {"title": "Sky", "tags": ["a"]}},
]
APOC_EDGE = {"type": "relationship", "id": "0", "label": "RATED", "properties": {"stars": 3}}
APOC_EDGE |= {"start": {"id": "0"}, "end": {"id": "1"}}
APOC = {"Film": [("1", "Sky")], "RATED": [("0", "1", 3)], "HAS_TAG": [("1", "a")]}

LAYOUTS = {
    "yelp-old": (
        {
            "yelp_academic_dataset_review.json": lines(REVIEW),
            "yelp_academic_dataset_business.json": lines(
                SHOP | {"categories": ["Tea", "Bars"], "attributes": {"Price Range": 2}}
            ),
            "yelp_academic_dataset_user.json": lines(
                {"user_id": "u", "name": "U", "friends": ["v"]}
            ),
        },
        YELP,
    ),
    "yelp-current": (
        {
            "review.json": lines(REVIEW),
            "business.json": lines(
                SHOP | {"categories": "Tea, Bars", "attributes": {"RestaurantsPriceRange2": "2"}}
            ),
            "user.json": lines(
                {"user_id": "u", "name": "U", "friends": "v"}, {"user_id": "v", "friends": "None"}
            ),
            "tip.json": lines(REVIEW | {"user_id": "v"}),
        },
        YELP | {"TIPPED": [("v", "b", 86400)]},
    ),
    "movielens-100k": (
        {
            "u.data": tabs("1,2,4,880000000"),
            "u.item": ("2|Été (1995)|01-Jan-1995||url|0|1" + "|0" * 17).encode("latin-1"),
            "u.user": "1|24|F|writer|00000",
        },
        MOVIE | {"AGED": [("1", "18 to 25")]},
    ),
    "movielens-1m": (
        {
            "ratings.dat": "1::2::4::880000000",
            "movies.dat": "2::Été (1995)::Action".encode("latin-1"),
            "users.dat": "1::F::18::4::00000",
        },
        MOVIE | {"IS": [("1", "F")]},
    ),
    "movielens-10m": (
        {
            "ratings.dat": "1::2::4::880000000",
            "movies.dat": "2::Été (1995)::Action",
            "tags.dat": "1::2::slow::1",
        },
        MOVIE | {"HAS_TAG": [("2", "slow", 1, ["1"], [1])]},
    ),
    "movielens-latest": (
        {
            "ml.zip": zipped(
                {
                    "ml/ratings.csv": "userId,movieId,rating,timestamp\n1,2,4.0,880000000",
                    "ml/movies.csv": "movieId,title,genres\n2,Été (1995),Action\n"
                    "2,Été (1995),(no genres listed)",
                    "ml/tags.csv": "userId,movieId,tag,timestamp\n1,2,slow,880000000",
                }
            )
        },
        MOVIE | {"HAS_TAG": [("2", "slow", 1, ["1"], [1])]},
    ),
    "hetrec-movielens": (
        {
            "user_ratedmovies-timestamps.dat": tabs(
                "userID,movieID,rating,timestamp", "1,2,4,880000000000"
            ),
            "user_ratedmovies.dat": tabs("userID,movieID,rating", "1,2,4", "1,9,4"),
            "movies.dat": tabs("id,title,year", "2,Été (1995),1995"),
            "movie_genres.dat": tabs("movieID,genre", "2,Action"),
        },
        MOVIE,
    ),
    "hetrec-lastfm": (
        {
            "user_artists.dat": tabs("userID,artistID,weight", "1,2,30"),
            "user_taggedartists.dat": tabs("userID,artistID,tagID", "1,2,3"),
            "tags.dat": tabs("tagID,tagValue", "3,français"),
        },
        {
            "LISTENED": [("1", "2", 30)],
            "HAS_TAG": [("2", "3", 1, ["1"], [1])],
            "Tag": [("3", "français")],
        },
    ),
    "hetrec-delicious": (
        {
            "user_taggedbookmarks-timestamps.dat": tabs(
                "userID,bookmarkID,tagID,timestamp", "1,2,3,880000000000"
            )
        },
        {"BOOKMARKED": [("1", "2", 880000000)], "USED_TAG": [("1", "3", 1, ["2"], [1])]},
    ),
    "amazon-2018": (
        {
            "Pots_5.json": lines(
                {"reviewerID": "A", "asin": "007", "overall": 4.0, "unixReviewTime": 1400000000}
            ),
            "meta_Pots.json": repr(
                {"asin": "007", "title": "Pot", "categories": [["Pots, Pans"]], "price": 19.9}
            ),
        },
        AMAZON | {"PRICED": [("007", "10 to 25")]},
    ),
    "amazon-2023": (
        {
            "Pots.jsonl": lines(
                {"user_id": "A", "parent_asin": "007", "rating": 4.0, "timestamp": 1400000000000}
            ),
            "meta_Pots.jsonl": lines(
                {"parent_asin": "007", "title": "Pot", "categories": ["Pots, Pans"]}
            ),
        },
        AMAZON,
    ),
    "recbole": (
        {
            "toy.inter": tabs("user_id:token,item_id:token,rating:float", "1,2,4"),
            "toy.item": tabs(
                "item_id:token,movie_title:token_seq,class:token_seq,cost:float",
                "2,Big Sky,War Drama,3",
            ),
            "toy.kg": tabs(
                "head_id:token,relation_id:token,tail_id:token", "e,actor,f", "e,writer,g"
            ),
            "toy.link": tabs("item_id:token,entity_id:token", "2,e"),
        },
        {
            "Item": [("2", "Big Sky", 3)],
            "HAS_CLASS": [("2", "Drama"), ("2", "War")],
            "writer": [("e", "g")],
        },
    ),
    "yelp-without-reviews": (
        {
            "business.json": lines(SHOP | {"categories": "Tea, Beer, Wine & Spirits, Bars"}),
            "tip.json": lines(REVIEW),
        },
        {"IN_CATEGORY": [("b", "Bars"), ("b", "Beer, Wine & Spirits"), ("b", "Tea")]},
    ),
    "amazon-price-range": (
        {
            "Pots.json": lines({"reviewerID": "A", "asin": "7", "overall": 4, "unixReviewTime": 1}),
            "meta_Pots.json": lines({"asin": "7", "title": "Pot", "price": "$8.00 - $14.00"}),
        },
        {"PRICED": [("7", "10 to 25")]},
    ),
    "recbole-renamed": (
        {
            "a.train.inter": tabs(
                "song:token,user:token,label:float,count:float", "s,u,1.0,3", "t,u,0.0,1"
            ),
            "a.valid.inter": tabs("song:token,user:token,label:float,count:float", "v,u,1.0,1"),
            "a.item": "mood:token_seq\tsong:token\tv:float_seq\nVery Calm, Sad\ts\t0.5 1",
        },
        {
            "INTERACTED": [("u", "s", 3)],
            "HAS_MOOD": [("s", "Sad"), ("s", "Very Calm")],
            "Item": [("s", [0.5, 1])],
        },
    ),
    "neo4j-admin-composite-ids": (
        {
            "a.csv": ":ID{label:Shop},:ID{label:Shop},name\n1,11,Hut\n11,1,Inn",
            "near.csv": ":START_ID,:START_ID,:END_ID,:END_ID\n1,11,11,1",
        },
        {"Shop": [("11|1", "Inn"), ("1|11", "Hut")], "NEAR": [("1|11", "11|1")]},
    ),
    "neo4j-admin-concatenated-ids": (
        {"shops.csv": "a:ID,b:ID\naa,1\nbb,2", "near.csv": ":START_ID,:END_ID\naa1,bb2"},
        {"Shop": [("aa1",), ("bb2",)], "NEAR": [("aa1", "bb2")]},
    ),
    "biocypher": (
        {
            "Gene-header.csv": ":ID;name;tags:string[];:LABEL",
            "Gene-part000.csv": "g;'it''s; long';'a|b';Entity|Gene\nh;'x';;Entity|Gene",
            "Binds-header.csv": ":START_ID;:END_ID;:TYPE",
            "Binds-part000.csv": "g;h;Binds",
        },
        {
            "Gene": [("g", "it's; long"), ("h", "x")],
            "HAS_TAG": [("g", "a"), ("g", "b")],
            "Gene-[Binds]->Gene": [("g", "h")],
        },
    ),
    "apoc-csv": (
        {
            "all.csv": "_id,_labels,name,rating,_start,_end,_type,rating\n0,:User,Ann,,,,,\n"
            "1,:Film,Sky,7.5,,,,\n2,:Book,Sea,,,,,\n,,,,0,1,RATED,4\n,,,,0,2,RATED,2\n"
        },
        {
            "Film": [("1", "Sky", 7.5)],
            "User-[RATED]->Film": [("0", "1", 4)],
            "User-[RATED]->Book": [("0", "2", 2)],
        },
    ),
    "apoc-json": ({"all.json": lines(*APOC_NODES, APOC_EDGE)}, APOC),
    "apoc-json-object": ({"all.json": lines({"nodes": APOC_NODES, "rels": [APOC_EDGE]})}, APOC),
    "neo4j-admin": (
        {
            "nodes.csv": "id:ID,name,genres:String[],year:int,:LABEL\n"
            "m,Sky,a;b,1999,Movie\np,Pat,,,Person;Star",
            "actor.csv": '":START_ID",":END_ID"\nm,p',
            "users_header.csv": "id:ID(User)",
            "users_part1.csv": "m",
            "links.csv": ":START_ID(User),stars:float,:END_ID,:TYPE\nm,4,m,RATED\nm,,p,LIKES",
        },
        {
            "Movie": [("m", "Sky", 1999)],
            "Movie-[HAS_GENRE]->Genre": [("m", "a"), ("m", "b")],
            "Movie-[ACTOR]->Person": [("m", "p")],
            "User-[RATED]->Movie": [("m", "m", 4)],
        },
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_known_layout_needs_no_manifest(tmp_path, name):
    content, expected = LAYOUTS[name]
    crawl = read(write(tmp_path, content))
    assert {key: crawl[key] for key in expected} == expected
    assert crawl.rejected == []


@pytest.mark.parametrize("name", ["movielens-100k", "neo4j-admin", "biocypher", "apoc-csv"])
def test_a_layout_written_out_gives_the_same_graph(tmp_path, name):
    known = read(write(tmp_path, LAYOUTS[name][0]))
    write_draft(tmp_path)
    assert read(tmp_path) == known


def test_every_layout_is_a_valid_manifest():
    found = [each for each in files(layouts).iterdir() if ".toml" in each.name]
    assert found
    for each in found:
        layout = tomllib.loads(each.read_text(encoding="utf-8"))
        layout.pop("recognised_by", None)
        assert validate(layout).edges


def test_a_manifest_among_the_layouts_is_all_that_a_new_one_takes(tmp_path, monkeypatch):
    crawl = write_sample(tmp_path / "crawl", scale=0.1)
    manifest = crawl / "crawl.toml"
    with manifest.open("a", encoding="utf-8") as file:
        file.write('[[nodes]]\nfile = "movies.csv"\nlabel = "Film"\nid = "movie"\n')
        file.write('properties = { called = "title" }\n')
    expected = read(crawl)
    manifest.rename(tmp_path / "new.toml")
    monkeypatch.setattr(layouts, "resources", lambda package: tmp_path)
    assert read(crawl) == expected


def test_files_that_a_layout_passes_over_are_named(tmp_path, caplog):
    caplog.set_level("INFO")
    read(write(tmp_path, {"u.data": "1\t2\t3\t4", "extra.csv": "a,b"}))
    assert "movielens-100k layout. Not read: extra.csv." in caplog.text


def test_a_type_that_joins_several_labels_gives_a_relation_for_each(tmp_path):
    content = {"n.csv": "id:ID,:LABEL\na,A\nb,B\nc,B", "r.csv": ":START_ID,:END_ID\na,a\na,b\nb,c"}
    crawl = read(write(tmp_path, content))
    assert {name: rows for name, rows in crawl.tables.items() if "[" in name} == {
        "A-[R]->A": [("a", "a")],
        "A-[R]->B": [("a", "b")],
        "B-[R]->B": [("b", "c")],
    }

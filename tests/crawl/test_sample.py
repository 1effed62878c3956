import pytest

from hinrec.crawl.sample import generate, write_sample
from hinrec.errors import CrawlError
from tests.crawl.crawls import read, write


def test_the_sample_loads_whole_and_its_tastes_show(tmp_path):
    crawl, planted = read(write_sample(tmp_path)), generate().planted
    assert crawl.rejected == []
    assert crawl.authors == {"HAS_TAG": "User", "USED_TAG": "Movie", "DESCRIBED_AS": "User"}
    assert len({name for _, name, _, _ in crawl["Movie"]}) == 200
    assert all(plot and 1980 <= year < 2022 for *_, plot, year in crawl["Movie"])
    for label in "Movie", "Restaurant":
        stars = {True: [], False: []}
        for user, item, rating, _ in crawl[f"User-[RATED]->{label}"]:
            stars[planted["User"][user] == planted[label][item]].append(rating)
        liked, other = (sum(stars[same]) / len(stars[same]) for same in (True, False))
        assert liked > other + 1
    tags = crawl["HAS_TAG"]
    fitting = [row for row in tags if planted["Movie"][row[0]] == planted["Tag"][row[1]]]
    assert sum(sum(row[-1]) for row in fitting) > 0.85 * sum(sum(row[-1]) for row in tags)


def test_the_seed_decides_the_sample():
    first, again, other = (generate(seed, 0.1).tables["movie_ratings.csv"] for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


def test_only_an_earlier_sample_is_overwritten(tmp_path):
    write_sample(write_sample(tmp_path / "sample", scale=0.1), scale=0.1)
    with pytest.raises(CrawlError, match="would replace"):
        write_sample(write(tmp_path, {"users.csv": "mine"}), scale=0.1)
    assert (tmp_path / "users.csv").read_text() == "mine"

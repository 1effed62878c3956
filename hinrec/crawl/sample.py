"""A generated crawl of a movie site and a restaurant site, with tastes planted in it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.resources import files
from itertools import count, islice, product
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from hinrec.crawl.manifest import MANIFEST
from hinrec.crawl.tastes import ADJECTIVES, ANIMALS, PRAISE, TASTES
from hinrec.errors import CrawlError

USERS, MOVIES, RESTAURANTS = 300, 200, 100
NOISE = 0.1
"""The share of tags, actors and words that come from another taste."""


@dataclass(frozen=True)
class Sample:
    tables: dict[str, pd.DataFrame]
    """The rows of each file."""
    planted: dict[str, dict[str, int]]
    """By label and id, a node's main taste: its position in `TASTES`."""


def write_sample(folder: str | PathLike[str], seed: int = 0, scale: float = 1.0) -> Path:
    """Write the sample as a crawl folder. Only an earlier sample is ever overwritten."""
    folder, tables = Path(folder), generate(seed, scale).tables
    manifest = files("hinrec.crawl").joinpath("sample.toml").read_bytes()
    present = (folder / MANIFEST).read_bytes() if (folder / MANIFEST).is_file() else b""
    ours = _without_properties(present) == _without_properties(manifest)
    if not ours and any((folder / name).exists() for name in (MANIFEST, *tables)):
        raise CrawlError(f"{folder} holds files that the sample would replace. Name a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MANIFEST).write_bytes(manifest)
    for name, table in tables.items():
        table.to_csv(folder / name, index=False, lineterminator="\n")
    return folder


def _without_properties(manifest: bytes) -> bytes:
    """The samples of different releases differ only in their nodes' properties."""
    return re.sub(rb"(?m)^(numbers|text) = .*\n", b"", manifest)


def generate(seed: int = 0, scale: float = 1.0) -> Sample:
    """A tenth of the users rate no restaurant, and no one rates the last five restaurants."""
    generator = _Generator(np.random.default_rng(seed), scale)
    tables = {
        "users.csv": generator.users,
        "movies.csv": generator.movies,
        "restaurants.csv": generator.restaurants,
        "movie_ratings.csv": generator.movie_ratings(),
        "restaurant_ratings.csv": generator.restaurant_ratings(),
        "follows.csv": generator.follows(),
    }
    nodes = {
        "User": generator.users,
        "Movie": generator.movies,
        "Restaurant": generator.restaurants,
    }
    planted = {
        label: dict(zip(table.iloc[:, 0], _tastes(len(table)).tolist(), strict=True))
        for label, table in nodes.items()
    }
    words = {
        "Tag": _TAGS,
        "Actor": _ACTORS,
        "Word": _DISHES,
        "Genre": _GENRES,
        "Cuisine": _CUISINES,
    }
    for label, pools in words.items():
        planted[label] = {word: taste for taste, pool in enumerate(pools) for word in pool}
    return Sample(tables, planted)


_TAGS = [taste.tags.split() for taste in TASTES]
_DISHES = [taste.dishes.split() for taste in TASTES]
_ACTORS = [[f"{word} {taste.role}" for word in ADJECTIVES.split()[:8]] for taste in TASTES]
_GENRES = [[taste.genre] for taste in TASTES]
_CUISINES = [[taste.cuisine] for taste in TASTES]


class _Generator:
    def __init__(self, random: np.random.Generator, scale: float) -> None:
        self.random = random
        users, movies, places = (max(20, round(n * scale)) for n in (USERS, MOVIES, RESTAURANTS))
        main = np.eye(len(TASTES))[_tastes(users)]
        self.preference = 0.65 * main + 0.35 * random.dirichlet([0.3] * len(TASTES), users)
        self.user_bias = random.normal(0, 0.35, users)
        self.users = self._users(users)
        self.movies = self._movies(movies)
        self.restaurants = self._restaurants(places)

    def movie_ratings(self) -> pd.DataFrame:
        counts = 8 + self.random.geometric(1 / 16, len(self.users))
        ratings, tastes = self._ratings(self.movies["movie"], counts)
        ratings["tags"] = [
            "|".join(self._draw(_TAGS, taste, self.random.integers(1, 4) * (chance < 0.2 * stars)))
            for taste, stars, chance in zip(
                tastes, ratings["stars"] - 1, self.random.random(len(tastes)), strict=True
            )
        ]
        return ratings

    def restaurant_ratings(self) -> pd.DataFrame:
        counts = 1 + self.random.geometric(1 / 5, len(self.users))
        counts[len(counts) - len(counts) // 10 :] = 0
        ratings, tastes = self._ratings(self.restaurants["restaurant"][:-5], counts)
        ratings["comment"] = [
            f"{PRAISE[stars - 1].title()}: {', '.join(self._draw(_DISHES, taste, 3))}."
            for taste, stars in zip(tastes, ratings["stars"], strict=True)
        ]
        return ratings

    def follows(self) -> pd.DataFrame:
        """Most people follow the well-known of their own taste."""
        ids, tastes = self.users["user"].to_numpy(), _tastes(len(self.users))
        popularity = self._popularity(len(ids), spread=1.2)
        pairs = [
            (ids[user], ids[other])
            for user, taste in enumerate(tastes)
            for other in self._choose(popularity, np.eye(len(TASTES))[taste] + 0.04, 6)
            if other != user
        ]
        return pd.DataFrame(pairs, columns=["user", "followee"])

    def _users(self, size: int) -> pd.DataFrame:
        handles = self._names(ADJECTIVES.lower().split(), ANIMALS.split(), "{}_{}", "_", size)
        ages = np.array([taste.age for taste in TASTES])[_tastes(size)]
        return pd.DataFrame(
            {
                "user": _ids("u", size),
                "handle": handles,
                "age": np.maximum(16, self.random.normal(ages, 8)).astype(int),
                "gender": self.random.choice(["female", "male"], size),
            }
        )

    def _movies(self, size: int) -> pd.DataFrame:
        tastes = _tastes(size)
        titles = [
            self._names(ADJECTIVES.split(), t.nouns.split(), "The {} {}", " ", size) for t in TASTES
        ]
        genres = [{*_GENRES[taste], *self._draw(_GENRES, taste, 2)} for taste in tastes]
        return pd.DataFrame(
            {
                "movie": _ids("m", size),
                "title": [titles[taste][n // len(TASTES)] for n, taste in enumerate(tastes)],
                "genres": ["|".join(sorted(each)) for each in genres],
                "actors": ["|".join(self._draw(_ACTORS, taste, 4)) for taste in tastes],
                "year": 1980 + np.arange(size) * 17 % 42,
                "description": [_description(n, taste) for n, taste in enumerate(tastes)],
            }
        )

    def _restaurants(self, size: int) -> pd.DataFrame:
        tastes = _tastes(size)
        signs = self._names(ADJECTIVES.split(), ANIMALS.title().split(), "{} {}", " ", size)
        prices = [TASTES[t].price for t in tastes] * self.random.lognormal(0, 0.25, size)
        return pd.DataFrame(
            {
                "restaurant": _ids("r", size),
                "name": [
                    f"{sign} {TASTES[t].venue}" for sign, t in zip(signs, tastes, strict=True)
                ],
                "cuisine": [TASTES[taste].cuisine for taste in tastes],
                "price": [f"${price:.0f}" for price in prices],
            }
        )

    def _ratings(self, items: pd.Series, counts: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
        """People mostly pick what is to their taste, and give it more stars."""
        popularity, quality = (
            self._popularity(len(items), 0.7),
            self.random.normal(0, 0.35, len(items)),
        )
        picks = [
            self._choose(popularity, preference + 0.06, min(wanted, len(items) // 3))
            for preference, wanted in zip(self.preference, counts, strict=True)
        ]
        users, chosen = np.repeat(range(len(picks)), list(map(len, picks))), np.concatenate(picks)
        tastes = _tastes(len(items))[chosen]
        stars = 2.3 + 2.8 * self.preference[users, tastes] + self.user_bias[users] + quality[chosen]
        stars += self.random.normal(0, 0.4, len(stars))
        columns = {
            "user": self.users["user"].to_numpy()[users],
            items.name: items.to_numpy()[chosen],
            "stars": stars.round().clip(1, 5).astype(int),
            "date": np.datetime64("2022-01-01") + self.random.integers(0, 1000, len(stars)),
        }
        return pd.DataFrame(columns), tastes

    def _popularity(self, size: int, spread: float) -> list[np.ndarray]:
        """For each taste, the running share of attention that its nodes get."""
        weights = self.random.lognormal(0, spread, size)
        sums = [weights[taste :: len(TASTES)].cumsum() for taste in range(len(TASTES))]
        return [each / each[-1] for each in sums]

    def _choose(
        self, popularity: list[np.ndarray], preference: np.ndarray, most: int
    ) -> np.ndarray:
        """Distinct nodes: first a taste by `preference`, then one of its nodes by popularity."""
        counts = self.random.multinomial(most, preference / preference.sum())
        picks = [
            taste + len(TASTES) * popularity[taste].searchsorted(self.random.random(wanted))
            for taste, wanted in enumerate(counts)
        ]
        return np.unique(np.concatenate(picks))

    def _draw(self, pools: list[list[str]], taste: int, most: int) -> Iterable[str]:
        words = []
        for draw, other, which in self.random.random((most, 3)):
            pool = pools[int(other * len(pools)) if draw < NOISE else taste]
            words.append(pool[int(which * len(pool))])
        return dict.fromkeys(words)

    def _names(
        self, firsts: list[str], lasts: list[str], form: str, gap: str, size: int
    ) -> list[str]:
        """Distinct names. When the pairs of words run out, they come again with a number."""
        names = self.random.permutation([form.format(*pair) for pair in product(firsts, lasts)])
        endless = (f"{name}{gap}{n}" if n > 1 else str(name) for n in count(1) for name in names)
        return list(islice(endless, size))


def _description(movie: int, taste: int) -> str:
    """A sentence in the words of the movie's taste."""
    tags, nouns, n = _TAGS[taste], TASTES[taste].nouns.lower().split(), movie // len(TASTES)
    first, second = tags[n % len(tags)], tags[(n + 1 + n % 3) % len(tags)]
    hero, noun = TASTES[taste].role.lower(), nouns[n % len(nouns)]
    return f"The {hero} and the {noun}: a story of {first} and {second}."


def _tastes(size: int) -> np.ndarray:
    """The nodes of a label take the tastes in turn."""
    return np.arange(size) % len(TASTES)


def _ids(prefix: str, size: int) -> list[str]:
    return [f"{prefix}{number}" for number in range(1, size + 1)]

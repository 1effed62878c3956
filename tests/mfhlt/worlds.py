"""Networks for MFHLT's tests: the generated sample, and a small one with two sites."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from hinrec import mfhlt
from hinrec.crawl import open_crawl
from hinrec.crawl.sample import write_sample
from hinrec.graph.metapath import parse
from hinrec.graph.schema import Relation
from hinrec.model import splits
from hinrec.model.metrics import rmse
from hinrec.model.queries import Queries
from tests.networks import CATEGORY, FOLLOWS, LOCATED, RATED, network_of

WATCHED = Relation("User", "RATED", "Movie")
TAGGED = Relation("Movie", "HAS_TAG", "Tag")


def fit(network, target="User-Business", **options):
    return mfhlt.fit(network, parse(target, network.schema), **options)


def error(model, split):
    return rmse(answers(model, split)["prediction"], split.ratings)


def answers(model, split):
    everyone = Queries.everyone(model.training)
    return model.scorer.predict(everyone, split.sources, split.targets)


def all_ratings(model):
    """Sources × targets."""
    pairs = np.indices(model.training.shape).reshape(2, -1)
    found = model.scorer.predict(Queries.everyone(model.training), *pairs)
    return found["prediction"].reshape(model.training.shape)


def held_out(network, target="User-Business"):
    return splits.at_random(network, parse(target, network.schema), 0.2, seed=5)


def two_sites(users=40, items=24, density=0.4, seed=0):
    """Edges in which u likes the items i with i % 2 == u % 2, and some users are more generous.

    Businesses are rated about 1 to 5 and movies about 20 to 100.
    """
    random = np.random.default_rng(seed)
    generous = random.normal(0, 0.6, users)

    def rated(kind, scale):
        return [
            (f"u{u}", f"{kind}{i}", scale * (2.3 + generous[u] + 1.4 * (u % 2 == i % 2) + noise))
            for u in range(users)
            for i, noise in enumerate(random.normal(0, 0.3, items))
            if random.random() < density
        ]

    def words(owner, kind, count):
        drawn = [(i, random.choice(4, 2, replace=False)) for i in range(count - 1)]
        return [(f"{owner}{i}", f"{kind}{2 * word + i % 2}") for i, own in drawn for word in own]

    return {
        RATED: rated("b", 1),
        WATCHED: rated("m", 20),
        CATEGORY: words("b", "c", items),
        TAGGED: words("m", "t", items),
        FOLLOWS: words("u", "u", users),
        LOCATED: [(f"b{i}", f"l{i % 3}") for i in range(items - 2)],
    }


@cache
def small():
    return network_of(two_sites())


@cache
def sample():
    with TemporaryDirectory() as folder, open_crawl(write_sample(Path(folder) / "s")) as crawl:
        return crawl.network()


@cache
def sample_model(preset="default"):
    return fit(sample(), "User-Restaurant", preset=preset)

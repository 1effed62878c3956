"""A made-up town with planted tastes, for testing hybrids."""

import numpy as np

from tests.networks import CATEGORY, FRIEND, LOCATED, RATED

TASTES = 4


def town(users=120, businesses=80, seed=0):
    """User `u5` and business `b9` have taste 5 % 4 = 9 % 4. Friends and categories follow it."""
    random = np.random.default_rng(seed)
    appeal = random.uniform(0.3, 1.5, businesses)
    rated = [
        (f"u{u}", f"b{b}", float(random.integers(1, 6)), float(random.integers(1000)))
        for u in range(users)
        for b in range(businesses)
        if random.random() < appeal[b] * (0.4 if u % TASTES == b % TASTES else 0.03)
    ]
    friends = [
        (f"u{u}", f"u{(u + TASTES * step) % users}")
        for u in range(users)
        for step in random.integers(1, users // TASTES, 3)
    ]
    return {
        RATED: rated,
        FRIEND: friends,
        CATEGORY: [
            (f"b{b}", f"c{b % TASTES + TASTES * (b // TASTES % 5)}") for b in range(businesses)
        ],
        LOCATED: [(f"b{b}", f"l{b % 3}") for b in range(businesses)],
    }


def all_scores(model):
    """Sources × targets, for the sources that were added since the fit too."""
    return model.scorer.score(model.queries(model.sources.id_array))


def tastes(ids):
    return np.array([int(id[1:]) % TASTES for id in ids])

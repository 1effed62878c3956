"""A generated network of any size, with hubs: a few huge cities, best-sellers and celebrities.

Users grow in step with the edges, and the catalogue with their square root, as MovieLens does.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from hinrec.graph.schema import Relation

TASTES = 40


def write_network(folder: Path, edges: int, seed: int = 0) -> Path:
    """Write a crawl of about `edges` distinct edges: 80% ratings, and most of the rest follows."""
    random = np.random.default_rng(seed)
    users, items = edges // 50, int(5 * edges**0.5)
    user_taste, item_taste = random.integers(TASTES, size=users), np.arange(items) % TASTES

    def hubs(size: int, count: int, power: float) -> np.ndarray:
        weights = (np.arange(size) + 3.0) ** -power
        return random.choice(size, count, p=weights / weights.sum())

    def distinct(sources: np.ndarray, targets: np.ndarray, count: int) -> pd.DataFrame:
        return pd.DataFrame({"source": sources, "target": targets}).drop_duplicates()[:count]

    raters, picks = hubs(users, edges, 0.6), hubs(items, edges, 0.8)
    own = np.minimum(picks // TASTES * TASTES + user_taste[raters], items - 1)
    rated = distinct(raters, np.where(random.random(edges) < 0.4, own, picks), edges * 4 // 5)
    stars = (
        random.normal(3.4, 0.4, users)[rated["source"]]
        + random.normal(0, 0.4, items)[rated["target"]]
        + 0.8 * (user_taste[rated["source"]] == item_taste[rated["target"]])
        + random.normal(0, 0.7, len(rated))
    )
    follows = distinct(hubs(users, edges // 4, 0.4), hubs(users, edges // 4, 0.9), edges // 5)
    every = np.arange(items)
    tables = {
        Relation("User", "RATED", "Business"): rated.assign(rating=stars.round().clip(1, 5)),
        Relation("User", "FOLLOWS", "User"): follows,
        Relation("Business", "LOCATED_IN", "Location"): distinct(
            every, hubs(200, items, 1.5), items
        ),
        Relation("Business", "IN_CATEGORY", "Category"): distinct(
            np.tile(every, 2), np.r_[item_taste, TASTES + hubs(500, items, 1.2)], 2 * items
        ),
    }
    folder.mkdir(parents=True)
    for relation, table in tables.items():
        table.to_csv(folder / f"{relation.type}.csv", index=False)
    (folder / "crawl.toml").write_text("".join(map(_entry, tables)))
    return folder


def _entry(relation: Relation) -> str:
    rating = 'rating = "rating"\n' if relation.type == "RATED" else ""
    return (
        f'[[edges]]\nfile = "{relation.type}.csv"\ntype = "{relation.type}"\n{rating}'
        f'from = {{ label = "{relation.source}", column = "source" }}\n'
        f'to = {{ label = "{relation.target}", column = "target" }}\n'
    )

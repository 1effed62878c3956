"""A made-up shop's event log, with planted tastes, carts before purchases, and repeat buying."""

import numpy as np
import pandas as pd

TASTES = 6


def purchases(users=400, items=300, visits=12, repeat=0.0, seed=0):
    """A row per event. Most purchases were carted earlier, and some carts are abandoned."""
    random, rows = np.random.default_rng(seed), []
    for user in range(users):
        bought = []
        for time in np.sort(random.uniform(1e9, 1.1e9, visits)):
            item = random.integers(items // TASTES) * TASTES + user % TASTES
            if bought and random.random() < repeat:
                item = random.choice(bought)
            elif item in bought:
                continue
            if random.random() < 0.7:
                rows.append((f"u{user}", f"i{item}", "CARTED", time - random.uniform(1e4, 3e6)))
            if random.random() < 0.8:
                rows.append((f"u{user}", f"i{item}", "BOUGHT", time))
                bought.append(item)
    return pd.DataFrame(rows, columns=["user", "item", "type", "time"])


def crawl(events):
    ends = {"from": {"label": "User", "column": "user"}, "to": {"label": "Item", "column": "item"}}
    edges = [
        {"file": rows, "type": type, "time": "time", **ends}
        for type, rows in events.groupby("type")
    ]
    return {"name": "shop", "edges": edges}


def last_purchase_held_out(events):
    """Everything before each user's last purchase, and those purchases."""
    last = events[events["type"] == "BOUGHT"].sort_values("time").groupby("user").tail(1)
    limits = events["user"].map(last.set_index("user")["time"])
    return events[events["time"] < limits], last


def recall(model, held_out):
    lists = model.recommend(held_out["user"], popular_if_unknown=True)
    hits = lists.merge(held_out, left_on=["source", "target"], right_on=["user", "item"])
    return len(hits) / len(held_out)

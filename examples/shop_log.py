"""Writes a made-up shop's products.csv and events.csv into a folder, for docs/live.md.

python examples/shop_log.py shop
"""

import csv
import random
import sys
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

CATEGORIES = ["Tea", "Coffee", "Cycling", "Garden", "Puzzles", "Baking"]
BRANDS = ["Alder", "Birch", "Cedar", "Dogwood", "Elm"]
PRODUCTS, CUSTOMERS = 120, 300


def products() -> Iterator[tuple]:
    yield "product", "name", "category", "brand", "price"
    for number in range(PRODUCTS):
        category, brand = CATEGORIES[number % len(CATEGORIES)], random.choice(BRANDS)
        name = f"{brand} {category.lower()} set {number}"
        yield f"p{number}", name, category, brand, random.randint(4, 80)


def events() -> Iterator[tuple]:
    """A customer views products of two categories, puts some in the cart, and buys a few."""
    yield "customer", "product", "action", "time"
    for customer in range(CUSTOMERS):
        interests = random.sample(range(len(CATEGORIES)), 2)
        offered = [number for number in range(PRODUCTS) if number % len(CATEGORIES) in interests]
        time = datetime(2026, 1, 1) + timedelta(days=random.randrange(60))
        for product in random.sample(offered, 16):
            time += timedelta(hours=random.randrange(1, 200))
            for step, action in enumerate(["VIEWED", "CARTED", "BOUGHT"][: random.randint(1, 3)]):
                yield f"c{customer}", f"p{product}", action, time + timedelta(minutes=10 * step)


if __name__ == "__main__":
    random.seed(0)
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    for table in products, events:
        with (folder / f"{table.__name__}.csv").open("w", newline="") as file:
            csv.writer(file).writerows(table())

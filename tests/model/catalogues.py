"""A made-up town whose businesses have descriptions and vectors that follow their tastes."""

from dataclasses import replace

import numpy as np

from hinrec.graph.metapath import parse
from hinrec.model.training import Training
from tests.hybrid.towns import TASTES, tastes, town
from tests.networks import network_of

MENUS = (
    "pizza pasta risotto lasagne gelato espresso",
    "sushi ramen tempura sashimi miso udon",
    "火锅 饺子 烤鸭 豆腐 面条 米饭",
    "taco burrito nachos salsa tortilla churros",
)


def described(network, seed=0):
    """The network with a `description` and a `photo` vector on each business."""
    random, nodes = np.random.default_rng(seed), network.nodes["Business"]
    kinds = tastes(nodes.ids)
    texts = [
        f"The food: {', '.join(random.choice(MENUS[kind].split(), 4))} at corner{id}"
        for id, kind in zip(nodes.ids, kinds, strict=True)
    ]
    photos = 3 + random.normal(size=(TASTES, 12))[kinds] + random.normal(0, 0.4, (len(nodes), 12))
    nodes = replace(
        nodes,
        properties=nodes.properties.assign(description=texts),
        texts=("description",),
        vectors={"photo": photos.astype(np.float32)},
    )
    return replace(network, nodes={**network.nodes, "Business": nodes})


def described_town(**sizes):
    network = described(network_of(town(**sizes)))
    return Training(network, parse("User-Business", network.schema))

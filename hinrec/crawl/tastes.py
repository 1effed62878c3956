"""The tastes planted in the generated sample, and the words that belong to each."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Taste:
    """People of a taste like its movies and its restaurants. The word lists share no word."""

    genre: str
    cuisine: str
    age: int
    price: int
    nouns: str
    """For the titles of movies."""
    tags: str
    role: str
    """The surname of its actors: `Silver Astronaut`."""
    venue: str
    dishes: str
    """The words of comments."""


TASTES = (
    Taste(
        genre="Sci-Fi",
        cuisine="Noodles",
        age=26,
        price=12,
        nouns="Nebula Orbit Android Starship Comet Wormhole",
        tags="space robots aliens dystopia time-travel cyberpunk lasers clones",
        role="Astronaut",
        venue="Noodle Bar",
        dishes="ramen broth udon dumplings miso soba chilli slurp",
    ),
    Taste(
        genre="Romance",
        cuisine="French",
        age=38,
        price=70,
        nouns="Waltz Valentine Bouquet Honeymoon Serenade Promise",
        tags="love weddings heartbreak letters tearjerker courtship kisses longing",
        role="Sweetheart",
        venue="Bistro",
        dishes="wine souffle candlelit truffle brie confit baguette champagne",
    ),
    Taste(
        genre="Western",
        cuisine="Barbecue",
        age=56,
        price=28,
        nouns="Canyon Stagecoach Saddle Prairie Outlaw Lasso",
        tags="cowboys duels horses frontier gold-rush desert saloons bandits",
        role="Sheriff",
        venue="Smokehouse",
        dishes="brisket ribs smoky cornbread steak beans hickory charred",
    ),
    Taste(
        genre="Animation",
        cuisine="Pizza",
        age=21,
        price=16,
        nouns="Penguin Balloon Dragon Teapot Puppy Carousel",
        tags="cartoons songs talking-animals family magic fairy-tale slapstick colourful",
        role="Puppet",
        venue="Pizzeria",
        dishes="crust mozzarella slice basil pepperoni gelato dough oven",
    ),
    Taste(
        genre="Mystery",
        cuisine="Sushi",
        age=44,
        price=48,
        nouns="Alibi Cipher Witness Footprint Riddle Keyhole",
        tags="detectives twist noir whodunit heist clues suspense spies",
        role="Sleuth",
        venue="Sushi House",
        dishes="sashimi tuna wasabi nigiri sake salmon seaweed omakase",
    ),
)

ADJECTIVES = "Amber Silver Hollow Crimson Quiet Crooked Velvet Frozen Paper Midnight Copper Dizzy"
ANIMALS = "otter heron badger gecko walrus lemur puffin newt yak moth ibex koala wren tapir squid"
PRAISE = ("awful", "bland", "decent", "tasty", "superb")
"""A comment's first word, by its stars."""

"""Every kind of component, by name."""

from hinrec.components.base import Component
from hinrec.components.classic import Cosine, ItemKnn, Popularity, UserKnn

PAPER: tuple[type[Component], ...] = (UserKnn, ItemKnn, Cosine, Popularity)
KINDS: dict[str, type[Component]] = {each.kind: each for each in PAPER}

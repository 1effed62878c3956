"""Every kind of component, by name."""

from hinrec.scorers.component import Component
from hinrec.scorers.linear.ease import Ease
from hinrec.scorers.linear.factorisation import Ials, Svd
from hinrec.scorers.linear.spectral import SpectralCosine
from hinrec.scorers.neighbourhood.content import ContentKnn
from hinrec.scorers.neighbourhood.cosine import Cosine
from hinrec.scorers.neighbourhood.dislikes import Dislikes
from hinrec.scorers.neighbourhood.knn import ClosestKnn, ItemKnn, ItemToItem, TwoHopKnn, UserKnn
from hinrec.scorers.neighbourhood.new_items import (
    ExpandedNewItemCosine,
    ExpectedPopularity,
    NewItem,
    NewItemCosine,
)
from hinrec.scorers.neighbourhood.walk import RandomWalk
from hinrec.scorers.normalisers import FactorNorm, Hubness, NeighbourDensity
from hinrec.scorers.popularity.plain import Popularity
from hinrec.scorers.popularity.segment import SegmentPopularity
from hinrec.scorers.popularity.statistics import Degree, MeanRating, MeanUserActivity
from hinrec.scorers.temporal.own_events import OwnEvents
from hinrec.scorers.temporal.popularity import DecayedPopularity, ItemAge, TimeLocalPopularity
from hinrec.scorers.temporal.sequential import CoOccurrence, SequentialKnn
from hinrec.scorers.temporal.transitions import SequentialRidge, Transitions

PAPER: tuple[type[Component], ...] = (UserKnn, ItemKnn, Cosine, Popularity)
_FURTHER: tuple[type[Component], ...] = (
    *(RandomWalk, ItemToItem, ContentKnn, SegmentPopularity),
    *(TimeLocalPopularity, CoOccurrence, DecayedPopularity, SequentialKnn),
    *(Transitions, SequentialRidge, OwnEvents, Dislikes, NewItemCosine, NewItem),
    *(TwoHopKnn, Ease, Ials, Svd, Degree, MeanRating, MeanUserActivity, ItemAge),
    *(NeighbourDensity, Hubness, FactorNorm, ClosestKnn, SpectralCosine, ExpectedPopularity),
    ExpandedNewItemCosine,
)
KINDS = {each.kind: each for each in PAPER + _FURTHER}

"""Every kind of component, by name."""

from hinrec.components.base import Component
from hinrec.components.classic import Cosine, ItemKnn, Popularity, UserKnn
from hinrec.components.latent import LeastSquares, Spectral
from hinrec.components.leaning import Leaning
from hinrec.components.recency import Moment, Novelty, Recent, Sequel
from hinrec.components.ridge import Ridge
from hinrec.components.similar import Similar
from hinrec.components.timing import Period, Session
from hinrec.components.traits import Audience, Degree, Esteem
from hinrec.components.walk import RandomWalk

PAPER: tuple[type[Component], ...] = (UserKnn, ItemKnn, Cosine, Popularity)
_LATER: tuple[type[Component], ...] = (
    *(RandomWalk, Similar, Leaning, Period, Session, Recent, Moment, Sequel),
    *(Ridge, LeastSquares, Spectral, Degree, Esteem, Audience, Novelty),
)
KINDS = {each.kind: each for each in PAPER + _LATER}

"""Finding ratings that lie far off the scale of the others, such as one 999 among 1 to 5."""

import numpy as np

from hinrec.errors import RequestError

SHORTEST_SCALE = 5.0
"""Ratings are taken to reach at least this far, so that a 5 among many 1s is on the scale."""
WIDEST_GAP = 2.0
"""In lengths of the scale. It lets 10 follow 5, and stops 20, 55 or 99."""
LARGEST_RATING = 1e12
"""Squared errors of anything larger overflow single precision when they are summed."""


def rating_scale(ratings: np.ndarray, counts: np.ndarray | None = None) -> tuple[float, float]:
    """The lowest and highest rating, leaving out those that are far off the scale.

    The scale starts as the middle half of the ratings. It grows to take in each next value, until
    the gap to that value is more than twice the scale's length, measured from zero. A long tail,
    as of play counts, has no such gap. `counts` says how often each of the `ratings` occurs.
    """
    usable = np.abs(ratings) <= LARGEST_RATING
    values, inverse = np.unique(ratings[usable], return_inverse=True)
    if not len(values):
        return 0.0, 0.0
    shares = np.bincount(inverse, None if counts is None else counts[usable]).cumsum()
    low = int(np.searchsorted(shares, 0.25 * shares[-1], "right"))
    high = max(low, int(np.searchsorted(shares, 0.75 * shares[-1])))
    if shares[-1] < 4:  # too few to have a middle half
        low = high = int(np.abs(values).argmin())
    while True:
        reach = within_reach(values[low], values[high])
        grown = int(values.searchsorted(reach[0])), int(values.searchsorted(reach[1], "right")) - 1
        if grown == (low, high):
            return float(values[low]), float(values[high])
        low, high = grown


def within_reach(low: float, high: float) -> tuple[float, float]:
    """The lowest and highest further rating that this scale would take in."""
    length = max(max(high, 0) - min(low, 0), SHORTEST_SCALE)
    return low - WIDEST_GAP * length, high + WIDEST_GAP * length


def off_scale(ratings: np.ndarray) -> np.ndarray:
    """A mask of the ratings outside `rating_scale`. NaN, a missing rating, is not among them."""
    low, high = rating_scale(ratings)
    return (ratings < low) | (ratings > high)


def check_ratings(ratings: np.ndarray, origin: str, advice: str) -> None:
    """Raise an error that names the first rating off the scale. `origin` says whose they are."""
    if len(far := ratings[off_scale(ratings)]):
        low, high = rating_scale(ratings)
        raise RequestError(
            f"{origin} has the rating {far[0]:g}, far off the scale of the others, {low:g} to "
            f"{high:g}. Ratings off the scale: {len(far):,}. {advice}"
        )

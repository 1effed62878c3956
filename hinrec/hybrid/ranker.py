"""The re-ranker: a linear model plus one small hidden layer."""

from dataclasses import dataclass

import numpy as np

from hinrec.jit import njit
from hinrec.memo import PickledAsFields, cached_property
from hinrec.model.file import stored


@stored("ranker")
@dataclass(frozen=True, eq=False)
class Ranker(PickledAsFields):
    """z = x·linear + output·max(0, x hidden + c contextual + bias): features x, context c."""

    linear: np.ndarray
    hidden: np.ndarray
    contextual: np.ndarray
    bias: np.ndarray
    output: np.ndarray

    def scores(self, features: np.ndarray, context: np.ndarray) -> np.ndarray:
        """Lists × candidates. It is quickest if the candidates lie next to each other in memory."""
        products = self._input_weights @ features.mT
        return _outputs(products, self.biases(context), self.output)

    def shares(self, features: np.ndarray, context: np.ndarray, base: np.ndarray) -> np.ndarray:
        """z(features) - z(base), split exactly among the features.

        Each gets its change times the mean slope of z on the straight way from `base`.
        """
        here, there = (self.inputs(x) + self.biases(context)[:, None] for x in (features, base))
        active = np.maximum(here, 0) + np.maximum(there, 0)
        slopes = active / np.maximum(np.abs(here) + np.abs(there), 1e-30)
        return (features - base) * (self.linear + (slopes * self.output) @ self.hidden.T)

    def inputs(self, features: np.ndarray) -> np.ndarray:
        """Lists × candidates × hidden units: their inputs, before the `biases`."""
        flat = features.reshape(-1, len(self.linear)) @ self.hidden
        return flat.reshape(*features.shape[:2], len(self.bias))

    def biases(self, context: np.ndarray) -> np.ndarray:
        """Lists × hidden units: the part of their inputs that all candidates share."""
        return context @ self.contextual + self.bias

    @cached_property
    def _input_weights(self) -> np.ndarray:
        return np.concatenate([self.hidden.T, self.linear[None]])


@njit(nogil=True, cache=True, fastmath={"contract"})
def _outputs(products: np.ndarray, biases: np.ndarray, output: np.ndarray) -> np.ndarray:
    """`products` is lists × the hidden units and then the linear part × candidates."""
    if biases.shape != (len(products), len(output)) or products.shape[1] != len(output) + 1:
        raise ValueError("the features and the context do not fit the ranker")
    scores = products[:, -1].copy()
    for row in range(len(scores)):
        for unit in range(len(output)):
            own, inputs, bias, weight = (
                scores[row],
                products[row, unit],
                biases[row, unit],
                output[unit],
            )
            for place in range(len(own)):
                own[place] += weight * max(inputs[place] + bias, np.float32(0))
    return scores

"""The re-ranker: a linear model plus one small hidden layer, trained by a softmax ranking loss.

It starts from the mixture's own order, and is drawn back to it the more the fewer lists there are.
"""

from dataclasses import dataclass, replace

import numpy as np

from hinrec import compute
from hinrec.hybrid.config import RankerConfig
from hinrec.jit import njit
from hinrec.model.file import stored


@dataclass(frozen=True, eq=False)
class Lists:
    """Candidate lists that hold a held-out target, each cut to a weighted sample."""

    features: np.ndarray
    """Lists × candidates × features. Feature 0 is the mixture's."""
    context: np.ndarray
    """Lists × features of the source."""
    gains: np.ndarray
    """Lists × candidates: what each held-out target is worth, and 0 for the rest."""
    offsets: np.ndarray
    """Lists × candidates: the logarithm of how many candidates each one stands for."""

    @classmethod
    def joined(cls, parts: list[Lists]) -> Lists:
        columns = ((each.features, each.context, each.gains, each.offsets) for each in parts)
        return cls(*map(np.concatenate, zip(*columns, strict=True)))


@stored("ranker")
@dataclass(frozen=True, eq=False)
class Ranker:
    """z = x·linear + output·max(0, x hidden + c contextual + bias): features x, context c."""

    linear: np.ndarray
    hidden: np.ndarray
    contextual: np.ndarray
    bias: np.ndarray
    output: np.ndarray

    def scores(self, features: np.ndarray, context: np.ndarray) -> np.ndarray:
        """Lists × candidates. It is quickest if the candidates lie next to each other in memory."""
        products = self._input_weights @ features.mT
        return _outputs(products, self._offsets(context), self.output)

    def units(self, features: np.ndarray, context: np.ndarray) -> np.ndarray:
        inputs = self._inputs(features, context)
        return np.maximum(inputs, 0, out=inputs)

    def shares(self, features: np.ndarray, context: np.ndarray, base: np.ndarray) -> np.ndarray:
        """z(features) - z(base), split exactly among the features.

        Each gets its change times the mean slope of z on the straight way from `base`.
        """
        here, there = self._inputs(features, context), self._inputs(base, context)
        active = np.maximum(here, 0) + np.maximum(there, 0)
        slopes = active / np.maximum(np.abs(here) + np.abs(there), 1e-30)
        return (features - base) * (self.linear + (slopes * self.output) @ self.hidden.T)

    def _inputs(self, features: np.ndarray, context: np.ndarray) -> np.ndarray:
        flat = features.reshape(-1, len(self.linear)) @ self.hidden
        inputs = flat.reshape(*features.shape[:2], len(self.bias))
        inputs += self._offsets(context)[:, None]
        return inputs

    def _offsets(self, context: np.ndarray) -> np.ndarray:
        return context @ self.contextual + self.bias

    @property
    def _input_weights(self) -> np.ndarray:
        return np.concatenate([self.hidden.T, self.linear[None]])


@njit(nogil=True, cache=True, fastmath={"contract"})
def _outputs(products: np.ndarray, offsets: np.ndarray, output: np.ndarray) -> np.ndarray:
    """`products` is lists × the hidden units and then the linear part × candidates."""
    if offsets.shape != (len(products), len(output)) or products.shape[1] != len(output) + 1:
        raise ValueError("the features and the context do not fit the ranker")
    scores = products[:, -1].copy()
    for row in range(len(scores)):
        for unit in range(len(output)):
            own, inputs, offset, weight = (
                scores[row],
                products[row, unit],
                offsets[row, unit],
                output[unit],
            )
            for place in range(len(own)):
                own[place] += weight * max(inputs[place] + offset, np.float32(0))
    return scores


def train(
    lists: Lists, config: RankerConfig, seed: int, signs: np.ndarray, unseen: np.ndarray
) -> tuple[Ranker, Ranker]:
    """The mean of several runs, and the first run alone.

    A feature's sign is 1 if it is free, 0 if it is not used, and -1 if it may only lower a score.
    The first run leaves out the lists that `unseen` marks, so that it can be tested on them.
    """
    size, facts = lists.features.shape[2], lists.context.shape[1]
    prior = np.eye(1, size, dtype=np.float32)[0]
    if (~unseen).sum() < config.min_lists:
        plain = replace(_start(size, facts, 0, np.random.default_rng(seed)), linear=prior)
        return plain, plain
    features, centre, spread = _standardised(lists.features)
    features *= signs != 0
    context, context_centre, context_spread = _standardised(lists.context)
    gains = lists.gains / lists.gains.sum(axis=1).mean()

    def averaged(runs: list[Ranker]) -> Ranker:
        hidden = np.hstack([run.hidden for run in runs]) * ((signs > 0) / spread)[:, None]
        contextual = np.hstack([run.contextual for run in runs]) / context_spread[:, None]
        return Ranker(
            np.mean([run.linear for run in runs], axis=0) / spread,
            hidden,
            contextual,
            np.hstack([run.bias for run in runs]) - centre @ hidden - context_centre @ contextual,
            np.hstack([run.output for run in runs]) / len(runs),
        )

    shared = Lists(features, context, gains, lists.offsets), prior * spread, signs < 0, config
    work = [((seed, run), np.flatnonzero(~unseen | (run > 0))) for run in range(config.runs)]
    runs = list(compute.map_blocks(_run, shared, work))
    return averaged(runs), averaged(runs[:1])


def gradient(ranker: Ranker, lists: Lists, rows: np.ndarray) -> Ranker:
    """Of the mean over `rows` of -Σ gains · log softmax(z + offsets)."""
    features, context, gains = lists.features[rows], lists.context[rows], lists.gains[rows]
    units = ranker.units(features, context)
    scores = features @ ranker.linear + units @ ranker.output + lists.offsets[rows]
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    errors = (odds * (gains.sum(axis=1) / odds.sum(axis=1))[:, None] - gains) / len(rows)
    passed = np.sign(units) * errors[..., None]
    by_list, flat = passed.sum(axis=1) * ranker.output, features.reshape(errors.size, -1)
    return Ranker(
        errors.ravel() @ flat,
        flat.T @ passed.reshape(errors.size, -1) * ranker.output,
        context.T @ by_list,
        by_list.sum(axis=0),
        errors.ravel() @ units.reshape(errors.size, -1),
    )


def _run(
    shared: tuple[Lists, np.ndarray, np.ndarray, RankerConfig],
    work: tuple[tuple[int, int], np.ndarray],
) -> Ranker:
    """Adam, at a rate that falls to 0."""
    (lists, prior, against, config), (seeds, rows) = shared, work
    random, count = np.random.default_rng(seeds), len(rows)
    ranker = _start(len(prior), lists.context.shape[1], config.hidden, random)
    ranker.linear[:] = prior
    steps = int(np.clip(config.epochs * count / config.batch, config.min_steps, config.max_steps))
    moments = {name: np.zeros((2, *own.shape), np.float32) for name, own in vars(ranker).items()}
    for step in range(steps):
        slopes = gradient(ranker, lists, rows[random.integers(count, size=config.batch)])
        rate = config.rate * (1 - step / steps) * (1 - 0.99 ** (step + 1)) ** 0.5
        for name, (mean, square) in moments.items():
            own, slope = getattr(ranker, name), getattr(slopes, name)
            if name == "linear":
                slope += config.linear_penalty / count * (own - prior)
            elif name != "bias":
                slope += config.hidden_penalty / count * own
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            own -= rate * mean / (np.sqrt(square) + 1e-8)
            own[np.abs(own) < 1e-12] = 0  # subnormal floats would slow every product
        ranker.hidden[against] = 0
        ranker.linear[against] = np.minimum(ranker.linear[against], -config.min_dislike_weight)
    return ranker


def _start(size: int, facts: int, units: int, random: np.random.Generator) -> Ranker:
    return Ranker(
        np.zeros(size, np.float32),
        random.standard_normal((size, units), np.float32) / size**0.5,
        random.standard_normal((facts, units), np.float32) * 0.2,
        np.zeros(units, np.float32),
        np.zeros(units, np.float32),
    )


def _standardised(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The values with mean 0 and spread 1 along the last axis, and the means and spreads."""
    flat = values.reshape(-1, values.shape[-1])
    sample = flat[:: 1 + len(flat) // 50_000].astype(np.float64)
    centre, spread = sample.mean(axis=0), np.maximum(sample.std(axis=0), 0.05)
    centre, spread = centre.astype(np.float32), spread.astype(np.float32)
    return (values - centre) / spread, centre, spread

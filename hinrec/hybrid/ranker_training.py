"""Training the ranker by a softmax ranking loss.

It starts from the mixture's own order, and is drawn back to it the more the fewer lists there are.
"""

from dataclasses import dataclass, replace

import numpy as np

from hinrec import compute
from hinrec.hybrid.config import RankerConfig
from hinrec.hybrid.ranker import Ranker
from hinrec.jit import njit

_NEGLIGIBLE = 1e-4
"""The penalty drives about half of the hidden units to 0. Those under this are dropped."""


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
    features, context = lists.features[rows], lists.context[rows]
    flat, inputs = features.reshape(-1, len(ranker.linear)), ranker.inputs(features)
    linear = (flat @ ranker.linear).reshape(len(rows), -1) + lists.offsets[rows]
    gains = lists.gains[rows] / len(rows)
    by_list, output = _backpropagate(inputs, linear, ranker.biases(context), ranker.output, gains)
    hidden = flat.T @ inputs.reshape(len(flat), -1)
    return Ranker(linear.ravel() @ flat, hidden, context.T @ by_list, by_list.sum(axis=0), output)


@njit(nogil=True, cache=True, fastmath={"reassoc", "contract"})
def _backpropagate(
    inputs: np.ndarray,
    scores: np.ndarray,
    biases: np.ndarray,
    output: np.ndarray,
    gains: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Replace the hidden `inputs` and linear `scores` by their gradients. Return the others'."""
    by_list, by_output, zero = np.zeros_like(biases), np.zeros_like(output), np.float32(0)
    lists, length, units = inputs.shape
    for row in range(lists):
        for place in range(length):
            total = scores[row, place]
            for unit in range(units):
                inputs[row, place, unit] = max(inputs[row, place, unit] + biases[row, unit], zero)
                total += inputs[row, place, unit] * output[unit]
            scores[row, place] = total
        odds = np.exp(scores[row] - scores[row].max())
        scores[row] = odds * (gains[row].sum() / odds.sum()) - gains[row]
        for place in range(length):
            error = scores[row, place]
            for unit in range(units):
                value = inputs[row, place, unit]
                by_output[unit] += error * value
                inputs[row, place, unit] = error * output[unit] if value > 0 else zero
                by_list[row, unit] += inputs[row, place, unit]
    return by_list, by_output


@njit(nogil=True, cache=True)
def _adam_step(
    weights: np.ndarray,
    slopes: np.ndarray,
    moments: np.ndarray,
    prior: np.ndarray,
    pull: float,
    rate: float,
) -> None:
    """Move the weights down their slopes and, by `pull`, towards the `prior`."""
    for place in range(len(weights)):
        slope = slopes[place] + pull * (weights[place] - prior[place])
        moments[0, place] += 0.1 * (slope - moments[0, place])
        moments[1, place] += 0.01 * (slope**2 - moments[1, place])
        weight = weights[place] - rate * moments[0, place] / (np.sqrt(moments[1, place]) + 1e-8)
        weights[place] = weight if abs(weight) > 1e-12 else 0  # subnormal floats are slow


def _run(
    shared: tuple[Lists, np.ndarray, np.ndarray, RankerConfig],
    work: tuple[tuple[int, int], np.ndarray],
) -> Ranker:
    """Adam, at a rate that falls to 0."""
    (lists, prior, against, config), (seeds, rows) = shared, work
    random, count = np.random.default_rng(seeds), len(rows)
    ranker = _start(len(prior), lists.context.shape[1], config.hidden, random)
    ranker.linear[:] = prior
    trust = min(max(count / config.ample_lists, 0.5), 1)
    steps = int(
        np.clip(trust * config.epochs * count / config.batch, config.min_steps, config.max_steps)
    )
    weights = {name: own.ravel() for name, own in vars(ranker).items()}
    moments = {name: np.zeros((2, len(own))) for name, own in weights.items()}
    priors = {name: np.zeros_like(own) for name, own in weights.items()} | {"linear": prior}
    pulls = dict.fromkeys(weights, config.hidden_penalty / trust) | {
        "linear": config.linear_penalty,
        "bias": 0,
    }
    for step in range(steps):
        slopes = gradient(ranker, lists, rows[random.integers(count, size=config.batch)])
        rate = config.rate * (1 - step / steps) * (1 - 0.99 ** (step + 1)) ** 0.5
        for name, own in weights.items():
            slope = getattr(slopes, name).ravel()
            _adam_step(own, slope, moments[name], priors[name], pulls[name] / count, rate)
        ranker.hidden[against] = 0
        ranker.linear[against] = np.minimum(ranker.linear[against], -config.min_dislike_weight)
    alive = np.abs(ranker.output) * np.linalg.norm(ranker.hidden, axis=0) > _NEGLIGIBLE
    of_units = ranker.hidden, ranker.contextual, ranker.bias, ranker.output
    return Ranker(ranker.linear, *(weights[..., alive] for weights in of_units))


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
    step = 1 + values[..., 0].size // 50_000
    sample = values[::step].reshape(-1, values.shape[-1]).astype(np.float64)
    centre, spread = sample.mean(axis=0), np.maximum(sample.std(axis=0), 0.05)
    centre, spread = centre.astype(np.float32), spread.astype(np.float32)
    centred = np.subtract(values, centre, order="C")
    return np.divide(centred, spread, out=centred), centre, spread

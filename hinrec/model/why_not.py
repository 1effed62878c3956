"""Why a target is not in a source's list: already had, filtered out, displaced or ranked lower."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from hinrec import compute
from hinrec.model import lists
from hinrec.model.constraints import Constraints
from hinrec.model.explanation import Explanation
from hinrec.model.queries import Queries
from hinrec.model.state import ModelState

TARGETS_AT_ONCE = 20_000
"""Finding a rank scores every target, so many at a time to bound the memory."""


@dataclass(frozen=True, repr=False)
class WhyNot:
    status: Literal["listed", "already_had", "filtered", "displaced", "ranked_lower"]
    message: str
    rule: str | None = None
    """The filters that left it out, or the rules that displaced it."""
    rank: int | None = None
    """Its place in the list or, if it is not listed, among all that pass the filters."""
    score: float | None = None
    explanation: Explanation | None = None

    def __repr__(self) -> str:
        return "\n".join([self.message, *[repr(self.explanation)] * bool(self.explanation)])


def why_not(
    model: ModelState,
    explain: Callable[[str, str], Explanation],
    source: str,
    target: str,
    n: int,
    rules: Constraints | None,
) -> WhyNot:
    query, ids = model.queries([source]), np.array([source], dtype=object)
    nodes = model.training.network.nodes[model.target.end]
    position = int(nodes.locate([target])[0])
    name = nodes.names[position]
    if position in query.seen.indices:
        return WhyNot("already_had", f"{name} is left out, as {source} has it already.")
    allowed, failed = np.ones(len(nodes), bool), []
    for rule, mask in rules.masks(query, [source]) if rules else ():
        allowed &= mask.ravel()
        failed += [rule] * (not mask.ravel()[position])
    if failed:
        rule = "; ".join(failed)
        return WhyNot("filtered", f"{name} is filtered out by: {rule}.", rule)

    def listed(limits: lists.Limits) -> list[int]:
        found = lists.for_sources(model, query, ids, n, limits)[0][0]
        return found[found >= 0].tolist()

    own, final = explain(source, target), listed(rules)
    if position in final:
        rank = final.index(position) + 1
        return WhyNot(
            "listed", f"{name} is in the list, at rank {rank}.", None, rank, own.score, own
        )
    if rules and position in (plain := listed(allowed)):
        rank, variants = plain.index(position) + 1, dict(_without_each(rules))
        decisive = [rule for rule, others in variants.items() if position in listed(others)]
        rule = "; ".join(decisive or variants)
        message = f"{name} would be at rank {rank}, but is displaced by: {rule}."
        return WhyNot("displaced", message, rule, rank, own.score, own)
    allowed[query.seen.indices] = False
    plain = listed(allowed if rules else None)
    rank = max(_rank(model, query, position, own.score, allowed), len(plain) + 1)
    message = f"{name} is at rank {rank:,} of {allowed.sum():,}, with a score of {own.score:.3f}."
    if plain:
        message += " " + _comparison(own, explain(source, nodes.id_array[plain[-1]]), len(plain))
    return WhyNot("ranked_lower", message, None, rank, own.score, own)


def _without_each(rules: Constraints) -> Iterator[tuple[str, Constraints]]:
    """Each rule that rearranges a list, with the rules that remain without it."""
    for key, (_, most) in rules.caps.items():
        others = {other: cap for other, cap in rules.caps.items() if other != key}
        yield f"cap {key}={most}", replace(rules, caps=others)
    if rules.pins:
        yield "pin", replace(rules, pins={})
    if rules.boosts is not None:
        yield "boost", replace(rules, boosts=None)
    if rules.new_share:
        yield "new_share", replace(rules, new_share=0, new=None)
    if rules.diversity:
        yield "diversity", replace(rules, diversity=0)


def _rank(
    model: ModelState, query: Queries, position: int, score: float, allowed: np.ndarray
) -> int:
    """Ties go to the lower position, as in lists."""
    others, ahead = np.setdiff1d(np.flatnonzero(allowed), position).astype(np.int32), 0
    for block in compute.row_blocks(len(others), 0, most=TARGETS_AT_ONCE):
        scores = model.scorer.score_candidates(query, others[None, block])[0]
        ahead += int(((scores > score) | ((scores == score) & (others[block] < position))).sum())
    return ahead + 1


def _comparison(own: Explanation, last: Explanation, rank: int) -> str:
    text = f"{last.target.name}, at rank {rank}, has {last.score:.3f}."
    if own.score > last.score:
        return f"{text} The first stage of retrieval did not pick it as a candidate."
    values = {part.name: part.value for part in own.parts}
    gaps = {part.name: part.value - values.pop(part.name, 0) for part in last.parts}
    gaps |= {name: -value for name, value in values.items()}
    widest = max(gaps, key=gaps.__getitem__)
    return (
        f"{text} The widest gap is in {widest}: {gaps[widest]:.3f}." if gaps[widest] > 0 else text
    )

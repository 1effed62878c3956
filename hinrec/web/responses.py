"""The schemas of the responses, for the OpenAPI document, and their encoding as JSON."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import to_json
from starlette.responses import Response

from hinrec.model.explanation import Node


class Json(Response):
    """Encodes plain data without validating it. NaN becomes null."""

    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return to_json(content, inf_nan_mode="null")


def rows(columns: pd.DataFrame | Mapping[str, np.ndarray]) -> list[dict[str, Any]]:
    """A dict per row. Ids are text, even those of a model that was fitted on a frame of numbers."""
    if isinstance(columns, pd.DataFrame):
        columns = columns.astype(dict.fromkeys({"source", "target"} & set(columns), "str"))
    values = zip(*(columns[name].tolist() for name in columns), strict=True)
    names = list(columns)
    return [dict(zip(names, row, strict=True)) for row in values]


class Error(BaseModel):
    detail: str = Field(description="The cause, and what to do next.")


class Health(BaseModel):
    status: Literal["ok", "stale"] = Field(
        description="`stale`: a replaced file could not be used, or the graph cannot be read."
    )


class ModelInfo(BaseModel):
    name: str
    kind: str
    target: str = Field(description="The metapath that it recommends along.")
    source_label: str
    target_label: str
    has_topics: bool
    version: str = Field(description="Changes with the file. Also in the header Model-Version.")
    loaded: datetime
    problem: str | None = Field(description="Why the file now on disk is not being served.")
    caught_up: datetime | None = Field(description="Live: all commits before this are reflected.")
    graph_problem: str | None = Field(description="Live: why the graph cannot be read just now.")
    refit_due: bool = Field(description="The graph has changed much since the fit.")


class Entry(BaseModel):
    source: str
    target: str
    score: float | None
    rank: int
    source_name: str
    target_name: str
    popular: bool = Field(False, description="Only with `popular_if_unknown`.")
    reason: str = Field("", description="Only with `reasons`: a sentence to show.")
    evidence: dict[str, Any] = Field({}, description="Only with `reasons`: the same as data.")


class WithUnknown(BaseModel):
    unknown: list[str] = Field(description="Ids in `new` or in a rule that the model lacks.")


class Recommendations(WithUnknown):
    recommendations: list[Entry]


class StoredEvent(BaseModel):
    source: str
    target: str
    type: str
    rating: float | None
    time: float | None = Field(description="Unix seconds.")
    changed: bool = Field(description="False if the graph already held the event.")


class Recorded(BaseModel):
    events: list[StoredEvent]
    unknown: list[str] = Field(description="New targets. They count from the next catch-up on.")


class Prediction(BaseModel):
    model_config = ConfigDict(extra="allow")

    source: str
    target: str
    prediction: float | None
    cold: bool = Field(description="One end is unknown, or has no history.")


class Predictions(WithUnknown):
    predictions: list[Prediction]


class DrawnNode(BaseModel):
    label: str
    name: str
    x: float
    y: float


class DrawnEdge(BaseModel):
    source: int = Field(description="An index into `nodes`.")
    target: int
    type: str
    undirected: bool
    learned: bool = Field(description="A topic match, not an edge of the graph.")
    via: list[tuple[float, float]] = Field(description="Points that it passes through.")


class Drawing(BaseModel):
    """A small graph, laid out in the unit square."""

    nodes: list[DrawnNode]
    edges: list[DrawnEdge]


class Walk(BaseModel):
    path: str
    text: str
    nodes: list[Node]


class Part(BaseModel):
    name: str
    value: float | None
    reason: str
    walks: list[Walk]
    drawing: Drawing


class Explanation(BaseModel):
    source: Node
    target: Node
    score: float | None
    parts: list[Part] = Field(description="Their values add up to the score.")
    drawing: Drawing = Field(description="The leading walks of the strongest parts.")
    cypher: str = Field(description="Shows the walks in Neo4j Browser. The service never runs it.")


class Explained(Explanation, WithUnknown):
    pass


class WhyNot(WithUnknown):
    status: Literal["listed", "already_had", "filtered", "displaced", "ranked_lower"]
    message: str
    rule: str | None
    rank: int | None
    score: float | None
    explanation: Explanation | None


class SearchResult(BaseModel):
    id: str
    name: str
    edges: int


class Interaction(BaseModel):
    rating: float | None = None
    weight: float | None = None
    time: float | None = Field(None, description="Unix seconds.")


class SourceInteraction(Interaction):
    target: str
    target_name: str


class TargetInteraction(Interaction):
    source: str
    source_name: str


class History[Row](BaseModel):
    total: int
    history: list[Row]


class ScoredSource(BaseModel):
    source: str
    source_name: str
    score: float | None


class Description(BaseModel):
    id: str
    name: str
    properties: dict[str, str | float | None]
    neighbours: list[Node]


class LabelInfo(BaseModel):
    label: str
    count: int
    properties: list[str]


class RelationInfo(BaseModel):
    source: str
    type: str
    target: str
    undirected: bool
    count: int
    properties: list[str]


class HopInfo(BaseModel):
    start: str
    end: str
    type: str
    backward: bool
    text: str = Field(description="As a metapath, like `User-[RATED]->Movie`.")


class Schema(BaseModel):
    labels: list[LabelInfo]
    relations: list[RelationInfo]
    hops: list[HopInfo] = Field(description="Each relation, in each direction.")
    target_hop: str | None = Field(description="The model's target, if that is a single hop.")
    rating_scale: tuple[float, float] | None = Field(description="Its lowest and highest rating.")
    drawing: Drawing


class WalkCount(BaseModel):
    source: Node
    target: Node
    count: float


class MetapathInfo(BaseModel):
    path: str
    labels: list[str]
    hops: list[HopInfo]
    gain: float = Field(description="The information gain, in bits.")
    relative_gain: float = Field(description="The gain as a share of the start's entropy.")
    pairs: int = Field(description="How many pairs of nodes the path joins.")
    walks: float
    exact: bool = Field(description="False if the gain and the pairs are estimates.")
    sample: list[WalkCount]
    cypher: str = Field(description="Counts the walks from the sample's sources.")


class Feature(BaseModel):
    feature: str
    label: str
    kind: str
    topics: int
    nodes: int
    strength: float | None = Field(description="How far it moves ratings: a standard deviation.")


class TopicWord(BaseModel):
    feature: str
    topic: int
    share: float
    rank: int
    word: str
    probability: float


class Match(BaseModel):
    topic: int
    words: str
    other_topic: int
    other_words: str
    strength: float | None = Field(description="In rating points.")


class Taste(BaseModel):
    feature: str
    topic: int
    words: str
    strength: float | None
    personal: float | None = Field(description="The part that its features do not predict.")

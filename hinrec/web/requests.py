"""The schemas of the requests, with their limits and the kind of work that each is."""

from functools import cache
from typing import Annotated, Literal, Self

from fastapi.datastructures import QueryParams
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, model_validator

from hinrec.model.base import Model
from hinrec.web.pools import Work
from hinrec.web.rules import RULE_NAMES, RulesInBody, RulesInQuery

MAX_TEXT = 1000
MAX_N = 1000
MAX_SOURCES = 1000
MAX_ROWS = 100_000
MAX_REASONS = 10_000
MAX_PAIRS = 10_000
MAX_EVENTS = 10_000
MAX_BASKET = 100
MAX_NEW_NODES = 20
MAX_PROFILE_KEYS = 50
MAX_NEIGHBOURS = 5000
MAX_DESCRIBED = 200
MAX_TOPICS = 300
MAX_WORDS = 50

ANONYMOUS = "(anonymous)"
SMALL_BATCH = 200
"""Up to this many entries or pairs of one source are no batch: the explorer asks for as many."""
INSTANT_TARGETS = 50_000
"""Up to this many targets, one plain list takes about a millisecond."""

Text = Annotated[str, Field(max_length=MAX_TEXT)]
Count = Annotated[int, Field(ge=1, le=MAX_N, description="The most entries in a list.")]
_Time = Annotated[FiniteFloat | Text, Field(description="Unix seconds, or ISO 8601.")]


class Strict(BaseModel):
    """Rejects unknown fields: a misspelt filter would otherwise be silently ignored."""

    model_config = ConfigDict(extra="forbid")


class ModelRequest(Strict):
    model: Text | None = Field(None, description="Which model, if several are served.")

    def work(self, model: Model) -> Work:
        return Work.LOOKUP

    @classmethod
    def from_query(cls, query: QueryParams) -> Self:
        lists = _list_fields(cls)
        return cls.model_validate({k: query.getlist(k) if k in lists else query[k] for k in query})


@cache
def _list_fields(kind: type[BaseModel]) -> set[str]:
    return {
        name
        for name, schema in kind.model_json_schema()["properties"].items()
        if any(each.get("type") == "array" for each in schema.get("anyOf", [schema]))
    }


class ScoringRequest(ModelRequest):
    def work(self, model: Model) -> Work:
        return Work.SINGLE


class BatchRequest(ModelRequest):
    def work(self, model: Model) -> Work:
        return Work.BATCH


class EdgeValues(Strict):
    rating: FiniteFloat | None = None
    weight: FiniteFloat | None = None
    time: _Time | None = None


_Neighbours = (
    Annotated[dict[Text, FiniteFloat | EdgeValues | None], Field(max_length=MAX_NEIGHBOURS)]
    | Annotated[list[Text], Field(max_length=MAX_NEIGHBOURS)]
)


class NewNode(Strict):
    """A new source or target, or more events of a known one. It lasts for this request only."""

    label: Text | None = Field(None, description="Default: the sources'.")
    id: Text = Field(ANONYMOUS, description="Leave it out for an anonymous session.")
    profile: dict[Text, _Neighbours | Text | float] = Field(
        {},
        max_length=MAX_PROFILE_KEYS,
        description="Properties, and neighbours by label or relationship type: as a list, with "
        "ratings, or each with its `rating`, `weight` and `time`.",
    )
    vectors: dict[Text, list[FiniteFloat]] = Field(
        {}, max_length=MAX_PROFILE_KEYS, description="Embeddings, by property."
    )


class WithNewNodes(ModelRequest):
    new: list[NewNode] = Field([], max_length=MAX_NEW_NODES)

    def work(self, model: Model) -> Work:
        """A new target makes the model renumber its arrays, which a new source does not."""
        sources_only = all(node.label in (None, model.target.start) for node in self.new)
        return Work.SINGLE if sources_only and self.is_small() else Work.BATCH

    def is_small(self) -> bool:
        return True


class ListOptions(ModelRequest):
    n: Count = 10
    reasons: bool = Field(False, description="Add a sentence to each entry, and its evidence.")
    name_friends: bool = Field(False, description="Let a reason name the source's own friends.")
    popular_if_unknown: bool = Field(
        False, description="Give an unknown source the most popular targets, marked as such."
    )

    def check_size(self, sources: int) -> None:
        if sources * self.n > (most := MAX_REASONS if self.reasons else MAX_ROWS):
            raise ValueError(f"sources times n is over {most:,}. Split the request")


class RecommendQuery(RulesInQuery, ListOptions):
    source: list[Text] = Field(max_length=MAX_ROWS // MAX_N, description="One id, or several.")

    def work(self, model: Model) -> Work:
        if len(self.source) > 1 or self.n > SMALL_BATCH:
            return Work.BATCH
        flagged = self.reasons or self.popular_if_unknown
        plain = not flagged and RULE_NAMES.isdisjoint(self.model_fields_set)
        small = model.training.shape[1] <= INSTANT_TARGETS
        return Work.INSTANT if plain and small and model.knows(self.source[0]) else Work.SINGLE

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.check_size(len(self.source))
        return self


class RecommendBody(RulesInBody, ListOptions, WithNewNodes):
    sources: list[Text] = Field(
        [ANONYMOUS], max_length=MAX_SOURCES, description="Default: the `new` node with no id."
    )

    def is_small(self) -> bool:
        return len(self.sources) <= 1 and self.n <= SMALL_BATCH

    @model_validator(mode="after")
    def _check(self) -> Self:
        if "sources" not in self.model_fields_set and all(n.id != ANONYMOUS for n in self.new):
            raise ValueError("Give sources, or an anonymous session in new")
        self.check_size(len(self.sources))
        return self


class GroupBody(RulesInBody, WithNewNodes):
    sources: list[Text] = Field(min_length=1, max_length=MAX_SOURCES)
    n: Count = 10
    strategy: Literal["average", "least_misery"] = "average"

    def is_small(self) -> bool:
        return False


class Pair(Strict):
    source: Text
    target: Text


class Event(Pair):
    type: Text | None = Field(None, description="A relationship type. Default: the model's target.")
    rating: FiniteFloat | None = None
    time: _Time | None = None


class EventsBody(ModelRequest):
    events: list[Event] = Field(max_length=MAX_EVENTS, fail_fast=True)

    def work(self, model: Model) -> Work:
        return Work.WRITE


class ExplainQuery(Pair, ScoringRequest):
    pass


class ExplainBody(Pair, WithNewNodes):
    pass


class WhyNotQuery(RulesInQuery, ExplainQuery):
    n: Count = 10


class WhyNotBody(RulesInBody, ExplainBody):
    n: Count = 10


class PredictBody(WithNewNodes):
    pairs: list[Pair] = Field(max_length=MAX_PAIRS, fail_fast=True)

    def is_small(self) -> bool:
        return len(self.pairs) <= SMALL_BATCH and len({pair.source for pair in self.pairs}) <= 1


class SimilarOptions(ScoringRequest):
    text: Text | None = Field(None, description="A sentence to match, in place of `id`.")
    label: Text | None = Field(None, description="The sources' label. Default: the targets'.")
    n: Count = 10


class SimilarQuery(RulesInQuery, SimilarOptions):
    id: list[Text] = Field([], max_length=MAX_BASKET, description="One id, or a basket.")


class SimilarBody(RulesInBody, WithNewNodes, SimilarOptions):
    id: Text | Annotated[list[Text], Field(max_length=MAX_BASKET)] = []


class AudienceQuery(BatchRequest):
    target: Text
    n: Count = 10


class SearchQuery(ModelRequest):
    q: Text = Field("", description="Part of a name, or an id. Empty: the best connected nodes.")
    label: Text | None = Field(None, description="Any label. Default: the sources'.")
    n: Count = 10


class PageQuery(ModelRequest):
    n: Count = 100
    offset: int = Field(0, ge=0, lt=2**31)


class HistoryQuery(PageQuery):
    source: Text


class TargetHistoryQuery(PageQuery):
    target: Text


class NodesQuery(ModelRequest):
    id: list[Text] = Field(max_length=MAX_DESCRIBED)
    label: Text | None = Field(None, description="Any label. Default: the targets'.")


class MetapathQuery(BatchRequest):
    path: Text = Field(description="Like `User-Movie-Genre`.")


class TopicsQuery(ScoringRequest):
    feature: Text
    n: int = Field(8, ge=1, le=MAX_WORDS, description="Words per topic.")
    most: int = Field(30, ge=1, le=MAX_TOPICS, description="Keep this many commonest topics.")
    topic: list[int] = Field([], max_length=MAX_TOPICS, description="Keep these topics instead.")


class MatchesQuery(BatchRequest):
    feature: Text = Field(description="A feature of the users.")
    other: Text = Field(description="A feature of the items.")
    word: Text | None = Field(None, description="Match only for those who have this word.")
    most: int = Field(
        30, ge=1, le=MAX_TOPICS, description="Keep this many topics of each: the best matched."
    )


class TastesQuery(ScoringRequest):
    id: Text
    label: Text | None = Field(None, description="Default: the sources'.")
    feature: Text | None = None
    n: Count = 10

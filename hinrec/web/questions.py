"""What a request may ask, with its limits."""

from typing import Annotated, Any, Self

from fastapi.datastructures import QueryParams
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

MAX_TEXT = 1000
MAX_N = 1000
MAX_SOURCES = 1000
MAX_ROWS = 100_000
MAX_PAIRS = 10_000
MAX_LISTED = 100_000
MAX_CONDITIONS = 20
MAX_NEW_NODES = 20
MAX_PROFILE_KEYS = 50
MAX_NEIGHBOURS = 5000
MAX_DESCRIBED = 200
MAX_TOPICS = 300
MAX_WORDS = 50

_REPEATED = {"source", "where", "allow", "deny"}

Text = Annotated[str, Field(max_length=MAX_TEXT)]
Count = Annotated[int, Field(ge=1, le=MAX_N, description="The most entries in a list.")]
Conditions = Annotated[
    list[Text],
    Field(
        max_length=MAX_CONDITIONS,
        description="Conditions that must all hold, like `Category=Sushi` or `price<=30`.",
    ),
]
_Most = Annotated[int, Field(ge=1, le=MAX_TOPICS, description="Keep this many commonest topics.")]
_Ids = Annotated[list[Text], Field(max_length=MAX_LISTED, fail_fast=True)]
_Neighbours = (
    Annotated[dict[Text, float | None], Field(max_length=MAX_NEIGHBOURS)]
    | Annotated[list[Text], Field(max_length=MAX_NEIGHBOURS)]
)


class Strict(BaseModel):
    """A misspelt field is an error: were it ignored, a filter would silently not apply."""

    model_config = ConfigDict(extra="forbid")


class Question(Strict):
    model: Text | None = Field(None, description="Which model, if several are served.")


class Filtered(Question):
    n: Count = 10
    where: Conditions = []
    allow: _Ids | None = Field(None, description="Recommend only these ids.")
    deny: _Ids = Field([], description="Never recommend these ids.")
    popular_if_unknown: bool = Field(
        False, description="Give an unknown source the most popular targets, marked as such."
    )


class NewNode(Strict):
    """A source or target that the model has not seen. It lasts for this request only."""

    label: Text
    id: Text
    profile: dict[Text, _Neighbours | Text | float] = Field(
        {},
        max_length=MAX_PROFILE_KEYS,
        description="Neighbours by label, as a list or with ratings, and properties.",
    )


class WithNewNodes(Question):
    new: list[NewNode] = Field([], max_length=MAX_NEW_NODES)


class FewLists(Filtered):
    source: list[Text] = Field(max_length=MAX_ROWS // MAX_N, description="One id, or several.")

    @classmethod
    def from_query(cls, query: QueryParams) -> Self:
        """FastAPI's own reading of a query takes longer than ranking a list does."""
        given = {key: query.getlist(key) if key in _REPEATED else query[key] for key in query}
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise RequestValidationError(error.errors()) from None

    @classmethod
    def parameters(cls) -> list[dict[str, Any]]:
        """The fields, as OpenAPI describes a query."""
        schema = cls.model_json_schema()
        return [
            {"name": name, "in": "query", "required": name in schema["required"], "schema": own}
            for name, own in schema["properties"].items()
        ]


class ManyLists(Filtered, WithNewNodes):
    sources: list[Text] = Field(max_length=MAX_SOURCES)

    model_config = ConfigDict(json_schema_extra={"examples": [{"sources": ["ann"], "n": 10}]})

    @model_validator(mode="after")
    def _few_enough(self) -> Self:
        if len(self.sources) * self.n > MAX_ROWS:
            raise ValueError(f"sources times n is over {MAX_ROWS:,}. Ask in parts")
        return self


class Pair(Strict):
    source: Text
    target: Text


class OnePair(Pair, Question):
    pass


class OneNewPair(Pair, WithNewNodes):
    pass


class ManyPairs(WithNewNodes):
    pairs: list[Pair] = Field(max_length=MAX_PAIRS, fail_fast=True)


class Similar(Question):
    id: Text
    label: Text | None = Field(None, description="The sources' label. Default: the targets'.")
    n: Count = 10
    where: Conditions = []


class SimilarToNew(Similar, WithNewNodes):
    pass


class Search(Question):
    q: Text = Field("", description="Part of a name, or an id. Empty: the best connected nodes.")
    label: Text | None = Field(None, description="Any label. Default: the sources'.")
    n: Count = 10


class History(Question):
    source: Text
    n: Count = 100
    offset: int = Field(0, ge=0, lt=2**31)


class Described(Question):
    id: list[Text] = Field(max_length=MAX_DESCRIBED)
    label: Text | None = Field(None, description="Any label. Default: the targets'.")


class Topics(Question):
    feature: Text
    n: int = Field(8, ge=1, le=MAX_WORDS, description="Words per topic.")
    most: _Most = 30


class Matches(Question):
    feature: Text = Field(description="A feature of the users.")
    other: Text = Field(description="A feature of the items.")
    word: Text | None = Field(None, description="Match only for those who have this word.")
    most: _Most = 30


class Tastes(Question):
    id: Text
    label: Text | None = Field(None, description="Default: the sources'.")
    feature: Text | None = None
    n: Count = 10

"""The fields of `hinrec.Rules` as fields of a request, so that the rules are defined only once."""

from dataclasses import fields
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    Field,
    TypeAdapter,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    create_model,
)

from hinrec.model.rules import Rules

MAX_LISTED = 100_000

RULE_NAMES = frozenset(each.name for each in fields(Rules))


def rules_of(request: BaseModel) -> Rules | None:
    """The rules that the request sets, or None if it sets none."""
    return Rules.of(
        None, {name: getattr(request, name) for name in RULE_NAMES & request.model_fields_set}
    )


def _bounded(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    """Limit the size, and give one error in place of one for each entry and each possible form."""
    groups = value.values() if isinstance(value, dict) else [value]
    if sum(len(each) if isinstance(each, list) else 1 for each in groups) > MAX_LISTED:
        raise ValueError(f"It may have at most {MAX_LISTED:,} entries")
    try:
        return validate(value)
    except ValidationError:
        raise ValueError("It has none of the forms that /docs shows for this rule") from None


def _fields(in_query: bool) -> dict[str, Any]:
    """A query has no nested values, so there each rule is a number or a repeated text."""
    schema, found = TypeAdapter(Rules).json_schema()["properties"], {}
    for each in fields(Rules):
        kind: Any = list[str] if in_query and each.type is not float else each.type
        default = Field(default_factory=_unset, description=schema[each.name]["description"])
        found[each.name] = Annotated[kind, WrapValidator(_bounded)], default
    return found


def _unset() -> None:
    """A default from a factory stays out of the OpenAPI document, so /docs does not send it."""


RulesInQuery: Any = create_model("RulesInQuery", **_fields(in_query=True))
RulesInBody: Any = create_model("RulesInBody", **_fields(in_query=False))

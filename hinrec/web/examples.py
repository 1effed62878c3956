"""Examples for the OpenAPI document. They use the served models' own ids, so each can be run."""

from copy import deepcopy
from typing import Any

from hinrec.model.base import Model
from hinrec.web.lookup import source_history
from hinrec.web.registry import ModelRegistry, ServedModel
from hinrec.web.routes.topics import topic_model

type Examples = dict[tuple[str, str], dict[str, Any]]
"""The fields of a request, by method and path."""


def with_examples(document: dict[str, Any], registry: ModelRegistry) -> dict[str, Any]:
    """A copy of `document` with examples, and without the routes that no served model answers."""
    examples: Examples = {("get", "/health"): {}, ("get", "/models"): {}}
    for served in registry:
        for route, own in (_examples(served) | _topic_examples(served)).items():
            examples.setdefault(route, {"model": served.name, **own})
    paths: dict[str, dict[str, Any]] = {}
    for path, operations in deepcopy(document["paths"]).items():
        for method, operation in operations.items():
            if (fields := examples.get((method, path))) is None:
                continue
            paths.setdefault(path, {})[method] = operation
            if "requestBody" in operation:
                operation["requestBody"]["content"]["application/json"]["example"] = fields
            for parameter in operation.get("parameters", ()):
                if parameter["name"] in fields:
                    parameter["example"] = fields[parameter["name"]]
    return document | {"paths": paths}


def _examples(served: ServedModel) -> Examples:
    model, path = served.base, served.base.target
    source, target = (_best_connected(served, label) for label in (path.start, path.end))
    pair = {"source": source, "target": [*model.lists(source, 1)["target"], target][0]}
    group = served.index.search(path.start, "", 2)
    visitor = {"label": path.start, "id": "a new visitor", "profile": {str(path): [target]}}
    listed = {"sources": [visitor["id"]], "new": [visitor]} if len(path) == 1 else {}
    return {
        ("get", "/recommend"): {"source": [source], "reasons": True},
        ("post", "/recommend"): {"sources": [source], "n": 5} | listed,
        ("post", "/recommend-group"): {"sources": [each["id"] for each in group]},
        ("post", "/predict"): {"pairs": [pair]},
        ("get", "/explain"): pair,
        ("post", "/explain"): pair,
        ("get", "/why-not"): {"source": source, "target": target},
        ("post", "/why-not"): {"source": source, "target": target, "deny": [target]},
        ("get", "/similar"): {"id": [target]},
        ("post", "/similar"): {"id": target, "n": 5},
        ("get", "/audience"): {"target": target},
        ("get", "/search"): {"q": target, "label": path.end},
        ("get", "/history"): {"source": source},
        ("get", "/target-history"): {"target": target},
        ("get", "/nodes"): {"id": [target]},
        ("get", "/schema"): {},
        ("get", "/metapath"): {"path": path.name(model.network.schema)},
        ("get", "/report"): {},
        ("get", "/summary"): {},
        ("post", "/events"): {"events": _stored_events(model, source)},
    }


def _topic_examples(served: ServedModel) -> Examples:
    if (model := topic_model(served.model)) is None:
        return {}
    path = served.model.target
    first = model.features().groupby("label")["feature"].first()
    examples: Examples = {
        ("get", "/features"): {},
        ("get", "/tastes"): {"id": _best_connected(served, path.start)},
    }
    if len(first):
        examples["get", "/topics"] = {"feature": first.iloc[0]}
    if path.start != path.end and {path.start, path.end} <= set(first.index):
        examples["get", "/matches"] = {"feature": first[path.start], "other": first[path.end]}
    return examples


def _stored_events(model: Model, source: str) -> list[dict[str, str]]:
    """An event that the graph already holds, so that running the example changes nothing."""
    targets = source_history(model, source)["target"][:1] if len(model.target) == 1 else []
    return [{"source": source, "target": target} for target in targets]


def _best_connected(served: ServedModel, label: str) -> str:
    return served.index.search(label, "", 1)[0]["id"]

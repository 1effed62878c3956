"""The route that takes in events, which only a live service has."""

from typing import Any

from fastapi import APIRouter

from hinrec.errors import GraphError
from hinrec.web import requests, responses
from hinrec.web.live import LiveRegistry
from hinrec.web.pools import unavailable
from hinrec.web.routing import Served, model_router


def events_router(registry: LiveRegistry) -> APIRouter:
    router = model_router("Events")

    @router.post("/events", response_model=responses.Recorded)
    def events(served: Served, request: requests.EventsBody) -> Any:
        """Store events in Neo4j, all or none. The next request reflects them.

        The response comes after the commit. Sending an event again does no harm.
        """
        try:
            stored, unknown = registry.record(
                served, [each.model_dump() for each in request.events]
            )
        except GraphError as error:
            raise unavailable(
                f"The events were not acknowledged. Send them again. {error}"
            ) from None
        return {"events": stored, "unknown": unknown}

    return router

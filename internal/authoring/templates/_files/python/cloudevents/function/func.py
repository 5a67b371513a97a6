"""Answers CloudEvents."""

from collections.abc import Awaitable, Callable
from typing import Any

from cloudevents.core.v1.event import CloudEvent


class Function:
    """Serves every event. It may also have the methods start, stop, ready and alive."""

    async def handle(
        self,
        scope: dict[str, Any],
        receive: object,
        send: Callable[[CloudEvent], Awaitable[None]],
    ) -> None:
        """Answer an event with a new one that has the same data."""
        event: CloudEvent = scope["event"]
        attributes = {
            "source": "/function",
            "type": "function.echo",
            "datacontenttype": event.get_datacontenttype() or "application/json",
        }
        await send(CloudEvent(attributes, event.get_data()))


def new() -> Function:
    """Make the function, once."""
    return Function()

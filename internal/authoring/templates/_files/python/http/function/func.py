"""Answers HTTP requests, as an ASGI application."""

import json
from collections.abc import Awaitable, Callable
from typing import Any

Message = dict[str, Any]


class Function:
    """Serves every request. It may also have the methods stop, ready and alive."""

    greeting = "Hello"

    def start(self, env: dict[str, str]) -> None:
        """Read the environment, before the first request."""
        self.greeting = env.get("GREETING", self.greeting)

    async def handle(
        self,
        scope: Message,
        receive: Callable[[], Awaitable[Message]],
        send: Callable[[Message], Awaitable[None]],
    ) -> None:
        """Answer a request with a greeting and what was sent."""
        body = bytearray()
        while True:
            part = await receive()
            body += part.get("body", b"")
            if not part.get("more_body"):
                break

        reply = {"greeting": self.greeting, "received": body.decode(errors="replace")}
        text = json.dumps(reply, separators=(",", ":"))
        headers = [(b"content-type", b"application/json")]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": text.encode()})


def new() -> Function:
    """Make the function, once."""
    return Function()

import asyncio
import json

from function import new


def test_greets():
    sent = []

    async def receive():
        return {"type": "http.request", "body": b"ping"}

    async def send(message):
        sent.append(message)

    asyncio.run(new().handle({"type": "http"}, receive, send))
    assert sent[0]["status"] == 200
    assert json.loads(sent[1]["body"]) == {"greeting": "Hello", "received": "ping"}

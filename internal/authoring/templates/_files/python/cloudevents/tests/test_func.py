import asyncio

from cloudevents.core.v1.event import CloudEvent

from function import new


def test_echoes():
    sent = []

    async def send(event):
        sent.append(event)

    event = CloudEvent({"source": "/test", "type": "test"}, {"message": "ping"})
    asyncio.run(new().handle({"event": event}, None, send))
    assert sent[0].get_type() == "function.echo"
    assert sent[0].get_data() == {"message": "ping"}

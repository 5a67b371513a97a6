"""Relays a test's requests to the MCP server in argv, through the official Python SDK.

Each line of input is a request in JSON, and gets one line of output. The SDK checks
the protocol, and each tool's result against that tool's schema.
"""

import json
import os
import sys
from typing import Any

import anyio
from mcp import Client, StdioServerParameters


async def call(client: Client, request: dict[str, Any]) -> dict[str, Any]:
    """Calls a tool, and cancels that at the progress notice numbered cancelAt."""
    progress: list[str] = []
    with anyio.CancelScope() as scope:

        async def on_progress(_done: float, _total: float | None, message: str | None) -> None:
            progress.append(message or "")
            if len(progress) == request["cancelAt"]:
                scope.cancel()

        result = await client.call_tool(request["name"], request["arguments"], progress_callback=on_progress)
        return result.model_dump(by_alias=True, mode="json") | {"progress": progress}
    return {"cancelled": True, "progress": progress}


async def answer(client: Client, request: dict[str, Any]) -> dict[str, Any]:
    method = request.pop("method")
    if method == "call_tool":
        return await call(client, request)
    result = await getattr(client, method)(**request)
    return result.model_dump(by_alias=True, mode="json")


async def main() -> None:
    faults: list[str] = []

    async def on_message(message: object) -> None:
        if isinstance(message, Exception):
            faults.append(f"the server wrote something that is not the protocol: {message}")

    server = StdioServerParameters(command=sys.argv[2], args=sys.argv[3:], env=dict(os.environ))
    async with Client(server, message_handler=on_message, mode=sys.argv[1]) as client:
        while line := await anyio.to_thread.run_sync(sys.stdin.readline):
            try:
                reply = await answer(client, json.loads(line))
            except Exception as error:  # noqa: BLE001 - the test judges it
                reply = {"refusal": repr(error)}
            print(json.dumps(reply), flush=True)
    if faults:
        sys.exit("\n".join(faults))


anyio.run(main)

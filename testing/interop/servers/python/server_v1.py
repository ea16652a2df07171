"""A server on the Python SDK 1.x. Its arguments are the mode words in the README."""

import asyncio
import sys

from common import register, serve_http
from mcp.server.fastmcp import Context, FastMCP

mode = sys.argv[1:]
server = FastMCP("interop", log_level="WARNING", stateless_http="stateless" in mode, json_response="json" in mode)
register(server)


# Early releases find the context parameter only by its bare class.
@server.tool()
async def count(steps: int, context: Context) -> str:  # type: ignore[type-arg]
    for step in range(1, steps + 1):
        await context.report_progress(step, steps)
    return f"Counted to {steps}"


waiting: list[asyncio.Event] = []


@server.tool()
async def meet(text: str, parties: int) -> str:
    """Answers once that many calls are waiting."""
    released = asyncio.Event()
    waiting.append(released)
    if len(waiting) == parties:
        while waiting:
            waiting.pop(0).set()
    await released.wait()
    return text


if "stdio" in mode:
    server.run()
else:
    serve_http(server.streamable_http_app())

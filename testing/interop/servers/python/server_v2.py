"""A server on the Python SDK 2.x. Its arguments are the mode words in the README."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import anyio
from common import register, serve_http
from mcp.server.mcpserver import Context, Elicit, ElicitationResult, MCPServer, Resolve
from mcp.server.subscriptions import InMemorySubscriptionBus, ResourceUpdated, ServerEvent, ToolsListChanged
from pydantic import BaseModel


class AnnouncingBus(InMemorySubscriptionBus):
    """Reports changes to each new subscriber, so that a listener needs no second request."""

    def subscribe(self, listener: Callable[[ServerEvent], None]) -> Callable[[], None]:
        listener(ToolsListChanged())
        listener(ResourceUpdated("interop://greeting"))
        return super().subscribe(listener)


class Order(BaseModel):
    drink: str
    size: str = "medium"


def ask_for_order() -> Elicit[Order]:
    return Elicit("What would you like?", Order)


mode = sys.argv[1:]
server = MCPServer("interop", log_level="WARNING", subscriptions=AnnouncingBus())
register(server)


@server.tool()
async def count(steps: int, context: Context) -> str:
    for step in range(1, steps + 1):
        await context.report_progress(step, steps, f"Step {step}")
    return f"Counted to {steps}"


@server.tool()
def order(answer: Annotated[ElicitationResult[Order], Resolve(ask_for_order)]) -> str:
    if answer.action != "accept":
        return f"No order: {answer.action}"
    # Only what the client sent, or this side's default would hide a client that applies none.
    sent = answer.data.model_dump(exclude_unset=True)
    return f"One {sent.get('size')} {sent.get('drink')}"


@server.tool()
async def wait(marker: str) -> None:
    try:
        await anyio.sleep_forever()
    except anyio.get_cancelled_exc_class():
        Path(marker).write_text("cancelled")
        raise


if "stdio" in mode:
    server.run()
else:
    serve_http(server.streamable_http_app(stateless_http="stateless" in mode, json_response="json" in mode))

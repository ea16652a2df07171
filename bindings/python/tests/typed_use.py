"""Checked by mypy and pyright, and never run: what a user's type checker must conclude, and what it must refuse."""

import asyncio
from dataclasses import dataclass
from typing import Any

import mcpdual
import pydantic
from mcpdual import CallToolResult, InputRequired
from typing_extensions import assert_type


@dataclass
class Sum:
    a: int
    b: int


class CheckedSum(pydantic.BaseModel):
    a: int
    b: int


def blocking(client: mcpdual.Client, pending: InputRequired) -> None:
    result = client.call_tool("echo", {"text": "hi"}, timeout=1, on_progress=lambda step: print(step.total))
    assert_type(result, CallToolResult)
    assert_type(client.call_tool("ask", manual_input=True), CallToolResult | InputRequired)
    assert_type(client.call_tool("ask", resume=pending.answer({})), CallToolResult | InputRequired)
    assert_type(client.list_tools(cursor=None).tools[0].input_schema, dict[str, Any])
    if isinstance(block := result.content[0], mcpdual.TextContent):
        assert_type(block.text, str)
    for block in result.content:
        if block.type == "text":
            assert_type(block.text, str)
        elif block.type == "image":
            assert_type(block, mcpdual.ImageContent)
        elif str(block.type) == "scent":
            print(block.to_dict())
    for event in client.listen(tools_list_changed=True):
        assert_type(event.missed, bool)
    client.call_tool("add", Sum(1, 2))
    client.call_tool("add", CheckedSum(a=1, b=2))

    client.call_tool("echo", "text")  # type: ignore[call-overload]
    client.call_tool("echo", timeuot=1)  # type: ignore[call-overload]
    mcpdual.Client("https://example.com/mcp", legacy_sessions="yes")  # type: ignore[arg-type]
    mcpdual.Auth(grant="password")  # type: ignore[arg-type]
    mcpdual.NoSuchName  # type: ignore[attr-defined]  # noqa: B018


async def asynchronous() -> None:
    async def answer(question: mcpdual.Elicitation) -> mcpdual.ElicitResult:
        return mcpdual.ElicitResult("decline")

    async with mcpdual.AsyncClient(["server"], on_elicitation=answer) as client:
        assert_type(await asyncio.create_task(client.call_tool("echo")), CallToolResult)
        async with client.listen(tools_list_changed=True) as events:
            async for event in events:
                assert_type(event, mcpdual.Notification)


async def groups() -> None:
    with mcpdual.Group("mcp.json", wait=1, legacy_sessions=True, on_input=lambda request: request.id) as group:
        assert_type(group.status().servers[0].error, mcpdual.Failure | None)
        assert_type(group.client("notes"), mcpdual.Client)
    async with mcpdual.AsyncGroup(config_text="{}") as twin:
        assert_type(await twin.call_tool("notes__echo"), CallToolResult)
    assert_type(mcpdual.AsyncClient.from_config("mcp.json", server="notes"), mcpdual.AsyncClient)

    mcpdual.Client("https://example.com/mcp", wait=1)  # type: ignore[call-arg]

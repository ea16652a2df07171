"""What the servers on both major versions of the Python SDK share."""

import socket
from typing import Any

import uvicorn
from starlette.applications import Starlette


def echo(text: str) -> str:
    return text


def add(a: int, b: int) -> int:
    return a + b


def greeting() -> str:
    return "Hello from a resource"


def item(id: str) -> str:
    return f"Item {id}"


def greet(name: str) -> str:
    return f"Say hello to {name}"


def register(server: Any) -> None:
    """Takes a FastMCP or an MCPServer: their decorators agree, but no release has both types."""
    server.tool()(echo)
    server.tool()(add)
    server.resource("interop://greeting")(greeting)
    server.resource("interop://items/{id}")(item)
    server.prompt()(greet)


def serve_http(app: Starlette) -> None:
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])

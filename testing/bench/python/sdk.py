"""The official Python SDK, on uvloop."""

import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache

import httpx2
import uvloop
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.client.subscriptions import ResourceUpdated

from async_driver import Operation, serve
from driver import TOOL, Job


@cache
def http_client(url: str, ca_file: str | None, http2: bool) -> httpx2.AsyncClient:
    """One unbounded pool for all clients of a URL. It loads no system roots, which would slow its start."""
    tls = ssl.create_default_context(cafile=ca_file) if ca_file else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=None)
    return httpx2.AsyncClient(verify=tls, http2=http2, limits=limits, timeout=None, trust_env=False)


@asynccontextmanager
async def connect(job: Job) -> AsyncIterator[Operation]:
    async def call() -> None:
        job.check_result(await client.call_tool(TOOL, job.arguments))

    async def progress() -> None:
        reports = []

        async def report(progress: float, total: float | None, message: str | None) -> None:
            reports.append(progress)

        await client.call_tool(TOOL, job.arguments, progress_callback=report)
        job.check_count(len(reports))

    async def tools() -> None:
        page = await client.list_tools()
        found = page.tools
        while page.next_cursor is not None:
            page = await client.list_tools(cursor=page.next_cursor)
            found += page.tools
        job.check_tools(found)

    async def listen() -> None:
        async with client.listen(resource_subscriptions=job.uris) as subscription:
            job.check_count(sum([len(each.uri) async for each in subscription if isinstance(each, ResourceUpdated)]))

    async with Client(
        streamable_http_client(
            job.url, http_client=http_client(job.url, job.ca_file, job.http2), max_sse_event_size=None
        )
        if job.url
        else StdioServerParameters(command=job.command[0], args=job.command[1:]),
        mode="2026-07-28" if job.modern else "legacy",
        validate_tool_results=False,
        cache=None,
    ) as client:
        yield {"progress": progress, "tools": tools, "listen": listen}.get(job.operation, call)


uvloop.run(serve(connect))

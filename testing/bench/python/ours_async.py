"""mcpdual's asyncio client, on uvloop like the SDK."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import uvloop
from mcpdual import AsyncClient, AsyncGroup

from async_driver import Operation, serve
from driver import TOOL, Job


@asynccontextmanager
async def connect(job: Job) -> AsyncIterator[Operation]:
    async def call() -> None:
        job.check_result(await client.call_tool(TOOL, job.arguments))

    async def progress() -> None:
        reports = []
        await client.call_tool(TOOL, job.arguments, on_progress=lambda step: reports.append(step.progress))
        job.check_count(len(reports))

    async def tools() -> None:
        job.check_tools((await client.list_tools()).tools)

    async def listen() -> None:
        assert isinstance(client, AsyncClient)
        async with client.listen(resource_subscriptions=job.uris) as subscription:
            job.check_count(sum([len(update.params["uri"]) async for update in subscription]))

    client = AsyncGroup(job.config) if job.config else AsyncClient(job.url or job.command, ca_file=job.ca_file)
    async with client:
        yield {"progress": progress, "tools": tools, "listen": listen}.get(job.operation, call)


uvloop.run(serve(connect))

"""mcpdual's blocking client."""

from collections.abc import Iterator
from contextlib import contextmanager

import mcpdual

from driver import TOOL, Job, Operation, serve


@contextmanager
def connect(job: Job) -> Iterator[Operation]:
    def call() -> None:
        job.check_result(client.call_tool(TOOL, job.arguments))

    def progress() -> None:
        reports = []
        client.call_tool(TOOL, job.arguments, on_progress=lambda step: reports.append(step.progress))
        job.check_count(len(reports))

    def tools() -> None:
        job.check_tools(client.list_tools().tools)

    def listen() -> None:
        assert isinstance(client, mcpdual.Client)
        with client.listen(resource_subscriptions=job.uris) as subscription:
            job.check_count(sum(len(update.params["uri"]) for update in subscription))

    client = mcpdual.Group(job.config) if job.config else mcpdual.Client(job.url or job.command, ca_file=job.ca_file)
    with client:
        yield {"progress": progress, "tools": tools, "listen": listen}.get(job.operation, call)


serve(connect)

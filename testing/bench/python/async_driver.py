"""The asyncio twin of `driver.serve`."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from time import perf_counter

from driver import Job, read_command, reply

Operation = Callable[[], Awaitable[None]]


async def _repeat(operation: Operation, deadline: float) -> int:
    done = 0
    while done == 0 or perf_counter() < deadline:
        await operation()
        done += 1
    return done


async def serve(connect: Callable[[Job], AbstractAsyncContextManager[Operation]]) -> None:
    """Obeys the harness. `connect` opens a client, yields the job's operation on it, and closes it."""

    async def reconnect() -> None:
        async with connect(job) as operation:
            await operation()

    async with AsyncExitStack() as clients:
        # The loop goes on between commands, so that the work of an idle client is seen.
        while (command := await asyncio.to_thread(read_command))[0]:
            match command:
                case ["open", *fields]:
                    job = Job(fields)
                    operation = await clients.enter_async_context(connect(job))
                    await operation()
                    reply()
                case ["run", seconds, in_flight]:
                    start = perf_counter()
                    work, deadline = reconnect if job.reconnect else operation, start + float(seconds)
                    done = await asyncio.gather(*(_repeat(work, deadline) for _ in range(int(in_flight))))
                    reply(sum(done), perf_counter() - start)
                case ["close"]:
                    await clients.aclose()
                    reply()
                case _:
                    raise ValueError(f"unknown command {command[0]}")

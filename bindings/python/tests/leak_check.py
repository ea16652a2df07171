"""Works clients hard, and prints what the process then holds beyond what it held before, as JSON.

Usage: leak_check.py '[TARGET, CALLS, CANCELLATIONS, CONNECTS]'. Each count is run blocking, and again on asyncio.
"""

import asyncio
import contextlib
import ctypes
import gc
import json
import os
import sys
import time
from pathlib import Path

import mcpdual

target, *counts = json.loads(sys.argv[1])
PATIENCE = 60
AT_ONCE = 10


class Enough(Exception):
    pass


def give_up(step):
    raise Enough


def blocking(calls, cancellations, connects):
    with mcpdual.Client(target) as client:
        for n in range(calls):
            assert client.call_tool("echo", {"text": str(n)}).text == str(n)
        for _ in range(cancellations):
            with contextlib.suppress(Enough):
                client.call_tool("hang", on_progress=give_up)
    for _ in range(connects):
        with mcpdual.Client(target) as client:
            client.discover()


async def asynchronous(calls, cancellations, connects):
    async def call():
        for n in range(calls // AT_ONCE):
            assert (await client.call_tool("echo", {"text": str(n)})).text == str(n)

    async def cancelled():
        task = asyncio.current_task()
        await client.call_tool("hang", on_progress=lambda step: task.cancel())

    async with mcpdual.AsyncClient(target) as client:
        await asyncio.gather(*(call() for _ in range(AT_ONCE)))
        for _ in range(cancellations):
            with contextlib.suppress(asyncio.CancelledError):
                await asyncio.create_task(cancelled())
    for _ in range(connects):
        async with mcpdual.AsyncClient(target) as client:
            await client.discover()


def work(*counts):
    blocking(*counts)
    asyncio.run(asynchronous(*counts))


def held():
    gc.collect()
    # glibc keeps freed pages until it is asked.
    getattr(ctypes.CDLL(None), "malloc_trim", int)(0)
    names = children = ""
    for thread in Path("/proc/self/task").iterdir():
        with contextlib.suppress(OSError):
            names += (thread / "comm").read_text()
            children += (thread / "children").read_text()
    return {
        "descriptors": len(os.listdir("/proc/self/fd")),
        # The one thread that all clients share stays.
        "threads": len([name for name in names.splitlines() if name != "mcpdual-io"]),
        "children": len(children.split()),
        "objects": sys.getallocatedblocks(),
        "bytes": int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE"),
    }


def at_rest(is_over):
    deadline = time.monotonic() + PATIENCE
    while not is_over(now := held()) and time.monotonic() < deadline:
        time.sleep(0.1)
    return now


idle = held()
work(100, 5, 2)
# Pool threads linger, and hold only memory.
before = held() | {"threads": idle["threads"], "children": idle["children"]}
work(*counts)
after = at_rest(lambda now: all(now[name] <= before[name] for name in ("descriptors", "threads", "children")))
print(json.dumps({name: after[name] - before[name] for name in after}))

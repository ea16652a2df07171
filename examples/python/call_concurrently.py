"""Calls `echo` three times at once. Usage: call_concurrently.py URL, or call_concurrently.py PROGRAM [ARGUMENT...]"""

import asyncio
import sys

import mcpdual


async def main(target: str | list[str]) -> None:
    async with mcpdual.AsyncClient(target) as client:
        calls = [client.call_tool("echo", {"text": word}) for word in ("one", "two", "three")]
        for result in await asyncio.gather(*calls):
            print(result.text)


asyncio.run(main(sys.argv[1] if sys.argv[1].startswith(("http://", "https://")) else sys.argv[1:]))

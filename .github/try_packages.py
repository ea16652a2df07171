"""Calls the fixture through the installed wheel, its command and the npm package, in each era and on each transport."""

import asyncio
import subprocess
import sys

import mcpdual


async def echo_asynchronously(target: str | list[str]) -> str:
    async with mcpdual.AsyncClient(target) as client:
        return str((await client.call_tool("echo", {"text": "hi"})).to_dict()["content"][0]["text"])


def check(target: str | list[str], era: str) -> None:
    with mcpdual.Client(target) as client:
        assert client.call_tool("echo", {"text": "hi"}).to_dict()["content"][0]["text"] == "hi"
        assert client.era == era
    assert asyncio.run(echo_asynchronously(target)) == "hi"

    words = [target] if isinstance(target, str) else target
    arguments = [target, "echo", "text=hi"] if isinstance(target, str) else ["echo", "text=hi", "--", *target]
    assert subprocess.check_output(["mcpdual", "call", *arguments], text=True, timeout=60) == "hi\n"
    assert subprocess.check_output(["node", "try-package.mjs", *words], text=True, timeout=60) == f"{era} hi\n"


for era in ["modern", "legacy"]:
    command = [sys.argv[1], era]
    check(command, era)
    with subprocess.Popen([*command, "--http"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        check(server.stdout.readline().strip(), era)
    print(f"{era}: passed")

"""Starts the servers of the catalog."""

import subprocess
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from queue import SimpleQueue

from catalog import Server

# Seconds after which anything awaited counts as hung. It is no measure of speed.
PATIENCE = 120

# A URL, or the command of a stdio server.
Target = str | list[str]


def command_line(server: Server, installed: Path) -> list[str]:
    folder = installed / server.release
    sdk, _, version = server.release.partition("-")
    major = version.partition(".")[0]
    program: dict[str, list[str | Path]] = {
        "python": [folder / "bin/python", Path(__file__).parent / f"servers/python/server_v{major}.py"],
        "typescript": ["node", folder / f"server-v{major}.mjs"],
        "everything": ["node", folder / "everything.mjs"],
        "java": ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-classpath", f"{folder}:{folder}/*", "Main"],
        "go": [folder / "server"],
    }
    return [*map(str, program[sdk]), *server.mode.split()]


def watch_for_url(output: Iterable[str], urls: SimpleQueue[str | None]) -> None:
    """Reads to the end, so that a talkative server never blocks on its pipe."""
    for line in output:
        if line.startswith(("http://127.0.0.1:", "https://127.0.0.1:")):
            urls.put(line.strip())
    urls.put(None)


@contextmanager
def running(server: Server, installed: Path, scratch: Path) -> Iterator[Target]:
    """Keeps an HTTP server running in the scratch folder. A stdio server is left for the client to start."""
    command = command_line(server, installed)
    if "stdio" in server.mode:
        yield command
        return
    with serving(command, scratch) as url:
        yield url


@contextmanager
def serving(command: list[str], scratch: Path) -> Iterator[str]:
    with subprocess.Popen(command, cwd=scratch, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True) as process:
        urls: SimpleQueue[str | None] = SimpleQueue()
        watcher = threading.Thread(target=watch_for_url, args=(process.stdout, urls))
        watcher.start()
        try:
            url = urls.get(timeout=PATIENCE)
            if url is None:
                raise RuntimeError(f"{command} exited with status {process.wait()} before it printed its URL")
            yield url
        finally:
            process.kill()
            watcher.join()

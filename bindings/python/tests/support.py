"""Fixture servers, child interpreters, and one way to drive both the blocking and the asyncio classes."""

import asyncio
import inspect
import json
import os
import subprocess
import sys
import textwrap
import threading
import time
import urllib.parse
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import mcpdual
import pytest

ROOT = Path(__file__).resolve().parents[3]
FIXTURE = os.environ["MCPDUAL_FIXTURE"]
PATIENCE = 60
"""Seconds to wait for something that is sure to happen."""


class Server:
    """A fixture server. `target` is what to give a client."""

    def __init__(self, record, kind, transport, flags, script):
        self.record, self.process = record, None
        rules = record.with_suffix(".json")
        rules.write_text(json.dumps(script))
        self.target = [FIXTURE, kind, "--record", str(record), "--script-file", str(rules), *flags]
        if transport == "http":
            self.process = subprocess.Popen([*self.target, "--http"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            self.target = self.process.stdout.readline().decode().strip()

    def stop(self):
        if self.process:
            self.process.communicate(timeout=PATIENCE)

    @property
    def entry(self):
        """Its entry in a config file."""
        return {"url": self.target} if self.process else {"command": self.target[0], "args": self.target[1:]}

    def events(self, kind):
        lines = self.record.read_text().split("\n")[:-1] if self.record.exists() else []
        return [event for event in map(json.loads, lines) if event["event"] == kind]

    def sent(self, method):
        return [event for event in self.events("message") if (event["message"] or {}).get("method") == method]

    def runs(self, tool):
        return sum(event["tool"] == tool for event in self.events("run"))

    def pids(self):
        return [event["pid"] for event in self.events("start") + self.events("child")]

    def oauth(self, control):
        return json.loads(visit(urllib.parse.urljoin(self.target, f"/oauth/test/{control}")).read())


class _NoRedirect(urllib.request.HTTPErrorProcessor):
    def http_response(self, request, response):
        return response


def visit(url):
    assert url.startswith(("http://127.0.0.1:", "http://localhost:")), "a test must stay on this machine"
    return urllib.request.build_opener(urllib.request.ProxyHandler({}), _NoRedirect).open(url, timeout=PATIENCE)


def consent(url):
    """Plays the user at a login page, and gives the URL that their browser would go to next."""
    with visit(url) as response:
        return response.headers["Location"]


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"never true: {inspect.getsource(condition).strip()}"
        time.sleep(0.005)


def is_running(pid):
    """A zombie counts as ended, since an orphan's is not ours to reap."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


@contextmanager
def fails(kind, match=None):
    with pytest.raises(mcpdual.McpError, match=match) as raised:
        yield raised
    assert raised.value.kind == kind, raised.value


def python(program, *arguments):
    """The command for a fresh interpreter, in which `program` has `mcpdual`, and the `arguments` as `given`."""
    preamble = "import json, os, sys, mcpdual\ngiven = json.loads(sys.argv[1])\n"
    return [sys.executable, "-c", preamble + textwrap.dedent(program), json.dumps(arguments)]


def output_of(command, *, timeout=PATIENCE, **options):
    """What a program prints. It must succeed, and write nothing to stderr."""
    ended = subprocess.run(command, capture_output=True, text=True, timeout=timeout, **options)
    assert (ended.returncode, ended.stderr) == (0, ""), ended.stderr
    return ended.stdout


class AsyncApi:
    """Looks like the blocking half of `mcpdual`, and runs the asyncio half on a loop in another thread."""

    def __init__(self):
        self.loop = asyncio.new_event_loop()
        self.thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self.thread.start()
        self.Client, self.Group = Awaited(self, mcpdual.AsyncClient), Awaited(self, mcpdual.AsyncGroup)
        self.probe = Awaited(self, mcpdual.probe_async)

    def stop(self):
        self.loop.call_soon_threadsafe(self.loop.stop)
        self.thread.join()
        self.loop.close()

    def settle(self, value):
        async def wait():
            return await value

        if inspect.isawaitable(value):
            value = asyncio.run_coroutine_threadsafe(wait(), self.loop).result()
        is_async = isinstance(value, mcpdual.AsyncClient | mcpdual.AsyncGroup | mcpdual.AsyncSubscription)
        return Awaited(self, value) if is_async or callable(value) else value


class Awaited:
    def __init__(self, api, subject):
        self._api, self._subject = api, subject

    def __getattr__(self, name):
        return self._api.settle(getattr(self._subject, name))

    def __call__(self, *arguments, **options):
        return self._api.settle(self._subject(*arguments, **options))

    def __enter__(self):
        return self.__aenter__()

    def __exit__(self, *exception):
        return self.__aexit__(*exception)

    def __iter__(self):
        return self

    def __next__(self):
        try:
            return self.__anext__()
        except StopAsyncIteration:
            raise StopIteration from None

    def __repr__(self):
        return repr(self._subject)

"""Runs every Python sample in the manual, with fixture servers in place of those that it names.

A sample can use the names in `Names`. In a `diff` on the Python page, the new side is run.
"""

import ast
import asyncio
import contextlib
import inspect
import json
import os
import re
import shlex
import sys
import threading

import mcpdual
import mypy.api
import pytest
from support import FIXTURE, ROOT, consent

EXAMPLE_URL = re.compile(r"https://(?:(\w+)\.)?example\.com/mcp")
EXAMPLE_CONFIG = re.compile(r'"[\w.~/]*mcp\.json"')
BROWSER = [sys.executable, "-c", "import os, urllib.request; urllib.request.urlopen(os.environ['PAGE'])"]


def samples():
    for page in [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]:
        text = page.read_text()
        for block in re.finditer(r"^```(python|diff)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
            place, (language, code) = f"{page.name}:{text.count(chr(10), 0, block.start()) + 1}", block.groups()
            if language == "python":
                yield pytest.param(code, id=place)
            elif page.name == "python.md":
                yield pytest.param("\n".join(line[1:] for line in code.splitlines() if line[:1] != "-"), id=place)


class Store(dict):
    load = dict.get
    save = dict.__setitem__


class Names(dict):
    def __init__(self, url):
        super().__init__(__name__="__main__", mcpdual=mcpdual, url=url, client=mcpdual.Client(url))
        self.update(token="fixture-token", fetch_token=lambda: "fixture-token", this_users_store=Store())
        self.update(input=lambda prompt="": "Ada")

    def __missing__(self, name):
        if name == "redirect_url":
            return consent(self["page"])
        raise KeyError(name)


@contextlib.contextmanager
def changing(url):
    """Gives a sample that listens some events, and then the end of them."""

    def change():
        with contextlib.suppress(mcpdual.McpError):
            other.call_tool("stats", {"until": {"listeners": 1}})
            other.call_tool("notify")
            other.call_tool("break_streams", {"graceful": True})

    other, thread = mcpdual.Client(url), threading.Thread(target=change)
    thread.start()
    with contextlib.closing(other):
        yield
    thread.join()


@pytest.mark.parametrize("code", list(samples()))
def test_a_sample(code, serve, tmp_path, monkeypatch):
    server = serve("modern", "http", *(["--auth"] if "login(" in code else []))
    others = {"legacy": ["session", "http"], "secure": ["modern", "http", "--auth"]}
    urls = {name: serve(*others[name]).target for name in others.keys() & EXAMPLE_URL.findall(code)}
    monkeypatch.setenv("BROWSER", str(tmp_path / "browser"))
    programs = {"npx": [FIXTURE, "legacy"], "uvx": [FIXTURE, "modern"], "browser": BROWSER}
    for name, command in programs.items():
        (tmp_path / name).write_text(f"#!/bin/sh\nPAGE=$1 exec {shlex.join(command)}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr("sys.argv", ["sample.py", server.target])
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mcp.json").write_text(
        json.dumps({"mcpServers": dict.fromkeys(["notes", "files", "tickets"], server.entry)})
    )

    assert not re.search(r'(Client|probe\w*)\(\s*"http', EXAMPLE_URL.sub("", code)), "use https://example.com/mcp"
    code = EXAMPLE_CONFIG.sub('"mcp.json"', EXAMPLE_URL.sub(lambda url: urls.get(url[1], server.target), code))
    with changing(server.target) if ".listen(" in code else contextlib.nullcontext():
        outcome = eval(compile(code, "sample", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), Names(server.target))
        if inspect.iscoroutine(outcome):
            asyncio.run(outcome)


def test_a_desktop_login_opens_the_browser(serve, tmp_path, monkeypatch):
    code = 'mcpdual.Client("https://secure.example.com/mcp", auth=mcpdual.Auth(browser=True)).list_tools()'
    test_a_sample(code, serve, tmp_path, monkeypatch)


def test_the_readmes_samples_pass_mypy(tmp_path):
    programs = [sample.values[0] for sample in samples() if sample.id.startswith("README.md")]
    assert programs
    for number, code in enumerate(programs):
        (tmp_path / f"sample{number}.py").write_text(code)
    report, errors, status = mypy.api.run(["--strict", "--config-file=", f"--cache-dir={os.devnull}", str(tmp_path)])
    assert status == 0, report + errors


def test_the_first_program_is_the_example():
    assert (ROOT / "examples/python/call_tool.py").read_text() in (ROOT / "docs/python.md").read_text()

"""The command logs in to a server behind the Python SDK's own authorization server, and keeps the login fresh."""

import json
import subprocess
from urllib.parse import urljoin
from urllib.request import ProxyHandler, build_opener

import pytest
from catalog import TEXT
from command import Command
from launch import PATIENCE, serving

# The script has one mode, so one server stands for each release.
pytestmark = pytest.mark.only_if(condition=lambda server: server.mode == "http sessions sse")
browser = build_opener(ProxyHandler({}))


@pytest.fixture
def url(server, pytestconfig, tmp_path):
    python = pytestconfig.getoption("--installed") / server.release / "bin/python"
    with serving([str(python), str(pytestconfig.rootpath / "servers/python/server_auth.py")], tmp_path) as started:
        yield started


def log_in(mcpdual, url):
    arguments = [mcpdual, "login", "--no-browser", url]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as login:
        try:
            page = next(line.strip() for line in login.stderr if line.strip().startswith(urljoin(url, "/authorize?")))
            browser.open(page, timeout=PATIENCE).close()
            assert login.wait(PATIENCE) == 0, login.stderr.read()
        finally:
            login.kill()


def expire_tokens(url):
    with browser.open(urljoin(url, "/expire"), data=b"", timeout=PATIENCE) as counts:
        return json.load(counts)


def test_log_in_call_refresh_and_call_again(server, url, pytestconfig, tmp_path, monkeypatch):
    monkeypatch.setenv("MCPDUAL_LOGINS", str(tmp_path / "logins.json"))
    command = Command(pytestconfig.getoption("--mcpdual"), url, tmp_path / "pids")
    assert command.fails("tools")["kind"] == "auth"

    log_in(command.executable, url)
    assert command.succeeds("probe")["protocolVersion"] == server.protocol_version
    for refreshes in range(3):
        assert command.succeeds("call", "echo", f"text={TEXT}")["content"][0]["text"] == TEXT
        assert expire_tokens(url) == {"logins": 1, "refreshes": refreshes}

    assert command.succeeds("logout")["wasLoggedIn"]
    assert command.fails("tools")["kind"] == "auth"

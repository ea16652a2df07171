"""Closing a client whose call has timed out during a refresh. Only the close can still reach the host's store."""

import http.client
import json
import threading
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any
from urllib.parse import urlsplit

import pytest
from mcpdual import Auth, Client
from support import PATIENCE, Server, consent, fails


class Store(dict[str, str | None]):
    load = dict.get
    save = dict.__setitem__


class SlowIssuer(HTTPServer):
    """Stands in front of the fixture's token endpoint, and holds back each answer until it is released."""

    def __init__(self, fixture: Server) -> None:
        super().__init__(("127.0.0.1", 0), Forwarder)
        self.fixture = fixture
        self.asked, self.released = threading.Event(), threading.Event()


class Forwarder(BaseHTTPRequestHandler):
    server: SlowIssuer

    def do_POST(self) -> None:
        form = self.rfile.read(int(self.headers["Content-Length"]))
        upstream = http.client.HTTPConnection(urlsplit(self.server.fixture.target).netloc, timeout=PATIENCE)
        upstream.request("POST", self.path, form, {"Content-Type": self.headers["Content-Type"]})
        answer = upstream.getresponse()
        body = answer.read()
        upstream.close()
        self.server.asked.set()
        self.server.released.wait(PATIENCE)
        self.send_response(answer.status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def issuer(serve: Callable[..., Server]) -> Iterator[SlowIssuer]:
    with SlowIssuer(serve("modern", "http", "--auth")) as slow:
        threading.Thread(target=slow.serve_forever, daemon=True).start()
        yield slow
        slow.released.set()
        slow.shutdown()


@pytest.mark.parametrize("in_group", [False, True])
def test_close_saves_a_refresh_that_outlasted_its_call(api: Any, issuer: SlowIssuer, in_group: bool) -> None:
    server, store = issuer.fixture, Store()
    with Client(server.target, auth=Auth(store=store, on_authorize=lambda request: consent(request.url))):
        login = json.loads(store[server.target])
    store[server.target] = json.dumps({**login, "tokenEndpoint": f"http://127.0.0.1:{issuer.server_port}/oauth/token"})

    auth, config = Auth(store=store), json.dumps({"mcpServers": {"one": server.entry}})
    with api.Group(config_text=config, auth=auth) if in_group else api.Client(server.target, auth=auth) as opened:
        client = opened.client("one") if in_group else opened
        assert client.call_tool("echo", {"text": "hi"}).text == "hi"
        server.oauth("expire")
        # On a busy machine a call may time out before it gets as far as the issuer.
        while not issuer.asked.is_set():
            with fails("timeout"):
                client.call_tool("echo", {"text": "hi"}, timeout=0.2)
        issuer.released.set()

    assert json.loads(store[server.target])["refreshToken"] != login["refreshToken"]
    server.oauth("expire")
    with api.Client(server.target, auth=auth) as later:
        assert later.call_tool("echo", {"text": "hi"}).text == "hi"
    counts = server.oauth("counts")
    assert (counts["refreshes"], counts["refused"]) == (2, 0)

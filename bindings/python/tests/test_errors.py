"""`McpError` carries its cause, and no secret."""

import logging
import pickle

import mcpdual
import pytest
from support import fails


def test_a_json_rpc_error_has_its_code_and_data_even_after_pickling(api, serve):
    error = {"code": -32001, "message": "out of tea", "data": {"left": 0}}
    server = serve(script=[{"on": "tools/call", "do": [{"error": error}]}])
    with api.Client(server.target) as client, fails("protocol", "out of tea") as raised:
        client.call_tool("echo")
    for each in raised.value, pickle.loads(pickle.dumps(raised.value)):
        assert (each.kind, each.code, each.data, each.outcome_unknown) == ("protocol", -32001, {"left": 0}, False)


def test_an_http_error_has_its_status_and_retry_after(api, serve):
    busy = {"status": 503, "headers": {"Retry-After": "7"}, "body": "busy"}
    server = serve("modern", "http", script=[{"on": "tools/call", "do": [{"http": busy}]}])
    with api.Client(server.target) as client, fails("http", "503") as raised:
        client.call_tool("echo")
    assert (raised.value.status, raised.value.retry_after, raised.value.outcome_unknown) == (503, 7, True)


def test_a_crash_has_its_status_and_stderr_and_the_next_call_works(api, serve):
    server = serve()
    with api.Client(server.target) as client:
        with fails("connection") as raised:
            client.call_tool("crash", {"code": 3, "text": "last words"})
        assert client.call_tool("echo", {"text": "again"}).text == "again"
    assert (raised.value.exit_status, raised.value.outcome_unknown, server.runs("crash")) == (3, True, 1)
    assert "last words" in raised.value.stderr


def test_a_removed_method_is_unsupported(client):
    with fails("unsupported", "logging/setLevel"):
        client.request("logging/setLevel", {"level": "debug"})


@pytest.mark.parametrize(
    ("target", "options", "cause"),
    [
        (7, {}, "URL"),
        ([], {}, "URL"),
        ("some-server --flag", {}, "URL"),
        (["server"], {"legacy_sesions": True}, '"legacy_sesions". Did you mean legacy_sessions'),
        (["server"], {"connectTimeout": 5}, "connectTimeout"),
        (["server"], {"connect_timeout": "soon"}, "connect_timeout"),
        (["server"], {"timeout": -1}, "timeout"),
        (["server"], {"timeout": float("nan")}, "timeout"),
        (["server"], {"on_elicitation": 1}, "on_elicitation"),
        (["server"], {"auth": "token"}, "mcpdual.Auth"),
        (["server"], {"protocol_version": "1999-01-01"}, "1999-01-01"),
    ],
)
def test_a_bad_target_or_option_is_named_as_it_was_written(target, options, cause):
    with fails("config", cause):
        mcpdual.Client(target, **options)


@pytest.mark.parametrize(
    "options", [{"timeuot": 1}, {"on_progres": print}, {"trace_context": 1}, {"on_progress": 1}, {"resume": {}}]
)
def test_a_bad_option_of_a_call_is_named_as_it_was_written_and_nothing_is_sent(api, serve, options):
    server = serve()
    with api.Client(server.target) as client, fails("config", *options):
        client.call_tool("echo", {"text": "hi"}, **options)
    assert not server.sent("tools/call")


def test_no_secret_reaches_an_error_a_repr_or_the_log(api, serve, caplog):
    echoed = {"status": 500, "body": "bad key header-secret-value"}
    http = serve("modern", "http", script=[{"on": "tools/call", "do": [{"http": echoed}]}])
    clients = [
        api.Client(http.target + "?key=query-secret-value", headers={"X-Key": "header-secret-value"}),
        api.Client(serve().target, env={"KEY": "env-secret-value"}),
    ]
    shown = [repr(mcpdual.Auth(token="token-secret-value"))]
    with caplog.at_level(logging.DEBUG, "mcpdual"):
        for client in clients:
            with client, pytest.raises(mcpdual.McpError) as raised:
                client.call_tool("crash", {"text": "bad key env-secret-value"})
            shown += [repr(client), repr(raised.value), repr(vars(raised.value))]
    assert "bad key" in "".join(shown)
    assert "secret-value" not in "".join(shown) + caplog.text

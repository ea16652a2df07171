"""Each operation and option reaches the server, and its result comes back typed."""

import gc
import logging
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import mcpdual
from support import fails, is_running, until

TRACE = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"


def test_every_operation_in_each_era(api, serve, era, transport):
    with api.Client(serve(era, transport, "--page-size", "5").target) as client:
        version = {"modern": "2026-07-28", "legacy": "2025-11-25"}[era]
        assert (client.era, client.protocol_version, client.legacy_session_id) == (era, version, None)
        found = client.discover()
        assert version in found.supported_versions
        assert found.capabilities.tools is not None and found.server_info.name

        tools = {tool.name: tool for tool in client.list_tools().tools}
        assert tools["echo"].input_schema["required"] == ["text"]
        assert "sum" in tools["add"].output_schema["properties"] and "crash" in tools
        result = client.call_tool("add", {"a": 1, "b": 2})
        assert (result.structured_content, result.is_error, result.result_type) == ({"sum": 3}, False, "complete")
        assert client.call_tool("fail").is_error

        assert "fixture://blob" in [resource.uri for resource in client.list_resources().resources]
        [template] = client.list_resource_templates().resource_templates
        assert client.read_resource("fixture://text").contents[0].text == "Hello from the fixture."
        assert client.read_resource("fixture://blob").contents[0].to_bytes() == bytes(range(256))

        greet = next(prompt for prompt in client.list_prompts().prompts if prompt.name == "greet")
        assert [(a.name, a.required) for a in greet.arguments] == [("name", True), ("greeting", False)]
        assert client.get_prompt("greet", {"name": "Ada"}).messages[0].content.text == "Hello, Ada!"

        names = client.complete(mcpdual.PromptReference(name="greet"), {"name": "name", "value": "A"})
        assert names.completion.values == ["Ada", "Alan"]
        ids = client.complete(
            mcpdual.ResourceTemplateReference(uri=template.uri_template), {"name": "id", "value": "1"}
        )
        assert ids.completion.values == ["1", "10"]
        assert client.request("fixture/echo", {"n": 1})["params"]["n"] == 1


def test_single_pages_add_up_to_the_list(api, serve):
    with api.Client(serve("modern", "stdio", "--page-size", "10").target) as client:
        pages = [client.list_tools(single_page=True)]
        while pages[-1].next_cursor is not None:
            pages.append(client.list_tools(cursor=pages[-1].next_cursor))
        assert len(pages[0].tools) == 10
        assert [tool for page in pages for tool in page.tools] == client.list_tools().tools


def test_a_fresh_result_is_reused_unless_the_call_bypasses_the_cache(api, serve):
    with api.Client(serve("modern", "http", "--ttl-ms", "600000").target) as client:
        options = [{}, {}, {"fresh": True}, {"meta": {"user": "b"}}, {"headers": {"X-User": "c"}}]
        reads = [client.read_resource("fixture://counter", **each).contents[0].text for each in options]
    assert reads == ["1", "1", "2", "3", "4"]


def test_headers_meta_trace_context_and_client_info_reach_the_server(api, serve):
    info = mcpdual.Implementation(name="mine", version="3")
    options = {"headers": {"X-All": "1"}, "client_info": info, "extensions": {"com.example/x": {}}}
    with api.Client(serve("modern", "http").target, **options) as client:
        own = {"headers": {"X-One": "2"}, "meta": {"com.example/k": 3}, "trace_context": {"traceparent": TRACE}}
        seen = client.call_tool("inspect", **own).structured_content
    assert (seen["headers"]["x-all"], seen["headers"]["x-one"]) == ("1", "2")
    assert (seen["meta"]["com.example/k"], seen["meta"]["traceparent"]) == (3, TRACE)
    assert seen["meta"]["io.modelcontextprotocol/clientInfo"] == info.to_dict()
    assert seen["meta"]["io.modelcontextprotocol/clientCapabilities"] == {"extensions": {"com.example/x": {}}}


def test_complete_sends_the_other_arguments(api, serve):
    server = serve()
    with api.Client(server.target) as client:
        client.complete({"type": "ref/prompt", "name": "greet"}, {"name": "name", "value": ""}, {"greeting": "Hi"})
    assert server.sent("completion/complete")[0]["message"]["params"]["context"] == {"arguments": {"greeting": "Hi"}}


def test_a_stdio_server_gets_only_the_environment_that_it_is_given(serve, tmp_path, monkeypatch):
    monkeypatch.setenv("HOSTS_OWN", "x")
    for inherit in False, True:
        with mcpdual.Client(serve().target, env={"DIR": tmp_path}, cwd=tmp_path, inherit_env=inherit) as client:
            seen = client.call_tool("inspect").structured_content
        assert seen["cwd"] == seen["env"]["DIR"] == str(tmp_path)
        assert ("HOSTS_OWN" in seen["env"]) == inherit


def test_every_option_in_the_types_is_one_that_the_core_knows(serve):
    from mcpdual import options

    given = {"protocol_version": "auto", "legacy_session_id": "s", "proxy": "", "cwd": ".", "auth": mcpdual.Auth()}
    given |= {"on_elicitation": print, "client_info": {"name": "a", "version": "1"}}
    by_type = {"Seconds": 5, "float": 5, "bool": True, "int": 5, "Mapping": {}, "Sequence": []}
    for name, annotation in options.ClientOptions.__annotations__.items():
        if name in ("ca_file", "ca_certificates", "client_certificate", "client_key"):
            with fails("config", "^(?!.*no option)"):
                mcpdual.Client("https://127.0.0.1/mcp", **{name: "missing.pem"})
        else:
            value = given[name] if name in given else next(v for k, v in by_type.items() if k in str(annotation))
            assert mcpdual.Client("http://127.0.0.1/mcp", **{name: value}).era in (None, "legacy")


def test_a_pinned_version_is_used_with_no_probe(api, serve):
    server = serve("dual")
    with api.Client(server.target, protocol_version="2025-06-18") as client:
        assert (client.era, client.protocol_version) == ("legacy", "2025-06-18")
    assert not server.sent("server/discover")


def test_sessions_are_opt_in_and_a_supplied_one_is_never_deleted(api, serve):
    server = serve("session", "http")

    def deletes():
        return sum(event["verb"] == "DELETE" for event in server.events("message"))

    with fails("legacy_session_required", "legacy_sessions"), api.Client(server.target) as client:
        client.list_tools()
    before = deletes()
    with api.Client(server.target, legacy_sessions=True) as owner:
        with api.Client(server.target, legacy_session_id=owner.legacy_session_id) as guest:
            assert guest.call_tool("echo", {"text": "hi"}).text == "hi"
            assert guest.legacy_session_id == owner.legacy_session_id not in repr(guest)
        assert deletes() == before
    assert deletes() == before + 1


def test_output_is_validated_only_on_request(api, serve):
    with api.Client(serve().target) as client:
        assert client.call_tool("wrong_output").structured_content == {"sum": "not a number"}
    with api.Client(serve().target, validate_output=True) as client:
        assert client.call_tool("add", {"a": 1, "b": 1}).structured_content == {"sum": 2}
        with fails("protocol", "outputSchema"):
            client.call_tool("wrong_output")


def test_probe_reports_versions_and_failures(api, serve, era, transport, tmp_path):
    report = api.probe(serve(era, transport).target)
    assert (report.era, report.error) == (era, None)
    assert report.protocol_version in report.supported_versions
    assert report.versions[0].version == "2026-07-28" and report.versions[0].supported == (era == "modern")
    missing = api.probe([tmp_path / "missing"])
    assert (missing.era, missing.error.kind) == ("unknown", "connection")


def test_a_timeout_cancels_its_call_alone(client, server):
    with fails("timeout") as raised:
        client.call_tool("hang", timeout=timedelta(milliseconds=500))
    assert raised.value.outcome_unknown
    assert client.call_tool("echo", {"text": "after"}).text == "after"
    until(lambda: len(server.events("cancelled")) == server.runs("hang"))


def test_threads_share_a_client_and_each_gets_its_own_answer(client):
    words = [str(n) for n in range(100)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda word: client.call_tool("echo", {"text": word}).text, words)) == words


def test_closing_fails_the_calls_in_flight_and_those_after(client, server):
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(client.call_tool, "hang")
        until(lambda: server.runs("hang"))
        client.close()
        assert waiting.exception().kind == "closed"
    with fails("closed"):
        client.list_tools()


def test_a_dropped_client_leaves_no_server(api, serve):
    server = serve()
    client = api.Client(server.target)
    client.connect()
    [pid] = server.pids()
    del client
    gc.collect()
    until(lambda: not is_running(pid))
    assert server.events("end")


def test_the_log_goes_to_logging(api, serve, caplog, capfd):
    with caplog.at_level(logging.DEBUG, "mcpdual"), api.Client(serve().target) as client:
        client.call_tool("log", {"text": "100%s from the server"})
        until(lambda: client.call_tool("echo", {"text": ""}) and "100%s from the server" in caplog.text)
    assert {record.name for record in caplog.records} == {"mcpdual"}
    assert capfd.readouterr() == ("", "")

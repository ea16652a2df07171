"""Config files and groups."""

import json

import pytest
from mcpdual import Auth, ElicitResult
from support import consent, fails, is_running


def config(**entries):
    return json.dumps({"mcpServers": entries})


def settled(group, *, but=0):
    status = group.status()
    while status.connecting > but:
        status = group.status(after=status)
    return {server.name: server for server in status.servers}


def test_working_servers_are_offered_and_the_others_have_a_status(api, serve, tmp_path, caplog):
    servers = {
        "new": serve("modern"),
        "old": serve("legacy"),
        "held": serve("session", "http"),
        "hung": serve("modern", "http", script=[{"on": "*", "do": ["silence"]}]),
    }
    file = tmp_path / "mcp.json"
    entries = {name: server.entry for name, server in servers.items()}
    file.write_text(config(**entries, gone={"command": str(tmp_path / "missing")}))

    with api.Group(file, wait=0.5) as group:
        status = settled(group, but=1)
        assert group.servers == list(status) == ["new", "old", "held", "hung", "gone"]
        assert [(server.state, server.era) for server in status.values()] == [
            ("ready", "modern"),
            ("ready", "legacy"),
            ("ready", "legacy"),
            ("connecting", None),
            ("failed", None),
        ]
        assert status["gone"].error.kind == "connection" and "missing" in status["gone"].error.message
        assert (status["held"].transport, status["held"].protocol_version) == ("http", "2025-11-25")

        listed = group.list_tools()
        assert listed.left_out == {"hung": None, "gone": status["gone"].error.message}
        assert group.client("new").list_tools().left_out == {}
        assert [record.levelname for record in caplog.records if "gone is left out" in record.message] == ["WARNING"]
        tools = listed.tools
        assert len(tools) == 3 * status["new"].tools
        assert {tool.meta["mcpdual/server"] for tool in tools} == {"new", "old", "held"}
        for name in "new", "old", "held":
            assert group.call_tool(f"{name}__echo", {"text": name}).text == name
            assert servers[name].runs("echo") == 1
    assert not any(map(is_running, servers["new"].pids() + servers["old"].pids()))


def test_prompts_resources_and_handlers_are_routed(api, serve):
    answer, seen = ElicitResult("accept", {"name": "Ada"}), []
    with api.Group(config_text=config(one=serve().entry), on_elicitation=lambda _: answer, wait=60) as group:
        assert "one__greet" in [prompt.name for prompt in group.list_prompts().prompts]
        assert group.get_prompt("one__greet", {"name": "Ada"}).messages[0].content.text == "Hello, Ada!"
        completed = group.complete({"type": "ref/prompt", "name": "one__greet"}, {"name": "name", "value": "G"})
        assert completed.completion.values == ["Grace"]
        assert group.list_resources().resources and group.list_resource_templates().resource_templates
        assert group.read_resource("fixture://notes/7").contents[0].text == "Note 7"

        group.call_tool("one__progress", {"steps": 3}, on_progress=lambda step: seen.append(step.progress))
        assert seen == [1, 2, 3]
        assert group.call_tool("one__ask").structured_content["content"]["name"] == "Ada"
        assert group.client("one").call_tool("ask").structured_content["content"]["name"] == "Ada"
        with fails("config", "echo"):
            group.call_tool("echo")


def test_a_members_client_logs_in_and_closes_with_the_group(api, serve):
    text = config(locked=serve("modern", "http", "--auth").entry)
    with api.Group(config_text=text, auth=Auth(redirect_uri="https://app.example.invalid/back"), wait=60) as group:
        assert settled(group)["locked"].error.kind == "auth"
        member = group.client("locked")
        member.finish_login(consent(member.begin_login().url))
        assert "locked__echo" in [tool.name for tool in group.list_tools().tools]
        with fails("config", "locked"):
            group.client("other")
    with fails("closed"):
        member.list_tools()


def test_variables_and_inputs_are_filled_in(api, serve, tmp_path):
    env = {"GIVEN": "${input:given}", "ASKED": "${input:asked}", "FOLDER": "${workspaceFolder}"}
    inputs = [{"id": "asked", "description": "A key", "password": True}]
    text, asked = json.dumps({"inputs": inputs, "servers": {"one": serve().entry | {"env": env}}}), []
    options = {"inputs": {"given": "a"}, "on_input": lambda request: asked.append(request) or "b"}
    with api.Group(config_text=text, workspace_folder=tmp_path, **options) as group:
        seen = group.call_tool("one__inspect").structured_content["env"]
    assert [seen[name] for name in env] == ["a", "b", str(tmp_path)]
    assert [request.to_dict() for request in asked] == inputs


def test_what_an_input_handler_raises_reaches_the_caller(api, serve):
    text = config(one=serve().entry | {"env": {"KEY": "${input:key}"}})
    with pytest.raises(ZeroDivisionError):
        api.Group(config_text=text, on_input=lambda _: 1 / 0).connect()


def test_one_server_of_a_file_with_its_denied_tools(api, serve, tmp_path):
    wanted, other = serve("legacy"), serve()
    file = tmp_path / "mcp.json"
    file.write_text(config(wanted=wanted.entry, other=other.entry))
    with api.Client.from_config(file, server="wanted", denied_tools=["crash"]) as client:
        assert client.era == "legacy"
        assert "crash" not in [tool.name for tool in client.list_tools().tools]
        with fails("config", "crash"):
            client.call_tool("crash")
    assert not other.pids()


def test_loading_starts_nothing_and_names_a_mistake(api, serve):
    server = serve()
    assert "['one']" in repr(api.Group(config_text=config(one=server.entry)))
    assert not server.pids()
    with fails("config", "line 2"):
        api.Group(config_text='{"mcpServers":\n{"a": ]}}')
    with fails("config", "config_text"):
        api.Group()


def test_a_token_callback_that_raises_fails_only_its_server(api, serve, tmp_path):
    file = tmp_path / "mcp.json"
    file.write_text(config(local=serve().entry, secure=serve("modern", "http", "--auth").entry))
    with api.Group(file, auth=Auth(token_callback=lambda request: 1 / 0), wait=60) as group:
        assert group.call_tool("local__echo", {"text": "hi"}).text == "hi"
        error = settled(group)["secure"].error
        assert error.kind == "auth" and "ZeroDivisionError" in error.message

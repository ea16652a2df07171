"""The command reaches each released server with no hint of its era. Every run also checks that it leaves no process."""

import re

import pytest
from command import Command


@pytest.fixture
def mcpdual(target, pytestconfig, tmp_path):
    return Command(pytestconfig.getoption("--mcpdual"), target, tmp_path / "pids")


def complete(result):
    """Checks that a result has the modern shape, whatever the era of its server."""
    assert result["resultType"] == "complete"
    return result


def test_probe(mcpdual, server):
    report = mcpdual.succeeds("probe")
    assert (report["era"], report["protocolVersion"]) == (server.era, server.protocol_version)
    assert server.protocol_version in report["supportedVersions"]
    assert bool(report["sessionRequired"]) == server.session_required
    assert report["serverInfo"]["name"] == server.offer.server_name
    assert {"tools", "resources", "prompts"} <= report["capabilities"].keys()


@pytest.mark.only_if(condition=lambda server: server.session_required)
def test_probe_opens_and_deletes_sessions_without_harm(mcpdual):
    for _ in range(3):
        assert "unknown" not in [version["evidence"] for version in mcpdual.succeeds("probe")["versions"]]


def test_tools(mcpdual, server):
    tools = {tool["name"]: tool for tool in complete(mcpdual.succeeds("tools"))["tools"]}
    for call in server.offer.echo, server.offer.add, server.offer.progress:
        parameters = {argument.partition("=")[0] for argument in call.arguments}
        assert tools[call.name]["inputSchema"]["properties"].keys() == parameters


@pytest.mark.parametrize("tool", ["echo", "add", "progress"])
def test_call(mcpdual, server, tool):
    call = getattr(server.offer, tool)
    result = complete(mcpdual.succeeds("call", call.name, *call.arguments))
    assert [(block["type"], block["text"]) for block in result["content"]] == [("text", call.text)]
    assert not result.get("isError")


def test_resources(mcpdual, server):
    result = mcpdual.succeeds("resources")
    assert server.offer.resource.listed in [resource["uri"] for resource in result["resources"]]
    assert server.offer.template.listed in [template["uriTemplate"] for template in result["resourceTemplates"]]


@pytest.mark.parametrize("kind", ["resource", "template"])
def test_read(mcpdual, server, kind):
    read = getattr(server.offer, kind)
    [contents] = complete(mcpdual.succeeds("read", read.uri))["contents"]
    assert contents["uri"] == read.uri
    assert re.fullmatch(read.pattern, contents["text"])


def test_prompts(mcpdual, server):
    prompts = {prompt["name"]: prompt for prompt in complete(mcpdual.succeeds("prompts"))["prompts"]}
    call = server.offer.prompt
    required = [argument["name"] for argument in prompts[call.name]["arguments"] if argument.get("required")]
    assert required == [argument.partition("=")[0] for argument in call.arguments]


def test_prompt(mcpdual, server):
    call = server.offer.prompt
    [message] = complete(mcpdual.succeeds("prompt", call.name, *call.arguments))["messages"]
    assert (message["role"], message["content"]["text"]) == ("user", call.text)


@pytest.mark.only_if(condition=lambda server: server.session_required)
def test_sessions_off_names_the_cause(mcpdual):
    assert mcpdual.fails("tools", "--no-legacy-sessions")["kind"] == "legacy_session_required"


@pytest.mark.only_if(condition=lambda server: "http" in server.mode and not server.session_required)
def test_sessions_off_does_no_harm(mcpdual, server):
    tools = mcpdual.succeeds("tools", "--no-legacy-sessions")["tools"]
    assert server.offer.echo.name in [tool["name"] for tool in tools]

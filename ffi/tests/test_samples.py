"""Runs examples/c, and every C sample in docs/c.md."""

import json
import re
from pathlib import Path

import pytest

URL = "https://example.com/mcp"
MANUAL = (Path(__file__).parents[2] / "docs/c.md").read_text()
# Each sample is followed by a block with what it prints.
FIRST, *FRAGMENTS = re.findall(r"```c\n(.*?)```\n\n```text\n(.*?)```", MANUAL, re.DOTALL)
FRAME = """#include <mcpdual.h>
#include <poll.h>
#include <stdio.h>
%s
int main(void) {
    mcpdual_error *error = NULL;
    mcpdual_client *client = mcpdual_client_from_url("https://example.com/mcp", NULL, &error);
    %s
    mcpdual_client_free(client);
    return error != NULL;
}
"""


def run_sample(installed, folder, source, url):
    (folder / "sample.c").write_text(source.replace(URL, url))
    return installed.run(installed.compile(folder / "sample", folder / "sample.c", "-Wno-unused-parameter"), cwd=folder)


def test_every_sample_shows_what_it_prints():
    assert MANUAL.count("```c\n") == 1 + len(FRAGMENTS)


@pytest.mark.parametrize("era", ["modern", "legacy"])
def test_first_program(installed, tmp_path, serve, era):
    source, output = FIRST
    assert len(source.splitlines()) <= 20
    assert run_sample(installed, tmp_path, source, serve(era)) == output


@pytest.mark.parametrize(("source", "output"), FRAGMENTS, ids=range(len(FRAGMENTS)))
def test_fragment(installed, tmp_path, serve, fixture, source, output):
    source = source.replace('"npx", "-y", "some-server"', f'"{fixture}", "legacy"')
    functions, body = re.fullmatch(r"(static .*\n}\n)?(.*)", source, re.DOTALL).groups("")
    url = serve("modern", *(["--auth"] if "auth" in source else []))
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": {"notes": {"url": url}}}))
    assert run_sample(installed, tmp_path, FRAME % (functions, body), url) == output


@pytest.mark.parametrize("era", ["modern", "legacy"])
def test_call_example(installed, root, tmp_path, serve, fixture, era):
    call = installed.compile(tmp_path / "call", root / "examples/c/call.c")
    for server in [[serve(era)], [fixture, era]]:
        assert re.fullmatch(rf"{era} server, protocol \S+\nhi\n", installed.run(call, "echo", '{"text":"hi"}', *server))
    assert "protocol: " in installed.run(call, "missing", "{}", fixture, era, status=1)


def test_event_loop_example(installed, root, tmp_path, serve):
    program = installed.compile(tmp_path / "event_loop", root / "examples/c/event_loop.c")
    urls = [serve("modern"), serve("legacy")]
    lines = installed.run(program, "progress", '{"steps": 2}', *urls).splitlines()
    for number in "12":
        own = [line for line in lines if line.startswith(f"call {number}: ")]
        assert own == [f"call {number}: {text}" for text in ["progress 1", "progress 2", "done"]]

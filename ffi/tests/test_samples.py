"""Runs examples/c, and every C sample in README.md and docs/."""

import json
import re
from pathlib import Path

import pytest

# The fixture that stands in for each URL of the manual.
SERVERS = {
    "https://example.com/mcp": ["modern"],
    "https://legacy.example.com/mcp": ["session"],
    "https://secure.example.com/mcp": ["modern", "--auth"],
}
ROOT = Path(__file__).parents[2]
FIRST = (ROOT / "examples/c/first.c").read_text()
# A sample may be followed by a block with what it prints.
SAMPLES = {
    f"{page.name}-{number}": sample
    for page in sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])
    for number, sample in enumerate(
        re.findall(r"```c\n(.*?)```(?:\n\n```text\n(.*?)```)?", page.read_text(), re.DOTALL)
    )
}
FRAME = """#include <mcpdual.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
%s
int main(void) {
    mcpdual_error *error = NULL;
    mcpdual_client *client = mcpdual_client_from_url("https://example.com/mcp", NULL, &error);
    %s
    mcpdual_client_free(client);
    return error != NULL;
}
"""


def run_sample(installed, folder, source, serve):
    (folder / "sample.c").write_text(re.sub(r'(?<=")https?://[^"\\]*', lambda url: serve(*SERVERS[url[0]]), source))
    return installed.run(installed.compile(folder / "sample", folder / "sample.c", "-Wno-unused-parameter"), cwd=folder)


def test_the_manual_opens_with_the_first_example():
    assert SAMPLES["c.md-0"] == (FIRST, "hi\n")
    assert len(FIRST.splitlines()) <= 12


def test_every_example_has_a_test():
    assert {path.name for path in (ROOT / "examples/c").iterdir()} == {"call.c", "event_loop.c", "first.c"}


def test_first_example_on_a_legacy_server(installed, tmp_path, serve):
    assert run_sample(installed, tmp_path, FIRST, lambda _: serve("legacy")) == "hi\n"


@pytest.mark.parametrize(("source", "output"), SAMPLES.values(), ids=list(SAMPLES))
def test_sample(installed, tmp_path, serve, fixture, source, output):
    source = source.replace('"npx", "-y", "some-server"', f'"{fixture}", "legacy"')
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": {"notes": {"command": fixture, "args": ["modern"]}}}))
    if "int main(" not in source:
        source = FRAME % re.fullmatch(r"(static .*\n}\n)?(.*)", source, re.DOTALL).groups("")
    printed = run_sample(installed, tmp_path, source, serve)
    assert printed == output or not output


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

"""Runs every program in examples/python."""

import json
import os
import re
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from support import ROOT, output_of

EXAMPLES = ROOT / "examples/python"
ENDINGS = {"call_tool.py": "\nhello\n", "call_concurrently.py": "one\ntwo\nthree\n"}


@pytest.mark.parametrize("name", sorted({file.name for file in EXAMPLES.glob("*.py")} - {"agent_loop.py"}))
def test_an_example_for_one_server(name, serve, era, transport, tmp_path):
    target = serve(era, transport).target
    arguments = [target] if transport == "http" else target
    assert output_of([sys.executable, EXAMPLES / name, *arguments], cwd=tmp_path).endswith(ENDINGS[name])


@pytest.fixture
def model():
    """A chat completions API that gives the messages in `replies`, and keeps the `requests`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            api.requests.append(request | {"authorization": self.headers["Authorization"]})
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": api.replies.pop(0)}]}).encode())

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as api:
        api.requests, api.replies = [], []
        threading.Thread(target=api.serve_forever, args=(0.01,)).start()
        yield api
        api.shutdown()


def test_the_agent_loop_runs_the_calls_that_its_user_allows(model, serve, tmp_path):
    new, old = serve("modern"), serve("legacy", "http")
    file = tmp_path / "mcp.json"
    file.write_text(json.dumps({"mcpServers": {"new": new.entry, "old": old.entry, "gone": {"command": "./missing"}}}))
    wanted = [
        ("new__add", '{"a": 2, "b": 3}', "y"),
        ("old__echo", '{"text": "hi"}', "y"),
        ("old__fail", "{}", "y"),
        ("made__up", "{}", "y"),
        ("new__echo", "{broken", "y"),
        ("new__crash", "{}", "n"),
    ]
    calls = [
        {"id": f"call{n}", "type": "function", "function": {"name": name, "arguments": arguments}}
        for n, (name, arguments, _) in enumerate(wanted)
    ]
    asking = {"role": "assistant", "content": None, "tool_calls": calls}
    model.replies += [asking, {"role": "assistant", "content": "It is 5."}]
    settings = {"MODEL_URL": f"http://127.0.0.1:{model.server_port}/", "MODEL": "m", "MODEL_KEY": "k", "no_proxy": "*"}

    command = [sys.executable, EXAMPLES / "agent_loop.py", file, "What is 2 + 3?"]
    printed = output_of(command, env=os.environ | settings, input="".join(f"{answer}\n" for *_, answer in wanted))

    assert "gone" in printed and printed.endswith("It is 5.\n")
    first, second = model.requests
    assert (first["model"], first["authorization"]) == ("m", "Bearer k")
    tools = {tool["function"]["name"]: tool["function"] for tool in first["tools"]}
    assert all(re.fullmatch(r"(new|old)__[\w-]{1,59}", name) for name in tools)
    assert tools["old__echo"]["parameters"]["required"] == ["text"]
    question, answer, *results = second["messages"]
    assert (question["content"], answer) == ("What is 2 + 3?", asking)
    assert [result["tool_call_id"] for result in results] == [call["id"] for call in calls]
    added, echoed, *failures = [result["content"] for result in results]
    assert (added, echoed) == ("5", "hi")
    assert all(failure.startswith("Error: ") for failure in failures) and not new.runs("crash")

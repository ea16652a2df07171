"""Lets a model use the tools of every server in a config file. Usage: agent_loop.py CONFIG QUESTION

MODEL_URL is the endpoint of a chat completions API, MODEL is the model's name, and MODEL_KEY is your key.
"""

import json
import os
import sys
import urllib.request
from typing import Any

import mcpdual

MOST_TURNS = 20


def ask_model(messages: list[Any], tools: list[mcpdual.Tool]) -> Any:
    functions = [{"name": t.name, "description": t.description or "", "parameters": t.input_schema} for t in tools]
    offered = [{"type": "function", "function": function} for function in functions]
    body = json.dumps({"model": os.environ["MODEL"], "messages": messages, "tools": offered}).encode()
    request = urllib.request.Request(os.environ["MODEL_URL"], body, {"Content-Type": "application/json"})
    request.add_unredirected_header("Authorization", f"Bearer {os.environ['MODEL_KEY']}")
    with urllib.request.urlopen(request, timeout=300) as response:
        return json.load(response)["choices"][0]["message"]


def run_tool(group: mcpdual.Group, name: str, arguments: str) -> str:
    """A failure goes back to the model as text, so that it can try something else."""
    if input(f"Run {name!r} with {arguments!r}? [y/N] ") != "y":
        return "Error: the user declined"
    try:
        result = group.call_tool(name, json.loads(arguments))
    except (mcpdual.McpError, json.JSONDecodeError) as error:
        return f"Error: {error}"
    text = result.text or json.dumps(result.structured_content)
    return f"Error: {text}" if result.is_error else text


config, question = sys.argv[1:]
with mcpdual.Group(config) as group:
    for server in group.status().servers:
        print(f"{server.name}: {server.error.message if server.error else server.state}")
    messages = [{"role": "user", "content": question}]
    for _ in range(MOST_TURNS):
        reply = ask_model(messages, group.list_tools().tools)
        if not reply.get("tool_calls"):
            print(reply["content"])
            break
        messages.append(reply)
        for call in reply["tool_calls"]:
            output = run_tool(group, call["function"]["name"], call["function"]["arguments"])
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": output})
    else:
        sys.exit(f"no answer after {MOST_TURNS} turns")

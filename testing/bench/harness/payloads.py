"""What the server sends, and what each contender must make of it. Always the same bytes."""

import base64
import random
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]

GREETING = "What is the weather in Lisbon?"
# Closes every large payload, so that a check sees whether all of it came.
ENDING = "END0OF0DATA0"

PROSE = """\
The scheduler keeps one queue for each priority, and takes work from the highest that is not empty.
When a job fails it is retried with a growing delay, up to the limit that the "retries" setting gives.

def next_job(queues: list[Queue], now: float) -> Job | None:
    for queue in sorted(queues, key=lambda queue: queue.priority):
        if queue and queue.peek().not_before <= now:
            log.debug("taking %s from %s", queue.peek().name, queue.name)
            return queue.pop()
    return None

Operators can pause a queue without losing its jobs. A paused queue still accepts work, and its depth is
reported as usual, so an alert on depth will fire if nobody resumes it within a few hours.
"""
NON_ASCII = """\
Die Warteschlange für größere Aufträge läuft wieder. Очередь задач снова работает без ошибок.
ジョブは優先度の順に実行され、失敗した場合は再試行されます。任务按优先级执行，失败后会自动重试。✅ 🚀
"""  # noqa: RUF001
ESCAPED = '{"path":"C:\\\\jobs\\\\7.log","tags":["a","b"],"line":"\\"ok\\""}\r\n\t\x1b[32m"done"\x1b[0m\n'
NOUNS = ["issue", "branch", "invoice", "customer", "dataset", "cluster", "message", "document", "alert", "release"]
VERBS = ["create", "update", "search", "archive", "export"]


@dataclass(frozen=True)
class Payload:
    """An operation, the server's part in it, and the number that reading its result must give."""

    operation: str = "text"
    argument: str = GREETING
    result: Json = field(default_factory=lambda: {"content": [{"type": "text", "text": GREETING}]})
    pages: list[list[Json]] = field(default_factory=lambda: [[{**_tool(0), "name": "run"}]])
    progress: int = 0
    uris: list[str] = field(default_factory=list)
    delay_ms: int = 0
    # How long a subscription stays open after its updates.
    hold_ms: int = 0
    # A text stands for its length, which each language counts in its own units.
    expected: int | str = GREETING
    ending: str = GREETING


def _fill(sample: str, size: int) -> str:
    room = size - len(ENDING)
    copies, rest = divmod(room, len(sample.encode()))
    return sample * copies + " " * rest + ENDING


def _tool(index: int) -> Json:
    noun, verb = NOUNS[index % len(NOUNS)], VERBS[index // len(NOUNS) % len(VERBS)]
    properties: list[tuple[str, Json]] = [
        ("text", {"type": "string", "description": f"Words to match in the {noun}'s title and body."}),
        ("limit", {"type": "integer", "description": "The most results to return.", "minimum": 1, "default": 30}),
        ("state", {"type": "string", "description": "Only those in this state.", "enum": ["open", "closed", "all"]}),
        ("labels", {"type": "array", "description": "Labels that must all be set.", "items": {"type": "string"}}),
        ("owner", {"type": "object", "properties": {"name": {"type": "string"}, "team": {"type": "string"}}}),
        ("dry_run", {"type": "boolean", "description": "Report what would change, and change nothing."}),
    ]
    return {
        "name": f"{verb}_{noun}_{index}",
        "title": f"{verb.title()} {noun}",
        "description": f"Use this to {verb} a {noun} in the current workspace. It needs access to the {noun}'s "
        'project, and returns a summary with an id that the other tools accept as "ref".',
        "inputSchema": {"type": "object", "properties": dict(properties[: 2 + index % 5]), "required": ["text"]},
        "annotations": {"readOnlyHint": verb == "search", "openWorldHint": False},
    }


def text(size: int, sample: str = PROSE) -> Payload:
    body = _fill(sample, size)
    return Payload(result={"content": [{"type": "text", "text": body}]}, expected=body, ending=ENDING)


def large_argument(size: int) -> Payload:
    return Payload(argument=_fill(PROSE, size))


def image(size: int) -> Payload:
    data = base64.b64encode(random.Random(0).randbytes(size // 3 * 3)).decode() + ENDING
    result = {"content": [{"type": "image", "data": data, "mimeType": "image/png"}]}
    return Payload("image", result=result, expected=data, ending=ENDING)


def rows(count: int) -> Payload:
    table: list[Json] = [
        {
            "id": index,
            "name": f"{NOUNS[index % len(NOUNS)]} {index * 7919 % 100_000}",
            "price": index * 37 % 10_000 / 100,
            "active": index % 3 > 0,
            "updated": f"2026-{index % 12 + 1:02}-{index % 28 + 1:02}T09:30:00Z",
            "tags": VERBS[: index % 3],
        }
        for index in range(count)
    ]
    table[-1]["name"] = ENDING
    result = {"content": [{"type": "text", "text": f"{count} rows"}], "structuredContent": {"rows": table}}
    return Payload("rows", result=result, expected=sum(row["id"] + len(row["name"]) for row in table), ending=ENDING)


def tools(count: int, page_size: int) -> Payload:
    listed = [_tool(index) for index in range(count)]
    listed[-1]["description"] += ENDING
    weight = sum(len(t["name"]) + len(t["description"]) + len(t["inputSchema"]["properties"]) for t in listed)
    pages = [listed[start : start + page_size] for start in range(0, count, page_size)]
    return Payload("tools", pages=pages, expected=weight, ending=ENDING)


def progress(count: int) -> Payload:
    return Payload("progress", progress=count, expected=count)


def listen(count: int) -> Payload:
    uris = [f"file:///project/src/module_{index}.py" for index in range(count)]
    return Payload("listen", uris=uris, expected=sum(map(len, uris)))

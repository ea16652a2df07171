"""The contender's side of the protocol in ../README.md: the commands, the checks, and the loop for blocking clients.

It imports next to nothing, because start-up is measured too.
"""

import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from time import perf_counter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

TOOL = "run"


class Job:
    """What the harness asks for, and the checks of what came back. Results are read by their attributes."""

    def __init__(self, words: Sequence[str]) -> None:
        fields = dict(word.split("=", 1) for word in words)
        self.url = fields.get("url")
        self.command = [] if self.url else [fields["program"], fields["argument"]]
        self.config = fields.get("config")
        self.ca_file = fields.get("ca_file")
        self.http2 = fields["transport"] == "h2"
        self.modern = fields["era"] == "modern"
        self.operation = fields["operation"]
        self.reconnect = "reconnect" in fields
        self.uris = fields["uris"].split()
        self.expected = int(fields["expected"])
        self.ending = fields["ending"]
        with open(fields["text_file"], encoding="utf-8") as file:
            self.arguments = {"text": file.read()}

    def check_count(self, found: int) -> None:
        if found != self.expected:
            raise ValueError(f"wrong result: expected {self.expected}, found {found}")

    def check_result(self, result: "Any") -> None:
        if self.operation == "rows":
            return self.check_count(sum(row["id"] + len(row["name"]) for row in result.structured_content["rows"]))
        text = result.content[0].data if self.operation == "image" else result.content[0].text
        if not text.endswith(self.ending):
            raise ValueError("wrong result: the text ends differently")
        return self.check_count(len(text))

    def check_tools(self, tools: "Sequence[Any]") -> None:
        self.check_count(sum(len(t.name) + len(t.description) + len(t.input_schema["properties"]) for t in tools))


# One operation on an open client, its check included.
Operation = Callable[[], None]


def read_command() -> list[str]:
    return sys.stdin.readline().rstrip("\n").split("\t")


def reply(*words: object) -> None:
    print("ok", *words, flush=True)


def _repeat(operation: Operation, deadline: float) -> int:
    done = 0
    while done == 0 or perf_counter() < deadline:
        operation()
        done += 1
    return done


def _run(operation: Operation, deadline: float, in_flight: int) -> int:
    if in_flight == 1:
        return _repeat(operation, deadline)
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(in_flight) as pool:
        return sum(pool.map(_repeat, [operation] * in_flight, [deadline] * in_flight))


def serve(connect: Callable[[Job], AbstractContextManager[Operation]]) -> None:
    """Obeys the harness. `connect` opens a client, yields the job's operation on it, and closes it."""

    def reconnect() -> None:
        with connect(job) as operation:
            operation()

    with ExitStack() as clients:
        while (command := read_command())[0]:
            match command:
                case ["open", *fields]:
                    job = Job(fields)
                    operation = clients.enter_context(connect(job))
                    operation()
                    reply()
                case ["run", seconds, in_flight]:
                    start = perf_counter()
                    done = _run(reconnect if job.reconnect else operation, start + float(seconds), int(in_flight))
                    reply(done, perf_counter() - start)
                case ["close"]:
                    clients.close()
                    reply()
                case _:
                    raise ValueError(f"unknown command {command[0]}")

"""Writes a payload as a script for bench-server, serves it, and describes it to contenders."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from .contenders import Language
from .payloads import Json, Payload
from .workloads import OVER_TLS

CAPABILITIES = {"tools": {}, "resources": {"subscribe": True}}
IDENTITY = {"name": "bench", "version": "1"}


@dataclass(frozen=True)
class Server:
    payload: Payload
    fields: dict[str, object]
    # None on stdio, where each contender starts its own.
    pid: int | None

    def job(self, language: Language, reconnect: bool = False) -> list[str]:
        expected = self.payload.expected
        if isinstance(expected, str):
            expected = len(expected.encode(language.encoding)) // language.unit
        fields = {**self.fields, "expected": expected} | ({"reconnect": 1} if reconnect else {})
        return [f"{name}={value}" for name, value in fields.items()]


def _compact(value: Json) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def _write_script(directory: Path, payload: Payload, era: str) -> None:
    complete: Json = {}
    uncached: Json = {}
    method, opening = "initialize", {"protocolVersion": "2025-11-25", "serverInfo": IDENTITY}
    if era == "modern":
        complete = {"resultType": "complete"}
        uncached = {**complete, "ttlMs": 0, "cacheScope": "private"}
        method = "server/discover"
        opening = {"supportedVersions": ["2026-07-28"], "_meta": {"io.modelcontextprotocol/serverInfo": IDENTITY}}
    cursors: list[Json] = [{"nextCursor": str(index)} for index in range(1, len(payload.pages))]
    pages = [{"tools": tools, **cursor} for tools, cursor in zip(payload.pages, [*cursors, {}], strict=True)]
    script = {
        "opening_method": method,
        "opening_result": _compact({**opening, "capabilities": CAPABILITIES, **uncached}),
        "text_bytes": len(payload.argument.encode()),
        "delay_ms": payload.delay_ms,
        "hold_ms": payload.hold_ms,
        "progress": payload.progress,
        "pages": [_compact(page | uncached) for page in pages],
    }
    (directory / "script.json").write_text(_compact(script), "utf-8")
    (directory / "call.json").write_text(_compact(payload.result | complete), "utf-8")
    (directory / "argument.txt").write_text(payload.argument, "utf-8")


@contextmanager
def serve(build: Path, payload: Payload, era: str, transport: str) -> Iterator[Server]:
    program = build / "release/bench-server"
    with TemporaryDirectory(prefix="script-", dir=build) as name:
        directory = Path(name)
        _write_script(directory, payload, era)
        fields: dict[str, object] = {
            "era": era,
            "transport": transport,
            "operation": payload.operation,
            "text_file": directory / "argument.txt",
            "uris": " ".join(payload.uris),
            "ending": payload.ending,
        }
        if transport == "stdio":
            yield Server(payload, {**fields, "program": program, "argument": directory}, None)
            return
        if transport in OVER_TLS:
            fields["ca_file"] = directory / "ca.pem"
        command = [str(program), name, transport]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
            assert process.stdout
            url = process.stdout.readline().strip()
            if not url:
                raise RuntimeError("bench-server did not start")
            yield Server(payload, {**fields, "url": url}, process.pid)

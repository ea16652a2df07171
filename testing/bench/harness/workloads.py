"""The workloads, their targets, and the settings in which each runs."""

from collections.abc import Callable
from dataclasses import dataclass

from . import payloads
from .payloads import Payload

MIB = 1 << 20
ERAS = ("modern", "legacy")
# After stdio: HTTP/1.1 with JSON responses and with SSE responses, then HTTP/1.1 and HTTP/2 over TLS with JSON ones.
TRANSPORTS = ("stdio", "json", "sse", "tls", "h2")
OVER_TLS = ("tls", "h2")
PAUSE_SECONDS = 7
ROUND_TRIP_SECONDS = 0.1


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    payload: Callable[[], Payload]
    transports: tuple[str, ...] = ("stdio", "json", "sse")
    in_flight: int = 1
    # Each operation has a client of its own.
    reconnect: bool = False
    # Each operation has a process of its own, and is judged by wall time.
    startup: bool = False
    # Each operation follows a pause, crosses a slow link, and is judged by wall time.
    paced: bool = False


STDIO_AND_JSON = ("stdio", "json")
STDIO_AND_SSE = ("stdio", "sse")

WORKLOADS = (
    Workload("small", "one small call at a time", Payload, TRANSPORTS),
    Workload("concurrent", "64 in flight", Payload, ("stdio", "json", "sse", "h2"), in_flight=64),
    Workload("tools", "tools/list of 500 tools", lambda: payloads.tools(500, page_size=500)),
    Workload("rows", "5,000 rows of structuredContent", lambda: payloads.rows(5000)),
    Workload("text", "a 1 MiB text block", lambda: payloads.text(MIB)),
    Workload("startup", "process start to first result", Payload, STDIO_AND_JSON, startup=True),
    Workload("arguments", "1 MiB of arguments", lambda: payloads.large_argument(MIB), STDIO_AND_JSON),
    Workload("unicode", "1 MiB of non-ASCII text", lambda: payloads.text(MIB, payloads.NON_ASCII), ("json",)),
    Workload("escaped", "1 MiB of heavily escaped text", lambda: payloads.text(MIB, payloads.ESCAPED), ("json",)),
    Workload("image", "a 1 MiB image", lambda: payloads.image(MIB), ("json",)),
    Workload("pages", "500 tools in 50 pages", lambda: payloads.tools(500, page_size=10), STDIO_AND_JSON),
    Workload("progress", "a call with 100 progress reports", lambda: payloads.progress(100), STDIO_AND_SSE),
    Workload("listen", "listen, with 200 updates", lambda: payloads.listen(200), STDIO_AND_SSE),
    Workload("reconnect", "connect again, call and close", Payload, ("json",), reconnect=True),
    Workload("paced", "a call after a 7 s pause, 100 ms away", Payload, ("tls",), paced=True),
)

# The least that the peer's cost divided by ours may be: on stdio, then on HTTP.
TARGETS: dict[str, dict[str, tuple[float, float]]] = {
    "small": {"rust": (2, 2.5), "python": (10, 15), "node": (2, 15), "java": (3, 3)},
    "concurrent": {"rust": (1.5, 2), "python": (15, 15), "node": (3, 25), "java": (3, 3)},
    "tools": {"rust": (2, 2), "python": (15, 15), "node": (2, 2), "java": (2, 2)},
    "rows": {"rust": (2, 2), "python": (10, 10), "node": (1.2, 1.2), "java": (2, 2)},
    "text": {"rust": (2, 2), "python": (1.2, 1.2), "node": (1.2, 1.2), "java": (2, 2)},
    "startup": {"rust": (1, 1), "python": (12, 12), "node": (2.5, 2.5), "java": (2, 2)},
}
# Where a language's asynchronous form has a target of its own.
ASYNC_TARGETS: dict[str, dict[str, tuple[float, float]]] = {
    "small": {"rust": (2, 2), "python": (12, 25), "java": (3, 12)},
    "concurrent": {"rust": (3, 3), "python": (20, 40), "java": (4, 15)},
}
HTTP2_TARGET = 2.0
# Against a peer that has dropped its connection during a pause, and so pays three round trips for one.
RECONNECTED_PEER_TARGET = 2.5
# Whatever the tables leave out must be no slower than the peer.
OTHER_TARGET = 1.0


@dataclass(frozen=True)
class Cell:
    workload: Workload
    era: str
    transport: str

    @property
    def primary(self) -> bool:
        return self.workload.name in TARGETS and self.transport in self.workload.transports and self.transport != "tls"

    @property
    def setting(self) -> str:
        return f"{self.era} {self.transport}"

    def target(self, group: str, asynchronous: bool, peer_reconnected: bool) -> float:
        if peer_reconnected:
            return RECONNECTED_PEER_TARGET
        if not self.primary:
            return OTHER_TARGET
        if self.transport == "h2":
            return HTTP2_TARGET
        name = self.workload.name
        targets = TARGETS[name] | (ASYNC_TARGETS.get(name, {}) if asynchronous else {})
        return targets[group][self.transport != "stdio"]

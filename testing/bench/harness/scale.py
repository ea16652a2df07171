"""Limits that hold whatever the peers do: many calls, many clients and large messages."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

from .contenders import Contender
from .payloads import Payload, listen, text, tools
from .process import ONE_CORE, ContenderError, Process, Sample, pin
from .server import Server, serve
from .workloads import MIB

CALLS = 1000
BURST = 10_000
SUBSCRIPTIONS = 1000
HOLD_SECONDS = 1
MAX_THREADS = 8
# A JVM starts these as it needs them. Linux keeps the first 15 characters of a name.
JVM_THREADS = ("GC Thread", "G1 ", "C1 CompilerThre", "C2 CompilerThre")
CLIENTS = 200
IDLE_SECONDS = 0.5
LARGE_MIB = 64
GROUP_SIZE = 50
TOOLS_EACH = 10
TOKEN = "0123456789abcdef" * 4


@dataclass(frozen=True)
class Finding:
    title: str
    value: float
    limit: float

    @property
    def holds(self) -> bool:
        return self.value <= self.limit


def _many_calls(process: Process, servers: Sequence[Server]) -> Iterator[Finding]:
    # Here and in the next two checks, a blocking client would measure the threads of its caller.
    if not process.contender.asynchronous:
        return
    process.open(servers[0])
    before = process.memory()
    sample = process.run(0, CALLS)
    yield Finding("1,000 concurrent 200 ms calls: seconds", sample.wall * CALLS, 0.6)
    yield Finding("1,000 concurrent 200 ms calls: MB added", (sample.memory - before) / 1e6, 30)


def run_counting_threads(process: Process, server: Server, in_flight: int) -> tuple[Sample, int]:
    """The most threads that the library had at once. Any that began with or after its first client counts."""
    # Closing nothing waits until the runtime has started.
    process.close()
    hosts = {thread for thread, name in process.thread_names().items() if not name.startswith("mcpdual")}
    process.open(server)
    most = 0
    with ThreadPoolExecutor(1) as executor:
        running = executor.submit(process.run, 0, in_flight)
        while wait([running], timeout=0.02).not_done:
            names = process.thread_names().items()
            most = max(most, sum(thread not in hosts and not name.startswith(JVM_THREADS) for thread, name in names))
    return running.result(), most


def _burst(process: Process, servers: Sequence[Server]) -> Iterator[Finding]:
    if process.contender.asynchronous:
        _, threads = run_counting_threads(process, servers[0], BURST)
        yield Finding("10,000 concurrent 200 ms calls: threads", threads, MAX_THREADS)


def _subscriptions(process: Process, servers: Sequence[Server]) -> Iterator[Finding]:
    if process.contender.asynchronous:
        sample, threads = run_counting_threads(process, servers[0], SUBSCRIPTIONS)
        yield Finding("1,000 subscriptions of 1 s: threads", threads, MAX_THREADS)
        # If all end within twice the length of one, there was a moment at which all were open.
        yield Finding("1,000 subscriptions of 1 s: seconds", sample.wall * SUBSCRIPTIONS, 2 * HOLD_SECONDS)


def _idle_clients(process: Process, servers: Sequence[Server]) -> Iterator[Finding]:
    (server,) = servers
    # The first client pays for what all of them share.
    process.open(server)
    threads, memory = process.threads(), process.memory()
    for _ in range(CLIENTS):
        process.open(server)
    cpu = process.settle(2)
    time.sleep(IDLE_SECONDS)
    # The allowances are for the host runtime's own timers and threads.
    yield Finding("200 idle clients: % of a core", (process.cpu() - cpu) / IDLE_SECONDS * 100, 1)
    yield Finding("200 idle clients: threads added", process.threads() - threads, MAX_THREADS)
    if "url" in server.fields:
        yield Finding("200 idle clients: KB each", (process.memory() - memory) / CLIENTS / 1e3, 100)


def _large_text(process: Process, servers: Sequence[Server]) -> Iterator[Finding]:
    small, large, one_mib = servers
    process.open(small)
    # The peak comes first, while the allocator has no spare memory that would hide it.
    before = process.memory()
    process.reset_peak_memory()
    process.open(large)
    yield Finding("64 MiB of text: peak over its size", (process.peak_memory() - before) / (LARGE_MIB * MIB), 3)
    cpu_per_mib = process.run(0).cpu / LARGE_MIB
    process.open(one_mib)
    # A quadratic cost gives up to 64. Leaving the caches and faulting in fresh pages gives a few.
    yield Finding("64 MiB of text: CPU per MiB over that of 1 MiB", cpu_per_mib / process.run(0.1).cpu, 4)


def _with_file(server: Server, field: str, content: object) -> Server:
    path = Path(str(server.fields["text_file"])).with_name(f"{field}.json")
    path.write_text(json.dumps(content), "utf-8")
    return replace(server, fields={**server.fields, field: path})


def _slow_tools() -> Payload:
    return replace(tools(TOOLS_EACH, TOOLS_EACH), delay_ms=200)


def _slow_group(process: Process, servers: Sequence[Server]) -> Iterator[Finding]:
    quick, slow = servers
    url = slow.fields.get("url")
    command = {"command": str(slow.fields.get("program")), "args": [str(slow.fields.get("argument"))]}
    entries = {f"s{n:02}": {"url": f"{url}/{n}"} if url else command for n in range(GROUP_SIZE)}
    # The check of the result passes only if every server's tools are in the catalogue.
    weight = GROUP_SIZE * (int(slow.payload.expected) + TOOLS_EACH * len("s00__"))
    group = _with_file(replace(slow, payload=replace(slow.payload, expected=weight)), "config", {"mcpServers": entries})
    process.open(quick)
    started = time.perf_counter()
    process.open(group)
    yield Finding("50 servers that answer in 200 ms: seconds to list all", time.perf_counter() - started, 1)


def _valid_token(process: Process, servers: Sequence[Server]) -> Iterator[Finding]:
    (server,) = servers
    url = server.fields["url"]
    login = {"id": "1", "issuer": url, "resource": url, "tokenEndpoint": url, "reach": "loopback"}
    login |= {"client": {"id": "bench"}, "accessToken": TOKEN, "renewAt": int(time.time()) + 3600}
    logged_in = _with_file(server, "logins", {"version": 1, "logins": {url: login}})
    with_header = replace(server, fields={**server.fields, "token": TOKEN})
    pin(process.pid, ONE_CORE)
    pin(server.pid or process.pid, ONE_CORE)

    def cost(variant: Server) -> float:
        process.open(variant)
        cpu = process.run(0.05).cpu
        process.close()
        return cpu

    ratio = median(cost(logged_in) / cost(with_header) for _ in range(31))
    yield Finding("a stored login: CPU over that of a fixed header", ratio, 1.05)


@dataclass(frozen=True)
class Check:
    name: str
    transports: tuple[str, ...]
    payloads: Callable[[], list[Payload]]
    findings: Callable[[Process, Sequence[Server]], Iterator[Finding]]
    # The one contender that runs it, if it is about the core alone.
    only: str | None = None


CHECKS = (
    Check("many-calls", ("json", "h2"), lambda: [Payload(delay_ms=200)], _many_calls),
    Check("burst", ("json", "h2"), lambda: [Payload(delay_ms=200)], _burst),
    Check("subscriptions", ("stdio", "sse"), lambda: [replace(listen(1), hold_ms=HOLD_SECONDS * 1000)], _subscriptions),
    Check("idle", ("stdio", "json"), lambda: [Payload()], _idle_clients),
    Check("large", ("stdio", "json", "sse"), lambda: [Payload(), text(LARGE_MIB * MIB), text(MIB)], _large_text),
    Check("group", ("stdio", "json"), lambda: [Payload(), _slow_tools()], _slow_group),
    Check("token", ("json",), lambda: [Payload()], _valid_token, only="rust"),
)


@dataclass(frozen=True)
class ScaleResult:
    contender: Contender
    setting: str
    finding: Finding


def run_check(
    build: Path,
    check: Check,
    era: str,
    transport: str,
    contenders: Sequence[Contender],
    on_failure: Callable[[str], None],
) -> Iterator[ScaleResult]:
    setting = f"{era} {transport}"
    with ExitStack() as stack:
        servers = [stack.enter_context(serve(build, payload, era, transport)) for payload in check.payloads()]
        for contender in contenders:
            try:
                with Process(contender, build) as process:
                    yield from (ScaleResult(contender, setting, each) for each in check.findings(process, servers))
                    process.close()
            except ContenderError as error:
                on_failure(f"{contender.name}, {check.name}, {setting}: {error}")

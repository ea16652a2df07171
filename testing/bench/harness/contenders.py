"""Who runs. A new contender is a row here and an adapter."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from .workloads import Cell


@dataclass(frozen=True)
class Language:
    # The language whose peer and targets this one is held to.
    group: str
    # The length of a text, as the language counts it, is its size in this encoding divided by `unit`.
    encoding: str
    unit: int
    # A share of the usual round. With no collector to wait for, a short one is as steady.
    round_length: float = 1


LANGUAGES = {
    "rust": Language("rust", "utf-8", 1, round_length=0.5),
    "c": Language("rust", "utf-8", 1),
    "python": Language("python", "utf-32-le", 4),
    "node": Language("node", "utf-16-le", 2),
    "java": Language("java", "utf-16-le", 2),
}


@dataclass(frozen=True)
class Contender:
    name: str
    title: str
    language: str
    role: Literal["mcpdual", "peer", "floor"]
    # {build} is the benchmark's build directory, and {source} is testing/bench.
    command: tuple[str, ...]
    asynchronous: bool = True
    # The least seconds that a JIT gets on each transport, unmeasured. Such a process is kept for all workloads.
    warm_up: float = 0
    # What it cannot run, and why. A key is a workload, a check, an era, a transport, or "workload transport".
    cannot: Mapping[str, str] = field(default_factory=dict)

    @property
    def group(self) -> str:
        return LANGUAGES[self.language].group

    def excuse(self, cell: Cell) -> str | None:
        keys = (cell.workload.name, cell.era, cell.transport, f"{cell.workload.name} {cell.transport}")
        return next((self.cannot[key] for key in keys if key in self.cannot), None)


NATIVE = "{build}/release/bench-mcpdual"
C_ABI = "{build}/release/bench-c"
PYTHON = "{build}/python-mcpdual/bin/python"
JAVA = ("java", "-cp", "{build}/java-mcpdual/classes:{build}/java-mcpdual/jars/*", "Ours")

CONTENDERS = (
    Contender("rust", "Rust", "rust", "mcpdual", (NATIVE, "blocking"), asynchronous=False),
    Contender("rust-async", "Rust async", "rust", "mcpdual", (NATIVE, "async")),
    Contender("c", "C", "c", "mcpdual", (C_ABI, "blocking"), asynchronous=False),
    Contender("c-queue", "C queue", "c", "mcpdual", (C_ABI, "queue"), cannot={"listen": "", "subscriptions": ""}),
    Contender("python", "Python", "python", "mcpdual", (PYTHON, "{source}/python/ours.py"), asynchronous=False),
    Contender("python-async", "Python async", "python", "mcpdual", (PYTHON, "{source}/python/ours_async.py")),
    Contender("node", "Node", "node", "mcpdual", ("node", "{build}/node-mcpdual/ours.mjs"), warm_up=3),
    Contender("java", "Java", "java", "mcpdual", (*JAVA, "blocking"), asynchronous=False, warm_up=1),
    Contender("java-async", "Java async", "java", "mcpdual", (*JAVA, "async"), warm_up=1),
    Contender(
        "floor",
        "floor",
        "rust",
        "floor",
        ("{build}/release/bench-floor",),
        cannot=dict.fromkeys(("pages", "progress", "listen", "reconnect", "tls", "h2"), ""),
    ),
    Contender("rmcp-current", "rmcp, current-thread", "rust", "peer", ("{build}/release/bench-rmcp", "current")),
    Contender("rmcp-multi", "rmcp, multi-thread", "rust", "peer", ("{build}/release/bench-rmcp", "multi")),
    Contender(
        "python-sdk", "Python SDK", "python", "peer", ("{build}/python-sdk/bin/python", "{source}/python/sdk.py")
    ),
    Contender(
        "node-sdk",
        "TypeScript SDK",
        "node",
        "peer",
        ("node", "{build}/node/sdk.mjs"),
        warm_up=3,
        cannot={"subscriptions": ""},
    ),
    Contender(
        "java-sdk",
        "Java SDK",
        "java",
        "peer",
        ("java", "-cp", "{build}/java-sdk/classes:{build}/java-sdk/jars/*", "Sdk"),
        warm_up=1,
        cannot={"modern": "it speaks only the legacy era, so Java is compared there"},
    ),
)

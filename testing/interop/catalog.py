"""The servers under test, and what is true of each."""

from dataclasses import dataclass

MODERN = "2026-07-28"
TEXT = 'héllo "wörld" 🌍'


@dataclass(frozen=True)
class Call:
    """A tool or a prompt, its arguments as the command takes them, and the text that it answers."""

    name: str
    arguments: list[str]
    text: str


@dataclass(frozen=True)
class Read:
    """A resource or a template as it is listed, a URI to read, and a regular expression for its text."""

    listed: str
    uri: str
    pattern: str


@dataclass(frozen=True)
class Offer:
    server_name: str
    echo: Call
    add: Call
    progress: Call
    resource: Read
    template: Read
    prompt: Call


OURS = Offer(
    server_name="interop",
    echo=Call("echo", [f"text={TEXT}"], TEXT),
    add=Call("add", ["a=2", "b=40"], "42"),
    progress=Call("count", ["steps=3"], "Counted to 3"),
    resource=Read("interop://greeting", "interop://greeting", "Hello from a resource"),
    template=Read("interop://items/{id}", "interop://items/7", "Item 7"),
    prompt=Call("greet", ["name=Ada"], "Say hello to Ada"),
)
DOCUMENT = "demo://resource/static/document/features.md"
EVERYTHING = Offer(
    server_name="mcp-servers/everything",
    echo=Call("echo", [f"message={TEXT}"], f"Echo: {TEXT}"),
    add=Call("get-sum", ["a=2", "b=40"], "The sum of 2 and 40 is 42."),
    progress=Call(
        "trigger-long-running-operation",
        ["duration=0", "steps=3"],
        "Long running operation completed. Duration: 0 seconds, Steps: 3.",
    ),
    resource=Read(DOCUMENT, DOCUMENT, "(?s)# Everything Server.+"),
    template=Read("demo://resource/dynamic/text/{resourceId}", "demo://resource/dynamic/text/7", "Resource 7: .+"),
    prompt=Call("args-prompt", ["city=Oslo"], "What's weather in Oslo?"),
)


@dataclass(frozen=True)
class Server:
    release: str
    mode: str
    protocol_version: str

    def __str__(self) -> str:
        return "-".join([self.release, *self.mode.split()])

    @property
    def era(self) -> str:
        return "modern" if self.protocol_version == MODERN else "legacy"

    @property
    def session_required(self) -> bool:
        # A dual-era server keeps sessions only for its legacy clients.
        return self.era == "legacy" and "sessions" in self.mode

    @property
    def offer(self) -> Offer:
        return EVERYTHING if self.release.startswith("everything") else OURS


STDIO = ["stdio"]
SESSIONS = ["http sessions sse", "http sessions json"]
STATELESS = ["http stateless sse", "http stateless json"]
MODERN_ONLY = ["stdio modern-only", "http modern-only"]

# A release, modes in which it runs, and the newest protocol version that it speaks in those.
TABLE = [
    ("python-1.8.0", STDIO + SESSIONS + STATELESS, "2024-11-05"),
    ("python-1.9.4", STDIO + SESSIONS + STATELESS, "2025-03-26"),
    ("python-1.30.0", STDIO + SESSIONS + STATELESS, "2025-11-25"),
    ("python-2.4.1", STDIO + SESSIONS + STATELESS, MODERN),
    ("typescript-1.10.2", STDIO + SESSIONS + STATELESS, "2024-11-05"),
    ("typescript-1.32.3", STDIO + SESSIONS + STATELESS, "2025-11-25"),
    ("typescript-2.6.0", STDIO + STATELESS + MODERN_ONLY, MODERN),
    ("everything-2026.8.31", [*STDIO, "http sessions sse"], "2025-11-25"),
    ("java", [*STDIO, "http sessions sse", "http stateless json"], "2025-11-25"),
    ("java", MODERN_ONLY, MODERN),
    ("go", STDIO + STATELESS, MODERN),
    ("go", SESSIONS, "2025-11-25"),
]
SERVERS = [Server(release, mode, version) for release, modes, version in TABLE for mode in modes]

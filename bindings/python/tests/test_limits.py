"""A hostile server ends in `limit` or `timeout`, or does no harm, in a process that may not pass 1 GiB."""

import pytest
from support import PATIENCE, output_of, python

CLIENT = """
    import asyncio, logging, resource
    from concurrent.futures import ThreadPoolExecutor
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
    case, target, options = given
    options["protocol_version"] = "2026-07-28"
    text = "x" * (4 << 20) if case == "deaf" else "hi"

    def call(client):
        if case == "list":
            return client.list_tools()
        return client.call_tool("echo", {"text": text}, on_progress=lambda step: None)

    def blocking():
        with mcpdual.Client(target, **options) as client:
            return call(client)

    async def asynchronous():
        async with mcpdual.AsyncClient(target, **options) as client:
            return await call(client)

    def outcome(attempt):
        try:
            return attempt().to_dict()["resultType"]
        except mcpdual.McpError as error:
            return error.kind

    with ThreadPoolExecutor() as pool:
        print(*pool.map(outcome, [blocking, lambda: asyncio.run(asynchronous())]))
"""
ON_EITHER_TRANSPORT = {
    **dict.fromkeys(["endless", "list", "nesting"], "limit"),
    **dict.fromkeys(["notifications", "progress", "drip", "deaf"], "timeout"),
}
CASES = [
    *((case, transport, outcome) for case, outcome in ON_EITHER_TRANSPORT.items() for transport in ("stdio", "http")),
    ("endless", "http --sse", "limit"),
    ("bomb", "http", "limit"),
    ("stderr", "stdio", "complete"),
]


@pytest.mark.parametrize(("case", "transport", "outcome"), CASES)
def test_the_call_ends_and_the_host_lives(serve, case, transport, outcome, pytestconfig):
    is_full = pytestconfig.getoption("--soak")
    if outcome == "timeout":
        options = dict.fromkeys(["timeout", "max_timeout"], 5 if is_full else 0.4)
    else:
        options = {} if is_full else {"max_message_bytes": 4 << 20, "max_pages": 20}
    server = serve("modern", *transport.split(), "--hostile", case)
    assert output_of(python(CLIENT, case, server.target, options), timeout=2 * PATIENCE).split() == [outcome] * 2

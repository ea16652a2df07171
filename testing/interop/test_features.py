"""Elicitation, listen, progress and cancellation, through the Python package, on the SDK 2.x servers."""

import asyncio
import os
import select
import signal

import mcpdual
import pytest
from launch import PATIENCE

# A plain JSON response carries no progress, and the Python SDK does not cancel one when its client leaves.
streaming = pytest.mark.only_if(condition=lambda server: "json" not in server.mode)
# On a busy machine a short timeout can pass before the tool starts, and then there is nothing to cancel.
CANCEL_AFTER = (0.5, 5, 30)


@pytest.fixture(autouse=True)
def fail_when_hung():
    previous = signal.signal(signal.SIGALRM, lambda *_: pytest.fail("the test hung"))
    signal.alarm(2 * PATIENCE)
    yield
    signal.alarm(0)
    signal.signal(signal.SIGALRM, previous)


@pytest.fixture
def client(target):
    with mcpdual.Client(target) as connected:
        yield connected


@pytest.fixture
def marker(tmp_path):
    """A named pipe, so that the test can wait for the server to write to it."""
    path = tmp_path / "marker"
    os.mkfifo(path)
    with open(path, "r+b", buffering=0) as pipe:
        yield pipe


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        pytest.param({"action": "accept", "content": {"drink": "tea"}}, "One medium tea", id="default"),
        pytest.param({"action": "accept", "content": {"drink": "tea", "size": "big"}}, "One big tea", id="given"),
        pytest.param({"action": "decline"}, "No order: decline", id="declined"),
    ],
)
def test_elicitation(target, answer, text):
    asked = []

    def handler(request):
        asked.append(request)
        return answer

    with mcpdual.Client(target, on_elicitation=handler) as client:
        assert client.call_tool("order", {}).content[0].text == text
    [request] = asked
    assert (request.mode, request.message) == ("form", "What would you like?")
    assert request.requested_schema["properties"]["size"]["default"] == "medium"


def test_listen(client):
    wanted = {("notifications/tools/list_changed", None), ("notifications/resources/updated", "interop://greeting")}
    seen = set()
    with client.listen(tools_list_changed=True, resource_subscriptions=["interop://greeting"]) as events:
        while not wanted <= seen:
            event = next(events)
            seen.add((event.method, event.params.get("uri")))
    assert seen == wanted
    assert client.call_tool("echo", {"text": "after"}).content[0].text == "after"


@streaming
def test_progress_arrives_in_order_before_the_result(client):
    seen = []
    result = client.call_tool("count", {"steps": 20}, on_progress=seen.append)
    assert [(p.progress, p.total, p.message) for p in seen] == [(step, 20, f"Step {step}") for step in range(1, 21)]
    assert result.content[0].text == "Counted to 20"


@streaming
def test_the_server_sees_a_cancellation(client, marker):
    for timeout in CANCEL_AFTER:
        with pytest.raises(mcpdual.McpError) as raised:
            client.call_tool("wait", {"marker": str(marker.name)}, timeout=timeout)
        assert raised.value.kind == "timeout"
        if select.select([marker], [], [], timeout)[0]:
            break
    else:
        pytest.fail("the server never saw the cancellation")
    assert marker.read(len(b"cancelled")) == b"cancelled"
    assert client.call_tool("echo", {"text": "after"}).content[0].text == "after"


@streaming
def test_the_asyncio_client_has_each_feature(target, marker):
    async def answer(request):
        return mcpdual.ElicitResult("accept", {"drink": "tea"})

    async def main():
        async with mcpdual.AsyncClient(target, on_elicitation=answer) as client:
            assert (await client.call_tool("order")).text == "One medium tea"

            seen = []
            await client.call_tool("count", {"steps": 3}, on_progress=lambda step: seen.append(step.progress))
            assert seen == [1, 2, 3]

            async with client.listen(tools_list_changed=True) as events:
                assert (await anext(events)).method == "notifications/tools/list_changed"

            for timeout in CANCEL_AFTER:
                with pytest.raises(asyncio.TimeoutError):
                    await asyncio.wait_for(client.call_tool("wait", {"marker": str(marker.name)}), timeout)
                if (await asyncio.to_thread(select.select, [marker], [], [], timeout))[0]:
                    return marker.read(len(b"cancelled"))

    assert asyncio.run(main()) == b"cancelled"

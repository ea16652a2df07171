"""Progress and elicitation, and handlers that misbehave."""

import threading
from concurrent.futures import ThreadPoolExecutor

import mcpdual
import pytest
from mcpdual import ElicitResult, InputRequired
from support import PATIENCE, fails, until

ADA = ElicitResult("accept", {"name": "Ada"})


def test_progress_comes_in_order_and_before_the_result(api, serve, era, transport):
    seen = []
    with api.Client(serve(era, transport).target) as client:
        assert client.call_tool("progress", {"steps": 100}, on_progress=seen.append).text == "done"
    assert [(p.progress, p.total, p.message) for p in seen] == [(n, 100, f"step {n}") for n in range(1, 101)]


def test_a_progress_handler_that_raises_cancels_its_call_alone(client, server):
    with pytest.raises(ZeroDivisionError):
        client.call_tool("hang", on_progress=lambda step: 1 / 0)
    until(lambda: server.events("cancelled"))
    assert client.call_tool("echo", {"text": "after"}).text == "after"


def test_a_form_is_answered_with_its_defaults_on_tools_resources_and_prompts(api, server):
    asked = []
    with api.Client(server.target, on_elicitation=lambda question: asked.append(question) or ADA) as client:
        answer = client.call_tool("ask").structured_content
        assert "Ada" in client.read_resource("fixture://ask").contents[0].text
        assert "Ada" in client.get_prompt("ask").messages[0].content.text
    assert answer["content"] == {"name": "Ada", "age": 30, "score": 1.5, "subscribe": True, "color": "green"}
    assert [(question.mode, question.requested_schema["required"]) for question in asked] == [("form", ["name"])] * 3


def test_a_url_is_handed_to_the_handler(api, serve):
    asked = []
    with api.Client(serve().target, on_elicitation=lambda q: asked.append(q) or {"action": "decline"}) as client:
        assert client.call_tool("visit").structured_content == {"action": "decline"}
    assert (asked[0].mode, asked[0].url) == ("url", "https://example.invalid/consent?ticket=1")


def test_without_a_handler_elicitation_is_not_declared(client):
    with pytest.raises(mcpdual.McpError) as raised:
        client.call_tool("ask")
    assert raised.value.code == -32021


def test_a_round_taken_by_hand_resumes_on_another_client(api, serve):
    url = serve("modern", "http").target
    with api.Client(url) as first:
        stored = first.call_tool("ask", manual_input=True).to_json()
    pending = InputRequired.from_json(stored)
    assert pending.requests["answer"].requested_schema["required"] == ["name"]
    with api.Client(url) as second:
        result = second.call_tool("ask", resume=pending.answer({"answer": ADA}))
        assert (result.structured_content["content"]["name"], result.structured_content["content"]["age"]) == (
            "Ada",
            30,
        )
        pending = second.request("tools/call", {"name": "ask"}, manual_input=True)
        raw = second.request("tools/call", {"name": "ask"}, resume=pending.answer({"answer": ADA}))
        assert raw["structuredContent"] == result.structured_content


@pytest.mark.parametrize(
    ("handler", "error"),
    [(lambda _: 1 / 0, ZeroDivisionError), (lambda _: None, mcpdual.McpError), (lambda _: {1.5}, mcpdual.McpError)],
    ids=["raises", "gives nothing", "gives no JSON"],
)
def test_a_failed_elicitation_handler_fails_its_call_alone(api, server, handler, error):
    with api.Client(server.target, on_elicitation=handler) as client:
        with pytest.raises(error):
            client.call_tool("ask")
        assert client.call_tool("echo", {"text": "after"}).text == "after"
    assert server.runs("ask") == 1


def test_a_handler_can_call_the_same_client(api, server):
    def answer(question):
        return ElicitResult("accept", {"name": client.call_tool("echo", {"text": "inner"}).text})

    with api.Client(server.target, on_elicitation=answer) as client:
        assert client.call_tool("ask").structured_content["content"]["name"] == "inner"


def test_a_handler_that_waits_holds_up_no_other_call(api, server):
    asked, released = threading.Event(), threading.Event()

    def answer(question):
        asked.set()
        released.wait(PATIENCE)
        return ADA

    with api.Client(server.target, on_elicitation=answer) as client, ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(client.call_tool, "ask")
        assert asked.wait(PATIENCE)
        assert client.call_tool("echo", {"text": "meanwhile"}).text == "meanwhile" and not waiting.done()
        released.set()
        assert waiting.result().structured_content["action"] == "accept"


def test_the_blocking_client_refuses_an_asynchronous_handler(serve):
    async def answer(question):
        return ADA

    with mcpdual.Client(serve().target, on_elicitation=answer) as client, fails("config", "AsyncClient"):
        client.call_tool("ask")

"""What only the asynchronous classes have to get right, on each kind of loop."""

import asyncio
import contextvars
import json

import mcpdual
import pytest
import uvloop
from mcpdual import AsyncClient, ElicitResult
from mcpdual._loop import Call
from mcpdual._native import RawObject
from support import fails, is_running, until


class LoopWithoutReaders(asyncio.SelectorEventLoop):
    """Like the default loop on Windows."""

    def add_reader(self, *arguments):
        raise NotImplementedError


@pytest.fixture(params=[asyncio.SelectorEventLoop, uvloop.Loop, LoopWithoutReaders], ids=["asyncio", "uvloop", "bare"])
def run(request):
    loop = request.param()
    yield loop.run_until_complete
    assert not asyncio.all_tasks(loop)
    loop.close()


def test_concurrent_calls_each_get_their_own_answer(run, server):
    words = [str(n) for n in range(64)]

    async def main():
        async with AsyncClient(server.target) as client:
            return await asyncio.gather(*(client.call_tool("echo", {"text": word}) for word in words))

    assert [result.text for result in run(main())] == words


def test_cancelling_the_task_cancels_the_request(run, server):
    async def main():
        async with AsyncClient(server.target) as client:
            task = asyncio.create_task(client.call_tool("hang"))
            await client.call_tool("stats", {"until": {"runs": {"hang": 1}}})
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            return await client.call_tool("stats", {"until": {"cancellations": 1}})

    assert run(main()).structured_content["cancellations"] == 1


def test_cancelling_while_it_opens_leaves_no_server(run, serve):
    server = serve(script=[{"on": "*", "do": ["silence"]}])

    async def main():
        task = asyncio.create_task(AsyncClient(server.target).__aenter__())
        while not server.events("message"):
            await asyncio.sleep(0.005)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    run(main())
    until(lambda: not any(map(is_running, server.pids())))


def test_a_client_belongs_to_no_task_or_loop(run, serve):
    server = serve()
    client = asyncio.run(AsyncClient(server.target).__aenter__())
    assert run(client.call_tool("echo", {"text": "hi"})).text == "hi"
    run(client.__aexit__(None, None, None))
    [pid] = server.pids()
    assert not is_running(pid)


def test_handlers_can_be_coroutines_and_see_the_callers_context(run, serve):
    user, seen = contextvars.ContextVar("user"), []

    async def answer(question):
        return ElicitResult("accept", {"name": (await client.call_tool("echo", {"text": user.get()})).text})

    async def note(step):
        await asyncio.sleep(0)
        seen.append((user.get(), step.progress))

    async def main():
        async with client:
            user.set("Ada")
            await client.call_tool("progress", {"steps": 2}, on_progress=note)
            return await client.call_tool("ask")

    client = AsyncClient(serve().target, on_elicitation=answer)
    assert run(main()).structured_content["content"]["name"] == "Ada"
    assert seen == [("Ada", 1), ("Ada", 2)]


def test_closing_cancels_a_handler_that_still_waits(run, serve):
    async def main():
        asked, cancelled = asyncio.Event(), asyncio.Event()

        async def answer(question):
            asked.set()
            try:
                await asyncio.Future()
            finally:
                cancelled.set()

        async with AsyncClient(serve().target, on_elicitation=answer) as client:
            task = asyncio.create_task(client.call_tool("ask"))
            await asked.wait()
        with fails("closed"):
            await task
        await cancelled.wait()

    run(main())


def backlog(steps, message=""):
    call = Call(None, 0)
    for step in range(steps):
        call.post("progress", RawObject(json.dumps({"progress": step, "message": message})))
    return call


def test_waiting_progress_is_bounded_by_its_size_and_keeps_the_newest():
    call, seen = backlog(40, "x" * (1 << 20)), []
    call.post(None, RawObject("{}"))
    asyncio.run(call.outcome({"progress": lambda step: seen.append(step.progress)}))
    assert seen == list(range(25, 40))


def test_a_failure_overtakes_the_progress_that_waits_for_a_handler():
    call, seen = backlog(1000), []

    async def note(step):
        seen.append(step.progress)
        if step.progress == 0:
            call.post(None, mcpdual.McpError("too late", "timeout"))

    with fails("timeout"):
        asyncio.run(call.outcome({"progress": note}))
    assert seen == [0, *range(984, 1000)]


def test_a_cancelled_wait_loses_no_event(run, server):
    async def main():
        async with AsyncClient(server.target) as client, client.listen(tools_list_changed=True) as events:
            with pytest.raises(asyncio.TimeoutError):
                await asyncio.wait_for(events.next_event(), 0.01)
            await client.call_tool("notify")
            return await anext(events)

    assert run(main()).method == "notifications/tools/list_changed"


def test_the_blocking_client_works_inside_a_running_loop(run, server):
    async def main():
        with mcpdual.Client(server.target) as client:
            return client.call_tool("echo", {"text": "hi"})

    assert run(main()).text == "hi"

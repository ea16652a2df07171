"""What only the asynchronous classes have to get right, on each kind of loop."""

import asyncio
import contextvars

import mcpdual
import pytest
import uvloop
from mcpdual import AsyncClient, ElicitResult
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


def test_a_handler_that_is_behind_misses_no_progress_and_can_call_the_client(run, server):
    seen = []

    async def note(step):
        seen.append(step.progress)
        if step.progress % 1000 == 1:
            await client.call_tool("echo", {"text": "meanwhile"})

    async def main():
        async with client:
            await client.call_tool("progress", {"steps": 5000}, on_progress=note)

    client = AsyncClient(server.target)
    run(main())
    assert seen == list(range(1, 5001))


def test_a_flood_waits_in_the_core_and_closing_overtakes_it(run, serve, transport):
    server, waiting = serve("modern", transport, "--hostile", "progress"), []

    async def stall(step):
        [call] = client._dispatcher.calls.values()
        for _ in range(100):
            await asyncio.sleep(0.001)
        waiting.append(len(call.events))
        await client.close()
        while client._dispatcher.calls:
            await asyncio.sleep(0.001)

    client = AsyncClient(server.target, protocol_version="2026-07-28")
    with fails("closed"):
        run(client.call_tool("echo", {"text": "hi"}, on_progress=stall))
    [behind] = waiting
    assert behind < 200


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

"""Under gevent the blocking classes cooperate. Under trio they run on a thread, and the asyncio ones refuse."""

import textwrap

import mcpdual
import pytest
import trio
from support import fails, output_of, python

START_GEVENT = {"patched": "import gevent.monkey; gevent.monkey.patch_all()", "unpatched": "import gevent"}


@pytest.fixture(params=START_GEVENT)
def on_gevent(request):
    """Runs a program that defines `main`, in a greenlet."""

    def run(program, *arguments):
        parts = START_GEVENT[request.param], textwrap.dedent(program), "gevent.spawn(main).get()"
        return output_of(python("\n".join(parts), *arguments))

    return run


def test_a_greenlet_that_waits_lets_others_run_and_killing_it_cancels(on_gevent, server):
    program = """
        def main():
            with mcpdual.Client(given[0]) as client:
                waiting = [gevent.spawn(client.call_tool, "hang") for _ in range(3)]
                client.call_tool("stats", {"until": {"runs": {"hang": 3}}})
                gevent.killall(waiting)
                print(client.call_tool("stats", {"until": {"cancellations": 3}}).structured_content["cancellations"])
    """
    assert on_gevent(program, server.target) == "3\n"


def test_handlers_can_switch_greenlets_and_call_the_client(on_gevent, server):
    program = """
        def answer(question):
            gevent.sleep(0.001)
            return mcpdual.ElicitResult("accept", {"name": client.call_tool("echo", {"text": "Ada"}).text})

        def work():
            seen = []
            client.call_tool("progress", {"steps": 200}, on_progress=lambda step: gevent.sleep(0) or seen.append(step))
            assert [step.progress for step in seen] == list(range(1, 201))
            return client.call_tool("ask").structured_content["content"]["name"]

        def main():
            print(*[worker.get() for worker in [gevent.spawn(work) for _ in range(5)]])

        client = mcpdual.Client(given[0], on_elicitation=answer)
    """
    assert on_gevent(program, server.target) == "Ada Ada Ada Ada Ada\n"


def test_errors_reach_their_greenlet_and_nothing_keeps_the_hub_waiting(on_gevent, serve):
    program = """
        def fail():
            try:
                client.call_tool("sleep", {"ms": 60000}, timeout=0.05)
            except mcpdual.McpError as error:
                print(error.kind)

        def main():
            print(client.call_tool("echo", {"text": "after"}).text)

        client = mcpdual.Client(given[0])
        gevent.spawn(fail)
        gevent.wait()
    """
    assert on_gevent(program, serve().target) == "timeout\nafter\n"


def test_a_forked_gevent_worker_has_clients_of_its_own(on_gevent, server):
    program = """
        def echo(text):
            with mcpdual.Client(given[0]) as client:
                print(client.call_tool("echo", {"text": text}).text, flush=True)

        def main():
            import warnings
            warnings.simplefilter("ignore", DeprecationWarning)
            echo("before")
            if (child := gevent.fork()) == 0:
                echo("child")
                os._exit(0)
            gevent.os.waitpid(child, 0)
            echo("after")
    """
    assert on_gevent(program, server.target) == "before\nchild\nafter\n"


def test_under_trio_the_asyncio_client_says_what_to_use_and_that_works(serve):
    server = serve()

    async def main():
        with fails("unsupported", "trio.to_thread.run_sync"):
            async with mcpdual.AsyncClient(server.target):
                pass
        assert not server.pids()
        with mcpdual.Client(server.target) as client:
            return await trio.to_thread.run_sync(client.call_tool, "echo", {"text": "hi"})

    assert trio.run(main).text == "hi"

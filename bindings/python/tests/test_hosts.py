"""Whatever its process does, a client ends in a clear error or a clean exit."""

import signal
import subprocess
import sys

import pytest
from support import PATIENCE, is_running, output_of, python, until

HANG = {
    "blocking": "mcpdual.Client(given[0]).call_tool('hang')",
    "asyncio": "import asyncio; asyncio.run(mcpdual.AsyncClient(given[0]).call_tool('hang'))",
}


def interrupted(command, when):
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as host:
        try:
            until(when)
            host.send_signal(signal.SIGINT)
            stdout, stderr = host.communicate(timeout=PATIENCE)
        finally:
            host.kill()
    return host.returncode, stdout, stderr


@pytest.mark.parametrize("form", HANG)
def test_ctrl_c_ends_the_program_and_its_server(server, form):
    program = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n" + HANG[form]
    status, _, stderr = interrupted(python(program, server.target), lambda: server.runs("hang"))
    assert (status, stderr.splitlines()[-1]) == (-signal.SIGINT, "KeyboardInterrupt")
    until(lambda: server.events("cancelled") or server.events("end"))
    assert server.process or not any(map(is_running, server.pids()))


@pytest.mark.parametrize(
    "wait",
    [
        "client.call_tool('hang')",
        "group.call_tool('one__hang')",
        "events = client.listen(tools_list_changed=True); client.call_tool('notify', {'count': 0}); next(events)",
    ],
    ids=["call", "group", "listen"],
)
def test_a_client_still_works_after_ctrl_c_is_caught(server, wait):
    program = f"""
        import signal
        signal.signal(signal.SIGINT, signal.default_int_handler)
        group = mcpdual.Group(config_text=json.dumps({{"mcpServers": {{"one": given[0]}}}}))
        client = group.client("one")
        try:
            {wait}
        except KeyboardInterrupt:
            print(client.call_tool("echo", {{"text": "after"}}).text)
    """
    assert interrupted(python(program, server.entry), lambda: server.events("run")) == (0, "after\n", "")


def test_at_exit_every_server_saves_and_none_is_left(serve, tmp_path):
    saves = [tmp_path / f"saved{n}" for n in range(3)]
    servers = [serve(script=[{"on": "end", "do": [{"save": str(file)}]}]) for file in saves]
    stubborn = [{"on": "start", "do": ["ignoreSigterm", "stubbornChild"]}, {"on": "end", "do": ["block"]}]
    servers.append(serve(script=stubborn))
    program = """
        import ctypes
        for client in map(mcpdual.Client, given):
            client.connect()
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(client))  # So that no finalizer does the work.
    """
    output_of(python(program, *(server.target for server in servers)))
    assert [file.read_text().strip() for file in saves] == ["saved"] * 3
    until(lambda: not any(is_running(pid) for server in servers for pid in server.pids()))


def test_exit_with_calls_and_handlers_in_flight_is_quiet(server):
    program = """
        import asyncio, threading, time

        def start(work):
            def quietly():
                try:
                    work()
                except mcpdual.McpError:
                    pass
            threading.Thread(target=quietly, daemon=True).start()

        def busy(_):
            handling.release()
            while True:
                time.sleep(0.001)

        handling = threading.Semaphore(0)
        client, twin = (kind(given[0], on_elicitation=busy) for kind in (mcpdual.Client, mcpdual.AsyncClient))
        start(lambda: client.call_tool("hang"))
        start(lambda: [client.call_tool("echo", {"text": ""}) for _ in iter(int, 1)])
        start(lambda: client.call_tool("hang", on_progress=busy))
        start(lambda: client.call_tool("ask"))
        start(lambda: asyncio.run(twin.call_tool("ask")))
        for _ in range(3):
            handling.acquire()
    """
    output_of(python(program, server.target))
    assert server.process or not any(map(is_running, server.pids()))


def test_after_a_fork_new_clients_work_and_the_parents_are_left_alone(serve):
    program = """
        import asyncio, warnings
        warnings.simplefilter("ignore", DeprecationWarning)

        def echo(client):
            called = client.call_tool("echo", {"text": "hi"})
            return (asyncio.run(called) if asyncio.iscoroutine(called) else called).text

        def clients():
            kinds = mcpdual.Client, mcpdual.AsyncClient
            return [kind(target, legacy_sessions=True) for kind in kinds for target in given]

        inherited = clients()
        assert all(echo(client) == "hi" for client in inherited)
        if os.fork() == 0:
            for client in inherited:
                try:
                    echo(client)
                except mcpdual.McpError as error:
                    print(error.kind, "fork" in str(error))
            inherited[0].close()
            print(*map(echo, clients()))
            sys.exit()
        assert os.wait()[1] == 0
        print(*map(echo, inherited))
    """
    stdio, session = serve(), serve("session", "http")
    lines = output_of(python(program, stdio.target, session.target)).splitlines()
    assert lines == ["closed True"] * 4 + ["hi hi hi hi"] * 2
    assert len(stdio.pids()) == len(session.sent("initialize")) == 4


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_multiprocessing_workers_return_results_and_errors(server, method, tmp_path):
    script = tmp_path / "workers.py"
    script.write_text(f"""
import multiprocessing, warnings, mcpdual

def call(name):
    with mcpdual.Client({server.target!r}) as client:
        return client.call_tool(name, {{"text": "hi"}})

if __name__ == "__main__":
    warnings.simplefilter("ignore", DeprecationWarning)
    with mcpdual.Client({server.target!r}) as own, multiprocessing.get_context({method!r}).Pool(2) as pool:
        print(*(result.text for result in pool.map(call, ["echo"] * 3)))
        try:
            pool.apply(call, ["unknown"])
        except mcpdual.McpError as error:
            print(error.code, own.call_tool("echo", {{"text": "parent"}}).text)
""")
    assert output_of([sys.executable, script]) == "hi hi hi\n-32602 parent\n"


def test_a_host_that_ignores_sigchld_and_dies_of_sigpipe_survives_a_crash(serve):
    program = """
        import signal
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        with mcpdual.Client(given[0]) as client:
            try:
                client.call_tool("crash")
            except mcpdual.McpError as error:
                print(error.kind, client.call_tool("echo", {"text": "again"}).text)
    """
    server = serve()
    assert output_of(python(program, server.target)) == "connection again\n"
    assert not any(map(is_running, server.pids()))


SCARCE = """
    import asyncio, resource
    loop = asyncio.new_event_loop()
    client, twin = mcpdual.Client(given[0]), mcpdual.AsyncClient(given[0])

    def attempt():
        for call in client.call_tool, lambda *request: loop.run_until_complete(twin.call_tool(*request)):
            try:
                print(call("echo", {"text": "hi"}).text)
            except mcpdual.McpError as error:
                print(error.kind, error)
"""


def test_running_out_of_descriptors_is_an_error_that_passes(server):
    program = """
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    for most in range(0, 40, 2):
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, limits[1]))
        attempt()
    """
    lines = output_of(python(SCARCE + program, server.target)).splitlines()
    assert lines[0] != "hi" and lines[-2:] == ["hi", "hi"]
    assert [line for line in lines if line != "hi" and "open files" not in line] == []


def test_running_out_of_threads_is_an_error_that_passes(server):
    # The limit on threads does not bind root, so this leaves no room for a thread's stack.
    program = """
    limits = resource.getrlimit(resource.RLIMIT_AS)
    spare = [bytearray(1 << 14) for _ in range(256)]
    del spare[:-1]
    with open("/proc/self/statm") as statm:
        used = int(statm.read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + (300 << 10), limits[1]))
    attempt()
    resource.setrlimit(resource.RLIMIT_AS, limits)
    attempt()
    """
    lines = output_of(python(SCARCE + program, server.target)).splitlines()
    assert "thread" in lines[1] and lines[-2:] == ["hi", "hi"]

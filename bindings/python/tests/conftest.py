import signal

import mcpdual
import pytest
from support import PATIENCE, AsyncApi, Server


def pytest_addoption(parser):
    parser.addoption("--soak", action="store_true", help="run the tests of leaks at their full counts")


@pytest.fixture(autouse=True)
def fail_when_hung(pytestconfig):
    signal.signal(signal.SIGALRM, lambda *_: pytest.fail("the test hung"))
    signal.alarm(PATIENCE * (30 if pytestconfig.getoption("--soak") else 3))
    yield
    signal.alarm(0)


@pytest.fixture
def serve(tmp_path):
    servers = []

    def start(kind="modern", transport="stdio", *flags, script=()):
        servers.append(Server(tmp_path / f"record{len(servers)}", kind, transport, flags, script))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.fixture(params=["blocking", "asyncio"])
def api(request):
    """`Client`, `Group` and `probe`, and then their asynchronous twins under the same names."""
    if request.param == "blocking":
        yield mcpdual
    else:
        twin = AsyncApi()
        yield twin
        twin.stop()


@pytest.fixture(params=["stdio", "http"])
def transport(request):
    return request.param


@pytest.fixture(params=["modern", "legacy"])
def era(request):
    return request.param


@pytest.fixture
def server(serve, transport):
    return serve("modern", transport)


@pytest.fixture
def client(api, server):
    with api.Client(server.target) as connected:
        yield connected

"""A released server that speaks only HTTP/2, with ten streams on a connection."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import mcpdual
import pytest
from launch import PATIENCE, command_line, serving

pytestmark = pytest.mark.only_if(condition=lambda server: "http" in server.mode)

TEXTS = [f"call {number}" for number in range(300)]


@pytest.fixture(scope="module")
def folder(server, tmp_path_factory):
    return tmp_path_factory.mktemp(str(server))


@pytest.fixture(scope="module")
def url(server, folder, pytestconfig):
    with serving([*command_line(server, pytestconfig.getoption("--installed")), "http2"], folder) as started:
        yield started


@pytest.fixture
def options(folder):
    return {"ca_file": folder / "certificate.pem", "legacy_sessions": True, "timeout": PATIENCE}


def test_the_era_is_found_and_large_messages_pass(server, url, options):
    with mcpdual.Client(url, **options) as client:
        for text in ["héllo", "x" * 3_000_000]:
            assert client.call_tool("echo", {"text": text}).text == text
        assert client.protocol_version == server.protocol_version


def test_the_server_refuses_a_client_without_http2(url, options):
    with pytest.raises(mcpdual.McpError) as raised, mcpdual.Client(url, http2=False, **options) as client:
        client.list_tools()
    assert raised.value.status == 505


@pytest.mark.only_if(condition=lambda server: "sse" in server.mode)
def test_progress_arrives(url, options):
    reports = []
    with mcpdual.Client(url, **options) as client:
        assert client.call_tool("count", {"steps": 3}, on_progress=reports.append).text == "Counted to 3"
    assert [report.progress for report in reports] == [1, 2, 3]


def test_a_burst_of_awaited_calls_gets_its_own_answers(url, options):
    async def burst():
        async with mcpdual.AsyncClient(url, **options) as client:
            return await asyncio.gather(*(client.call_tool("echo", {"text": text}) for text in TEXTS))

    assert [result.text for result in asyncio.run(burst())] == TEXTS


def test_threads_get_their_own_answers(url, options):
    with mcpdual.Client(url, **options) as client, ThreadPoolExecutor(32) as threads:
        assert list(threads.map(lambda text: client.call_tool("echo", {"text": text}).text, TEXTS)) == TEXTS

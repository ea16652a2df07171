"""The owner of a legacy session and its guests each get their own answers, from servers that route them by id."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import mcpdual
import pytest
from launch import PATIENCE

pytestmark = pytest.mark.only_if(condition=lambda server: server.session_required)

CALLS = 5
NAMES = ["owner", "guest", "second guest", "remote guest", "second remote guest"]


def texts(name):
    return [f"{name} {number}" for number in range(CALLS)]


def meet(client, name):
    """The server answers nobody until every client's calls have arrived, so they all overlap."""

    def call(text):
        try:
            return client.call_tool("meet", {"text": text, "parties": CALLS * len(NAMES)}, timeout=PATIENCE).text
        except mcpdual.McpError as error:
            return error.kind

    with ThreadPoolExecutor(CALLS) as threads:
        return list(threads.map(call, texts(name)))


def meet_as_guest(url, session, name):
    with mcpdual.Client(url, legacy_session_id=session) as guest:
        return meet(guest, name)


def test_overlapping_calls_get_their_own_answers(target):
    with (
        mcpdual.Client(target, legacy_sessions=True) as owner,
        ThreadPoolExecutor(2) as threads,
        ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as processes,
    ):
        pools = [threads, threads, processes, processes]
        guests = [
            pool.submit(meet_as_guest, target, owner.legacy_session_id, name)
            for pool, name in zip(pools, NAMES[1:], strict=True)
        ]
        answers = [meet(owner, NAMES[0]), *(guest.result() for guest in guests)]
    assert answers == [texts(name) for name in NAMES]

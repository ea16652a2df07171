"""Subscriptions."""

from concurrent.futures import ThreadPoolExecutor

import mcpdual
from support import fails

NO_LISTENERS = {"until": {"listeners": 0}}


def test_only_the_changes_asked_for_arrive(client):
    with client.listen(tools_list_changed=True, resource_subscriptions=["fixture://text"]) as events:
        agreed = events.acknowledged
        assert (agreed.tools_list_changed, agreed.prompts_list_changed) == (True, False)
        client.call_tool("notify")
        changed, updated = next(events), next(events)
    assert (changed.method, changed.missed) == ("notifications/tools/list_changed", False)
    assert (updated.method, updated.params["uri"]) == ("notifications/resources/updated", "fixture://text")
    assert list(events) == []
    assert not client.call_tool("stats", NO_LISTENERS).is_error


def test_a_broken_stream_is_reported_as_missed_and_goes_on(client):
    with client.listen(prompts_list_changed=True) as events:
        client.call_tool("break_streams")
        assert next(events).missed
        client.call_tool("stats", {"until": {"listeners": 1}})
        client.call_tool("notify")
        assert next(events).method == "notifications/prompts/list_changed"


def test_closing_ends_a_loop_that_is_waiting(client):
    with ThreadPoolExecutor(1) as pool, client.listen(resources_list_changed=True) as events:
        waiting = pool.submit(list, events)
        client.call_tool("echo", {"text": "meanwhile"})
    assert waiting.result() == []


def test_a_dropped_subscription_ends(client):
    events = client.listen(tools_list_changed=True)
    assert client.call_tool("stats").structured_content["listeners"] == 1
    del events
    assert not client.call_tool("stats", NO_LISTENERS).is_error


def test_a_wait_that_times_out_loses_no_event(server):
    with mcpdual.Client(server.target) as client, client.listen(tools_list_changed=True) as events:
        with fails("timeout"):
            events.next_event(timeout=0.01)
        client.call_tool("notify")
        assert events.next_event().method == "notifications/tools/list_changed"


def test_a_legacy_server_is_unsupported(api, serve):
    with api.Client(serve("legacy").target) as client, fails("unsupported"):
        client.listen(tools_list_changed=True)

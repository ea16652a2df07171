"""The harness's judgement and bookkeeping. No test asserts a speed, and nothing needs a build."""

import json
import socket
import sys
import time
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
from harness import chart, payloads, regression, report
from harness.compare import compare
from harness.contenders import CONTENDERS, LANGUAGES, Contender
from harness.measure import Result
from harness.plan import Selection
from harness.process import ContenderError, Process, Sample
from harness.relay import Relay
from harness.scale import run_counting_threads
from harness.server import serve
from harness.workloads import MIB, WORKLOADS, Cell
from python.driver import Job

BY_NAME = {each.name: each for each in (*CONTENDERS, *WORKLOADS)}
OURS = Contender("ours", "ours & co", "c", "mcpdual", (), asynchronous=False)


def result(contender, cpu, wall, workload="small", transport="stdio", era="modern"):
    outlier = Sample(cpu * 50, wall * 50, 1e6)
    return Result(Cell(BY_NAME[workload], era, transport), contender, [outlier, *[Sample(cpu, wall, 1e6)] * 2])


def race(ours, cpu, wall, **cell):
    others = {"floor": (1, 1), "rmcp-current": (12, 30), "rmcp-multi": (18, 20), "python-sdk": (2, 2)}
    return [result(ours, cpu, wall, **cell), *(result(BY_NAME[name], *cost, **cell) for name, cost in others.items())]


@pytest.mark.parametrize(
    ("ours", "cpu", "wall", "cell", "expected"),
    [
        (OURS, 6, 20, {}, (2, 2, False, False)),
        (OURS, 6, 21, {"transport": "sse"}, (2, 2.5, True, True)),
        (replace(OURS, asynchronous=True), 8, 10, {}, (1.5, 2, True, False)),
        (OURS, 8, 10, {"workload": "concurrent"}, (1.5, 1.5, False, False)),
        (OURS, 6, 10, {"workload": "concurrent", "transport": "h2"}, (2, 2, False, False)),
        (replace(OURS, asynchronous=True), 6, 10, {"workload": "concurrent"}, (2, 3, True, False)),
        (OURS, 1, 40, {"workload": "startup"}, (0.5, 1, True, True)),
        (OURS, 12, 10, {"transport": "tls"}, (1, 1, False, False)),
    ],
)
def test_a_cell_is_held_against_the_best_of_its_own_peer(ours, cpu, wall, cell, expected):
    (found,) = compare(race(ours, cpu, wall, **cell))
    assert (found.ratio, found.target, found.misses, found.slower) == expected


@pytest.mark.parametrize(
    ("name", "small", "concurrent"),
    [
        ("rust-async", (2, 2), (3, 3)),
        ("c-queue", (2, 2), (3, 3)),
        ("rust", (2, 2.5), (1.5, 2)),
        ("c", (2, 2.5), (1.5, 2)),
        ("python-async", (12, 25), (20, 40)),
        ("python", (10, 15), (15, 15)),
        ("node", (2, 15), (3, 25)),
        ("java-async", (3, 12), (4, 15)),
        ("java", (3, 3), (3, 3)),
    ],
)
def test_each_form_has_its_targets_for_small_calls(name, small, concurrent):
    contender = BY_NAME[name]
    for workload, (stdio, http) in {"small": small, "concurrent": concurrent}.items():
        cells = [Cell(BY_NAME[workload], "modern", each) for each in ("stdio", "json", "sse", "h2")]
        assert [cell.target(contender.group, contender.asynchronous, False) for cell in cells] == [stdio, http, http, 2]


@pytest.mark.parametrize(("other_reconnected", "other_wall", "expected"), [(True, 31, (3, 2.5)), (False, 10, (1, 1))])
def test_a_paced_target_follows_the_connections_of_the_quickest_peer(other_reconnected, other_wall, expected):
    def paced(contender, wall, reconnected):
        return replace(result(contender, 1, wall, "paced", "tls"), reconnected=reconnected)

    peers = [paced(BY_NAME["rmcp-current"], 30, True), paced(BY_NAME["rmcp-multi"], other_wall, other_reconnected)]
    (found,) = compare([paced(OURS, 10, False), *peers])
    assert (found.ratio, found.target) == expected


def test_paced_cells_run_together_and_only_over_tls():
    paced = {each.name for _, contenders in Selection().paced_cells() for each in contenders}
    assert paced == {each.name for each in CONTENDERS} - {"floor"}
    assert not any(cell.workload.paced for cell, _ in Selection().cells("rust"))
    assert Selection(transports=["stdio", "json"]).paced_cells() == []


def test_the_relay_delays_each_connection_and_exchange_and_counts_connections():
    round_trip = 0.02
    with socket.create_server(("127.0.0.1", 0)) as listener, Relay(listener.getsockname()[1], round_trip) as relay:
        for number in (1, 2):
            started = time.monotonic()
            with socket.create_connection(("127.0.0.1", relay.port)) as client, listener.accept()[0] as server:
                for round_trips in (2, 3):
                    client.sendall(b"?")
                    server.sendall(server.recv(1) + b"!")
                    assert client.recv(2, socket.MSG_WAITALL) == b"?!"
                    assert time.monotonic() - started >= round_trips * round_trip
                client.shutdown(socket.SHUT_WR)
                assert server.recv(1) == b""
            assert relay.connections == number


@pytest.mark.parametrize(
    ("cpu", "wall", "cell", "failures", "holds", "words"),
    [
        (6.5, 10.9, {}, [], True, "0 of 1 cells"),
        (6.7, 10, {}, [], False, "ours small modern stdio: ratio 2.00 to 1.79 (mcpdual's CPU +12%, wall time +0%)"),
        (6, 11.1, {}, [], False, "ours small modern stdio: wall_ratio 2.00 to 1.80"),
        (6, 10, {"era": "legacy"}, [], False, "1 were not run again"),
        (6, 10, {}, ["node crashed"], False, "FAILED: node crashed"),
    ],
)
def test_a_later_run_may_be_a_tenth_worse(cpu, wall, cell, failures, holds, words):
    runs = report.Run("", race(OURS, 6, 10)), report.Run("", race(OURS, cpu, wall, **cell), failures=failures)
    verdict, text = regression.judge(*(json.loads(report.as_json(run)) for run in runs))
    assert verdict == holds
    assert words in text


def test_eras_are_not_compared_with_each_other():
    assert compare([result(OURS, 1, 1), result(BY_NAME["rmcp-multi"], 9, 9, era="legacy")]) == []


def test_every_report_shows_a_near_miss(monkeypatch):
    for module in (report, chart):
        monkeypatch.setattr(module, "CONTENDERS", (*CONTENDERS, OURS))
    run = report.Run("", race(OURS, 6.001, 25))
    assert "| one small call at a time | modern stdio | **1.99 (2)** † |" in report.markdown(run)
    assert json.loads(report.as_json(run))["ratios"][0]["wall_ratio"] == 0.8
    assert "ours & co" in ElementTree.fromstring(chart.draw(run.results)).itertext()


def test_publishing_keeps_what_is_outside_the_marks():
    assert report.split_page(f"a{report.BEGIN}old{report.END}z") == (f"a{report.BEGIN}", f"{report.END}z")
    with pytest.raises(ValueError, match="needs the line"):
        report.split_page(report.END + report.BEGIN)


def test_publishing_writes_the_ratios_and_the_chart_and_no_raw_table():
    run = report.Run("", race(BY_NAME["rust"], 6, 10))
    page = report.publish(f"a{report.BEGIN}old{report.END}z", run)
    assert [line for line in page.splitlines() if "stdio" in line] == [
        "| one small call at a time | modern stdio | 2.00 |"
    ]
    assert "(performance.svg)" in page
    assert "Client CPU for one operation" in report.markdown(run)


def test_a_language_runs_in_its_peers_newest_era():
    def eras(group):
        return {cell.era for cell, _ in Selection(workloads=["rows"]).cells(group)}

    assert (eras("python"), eras("java")) == ({"modern"}, {"legacy"})


def test_peers_run_the_scale_checks_only_when_named():
    assert all(each.role == "mcpdual" for *_, contenders in Selection().checks() for each in contenders)
    checks = Selection(contenders=["node-sdk"], workloads=["idle"], transports=["json"]).checks()
    assert [(check.name, contenders) for check, _, _, contenders in checks] == [("idle", [BY_NAME["node-sdk"]])]


@pytest.mark.parametrize("sample", [payloads.PROSE, payloads.NON_ASCII, payloads.ESCAPED])
def test_a_text_has_its_size_and_only_the_whole_of_it_passes(tmp_path, sample):
    payload = payloads.text(MIB, sample)
    text = payload.result["content"][0]["text"]
    assert len(text.encode()) == MIB
    with serve(tmp_path, payload, "modern", "stdio") as server:
        job = Job(server.job(LANGUAGES["python"]))
    job.check_result(SimpleNamespace(content=[SimpleNamespace(text=text)]))
    for damaged in (text[1:], text[:-1] + "x"):
        with pytest.raises(ValueError, match="wrong result"):
            job.check_result(SimpleNamespace(content=[SimpleNamespace(text=damaged)]))


def test_a_contender_that_fails_is_reported_in_its_own_words(tmp_path):
    driver = Path(__file__).parent / "python"
    code = f"import sys; sys.path.append({str(driver)!r}); import driver; driver.serve(lambda job: job.check_count(0))"
    with (
        serve(tmp_path, payloads.progress(7), "modern", "stdio") as server,
        Process(replace(OURS, command=(sys.executable, "-c", code)), tmp_path) as process,
        pytest.raises(ContenderError, match="expected 7, found 0"),
    ):
        process.open(server)


def test_threads_that_end_with_their_calls_are_counted(tmp_path):
    code = f"""
import contextlib, sys, time
sys.path.append({str(Path(__file__).parent / "python")!r})
import driver
driver.serve(lambda job: contextlib.nullcontext(lambda: time.sleep(0.5)))
"""
    with (
        serve(tmp_path, payloads.Payload(), "modern", "stdio") as server,
        Process(replace(OURS, command=(sys.executable, "-c", code)), tmp_path) as process,
    ):
        assert run_counting_threads(process, server, 3)[1] == 3

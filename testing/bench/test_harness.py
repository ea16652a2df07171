"""The harness's judgement and bookkeeping. Nothing here is timed, and nothing needs a build."""

import json
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
from harness import chart, payloads, report
from harness.compare import compare
from harness.contenders import CONTENDERS, LANGUAGES, Contender
from harness.measure import Result
from harness.plan import Selection
from harness.process import ContenderError, Process, Sample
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
        (replace(OURS, asynchronous=True), 8, 10, {}, (1.5, 1.5, False, False)),
        (replace(OURS, asynchronous=True), 6, 10, {"workload": "concurrent"}, (2, 3, True, False)),
        (OURS, 1, 40, {"workload": "startup"}, (0.5, 1, True, True)),
        (OURS, 12, 10, {"transport": "tls"}, (1, 1, False, False)),
    ],
)
def test_a_cell_is_held_against_the_best_of_its_own_peer(ours, cpu, wall, cell, expected):
    (found,) = compare(race(ours, cpu, wall, **cell))
    assert (found.ratio, found.target, found.misses, found.slower) == expected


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

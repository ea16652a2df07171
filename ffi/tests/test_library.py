"""Runs the C test programs in the folder c."""

import os
import signal
import time
from pathlib import Path

import pytest

SOURCES = Path(__file__).parent / "c"
# Threads that are still running at exit hold memory that valgrind calls possibly lost.
LEAKS = "definite,indirect"
VALGRIND = ["valgrind", "--quiet", "--error-exitcode=99", "--fair-sched=try", "--leak-check=full"]
VALGRIND += [f"--show-leak-kinds={LEAKS}", f"--errors-for-leak-kinds={LEAKS}"]
# These look at their own process, or at what it leaves behind.
RUN_APART = ["hosts", "leaks", "lifetime", "limits"]


def build(installed, folder, name):
    return installed.compile(folder / name, SOURCES / f"{name}.c", SOURCES / "support.c")


@pytest.mark.parametrize("name", sorted({source.stem for source in SOURCES.glob("*.c")} - {"support", *RUN_APART}))
def test_under_valgrind(installed, tmp_path, name):
    installed.run(*VALGRIND, build(installed, tmp_path, name), cwd=tmp_path)


@pytest.mark.parametrize("name", ["queue", "threads", "sigpipe"])
def test_with_threads_that_really_run_at_once(installed, tmp_path, name):
    installed.run(build(installed, tmp_path, name))


def test_servers_save_and_end_with_their_host(installed, tmp_path):
    pids = installed.run(build(installed, tmp_path, "lifetime"), cwd=tmp_path).split()
    for name in ["shut-down", "left-open", "child", "freed"]:
        assert (tmp_path / name).read_text() == "saved"
    assert len(pids) == 4
    for pid in pids:
        with pytest.raises(ProcessLookupError):
            os.kill(int(pid), 0)


def test_limits(installed, tmp_path, soak):
    installed.run(build(installed, tmp_path, "limits"), "full" if soak else "short")


def test_leaks(installed, tmp_path, soak):
    counts = ["100000", "10000", "1000"] if soak else ["1000", "100", "20"]
    print(installed.run(build(installed, tmp_path, "leaks"), *counts))


@pytest.fixture(scope="module")
def hosts(installed, tmp_path_factory):
    return build(installed, tmp_path_factory.mktemp("hosts"), "hosts")


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.mark.parametrize("case", ["exit", "sigchld"])
def test_host_leaves_no_server(installed, hosts, case):
    assert not is_running(int(installed.run(hosts, case)))


def test_servers_end_after_ctrl_c_has_killed_their_host(installed, hosts):
    pid = int(installed.run(hosts, "ctrl-c", status=-signal.SIGINT))
    deadline = time.monotonic() + 60
    while is_running(pid):
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize("case", ["signals", "descriptors", "threads"])
def test_host_in_hardship(installed, hosts, case):
    installed.run(hosts, case)

"""Runs the C test programs in the folder c."""

import os
from pathlib import Path

import pytest

SOURCES = Path(__file__).parent / "c"
# Threads that are still running at exit hold memory that valgrind calls possibly lost.
LEAKS = "definite,indirect"
VALGRIND = ["valgrind", "--quiet", "--error-exitcode=99", "--fair-sched=try", "--leak-check=full"]
VALGRIND += [f"--show-leak-kinds={LEAKS}", f"--errors-for-leak-kinds={LEAKS}"]


def build(installed, folder, name):
    return installed.compile(folder / name, SOURCES / f"{name}.c", SOURCES / "support.c")


@pytest.mark.parametrize("name", sorted({source.stem for source in SOURCES.glob("*.c")} - {"support", "lifetime"}))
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

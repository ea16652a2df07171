"""A contender's process: the commands that it obeys, and what Linux knows of its cost."""

import os
import select
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .contenders import LANGUAGES, Contender
from .server import Server

SOURCE = Path(__file__).resolve().parent.parent
ALL_CORES = frozenset(os.sched_getaffinity(0))
ONE_CORE = frozenset({max(ALL_CORES)})
PATIENCE_SECONDS = 60


class ContenderError(Exception):
    """A contender ended, hung or got a wrong result."""


@dataclass(frozen=True)
class Sample:
    """Seconds for one operation, and the most bytes resident meanwhile."""

    cpu: float
    wall: float
    memory: float


def _threads(pid: int) -> set[Path]:
    return set(Path(f"/proc/{pid}/task").iterdir())


def pin(pid: int, cores: frozenset[int]) -> None:
    """Moves every thread of a process and of its children. Those that start later inherit it."""
    moved: set[Path] = set()
    while threads := _threads(pid) - moved:
        for thread in threads:
            with suppress(ProcessLookupError, FileNotFoundError):
                os.sched_setaffinity(int(thread.name), cores)
                for child in (thread / "children").read_text().split():
                    pin(int(child), cores)
        moved |= threads


class Process:
    def __init__(self, contender: Contender, build: Path) -> None:
        self.contender = contender
        self._log = build / f"{contender.name}.log"
        command = [word.format(build=build, source=SOURCE) for word in contender.command]
        with self._log.open("w") as log:
            self._started = time.perf_counter()
            self._child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log)
        self.pid = self._child.pid

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> None:
        # Servers on stdio end with their input.
        self._child.kill()
        with suppress(BrokenPipeError), self._child:
            pass

    def _ask(self, *words: object) -> list[bytes]:
        assert self._child.stdin and self._child.stdout
        with suppress(BrokenPipeError):
            self._child.stdin.write("\t".join(map(str, words)).encode() + b"\n")
            self._child.stdin.flush()
        if not select.select([self._child.stdout], [], [], PATIENCE_SECONDS)[0]:
            raise ContenderError(f"no answer to {words[0]} in {PATIENCE_SECONDS} s")
        answer = self._child.stdout.readline().split()
        if answer[:1] != [b"ok"]:
            raise ContenderError(f"{words[0]} failed:\n{self._log.read_text(errors='replace')[-4000:]}")
        return answer[1:]

    def open(self, server: Server, reconnect: bool = False) -> None:
        self._ask("open", *server.job(LANGUAGES[self.contender.language], reconnect))

    def close(self) -> None:
        self._ask("close")

    def first_result(self, server: Server) -> Sample:
        self.open(server)
        wall = time.perf_counter() - self._started
        return Sample(self.settle(0), wall, self.peak_memory())

    def run(self, seconds: float, in_flight: int = 1) -> Sample:
        self.reset_peak_memory()
        before = self.cpu()
        operations, wall = map(float, self._ask("run", seconds, in_flight))
        return Sample((self.settle(0.05) - before) / operations, wall / operations, self.peak_memory())

    def cpu(self) -> float:
        """Seconds used by all its threads, living or not, and by no child."""
        # What clock_getcpuclockid(3) computes. Python has no wrapper for it.
        return time.clock_gettime(~self.pid << 3 | 2)

    def settle(self, patience: float) -> float:
        """Lets a collector or compiler finish, so that it counts here and slows nobody else. Returns `cpu`."""
        deadline = time.monotonic() + patience
        while True:
            before = self.cpu()
            # Longer than a scheduler tick, at which the clock of a running thread advances.
            time.sleep(0.005)
            if (used := self.cpu()) - before < 0.0002 or time.monotonic() > deadline:
                return used

    def compiler_cpu(self) -> float:
        """Seconds used by the JVM's compiler threads that are alive. Other runtimes do not name theirs."""
        nanoseconds = 0
        for thread in _threads(self.pid):
            with suppress(ProcessLookupError, FileNotFoundError):
                if "CompilerThre" in (thread / "comm").read_text():
                    nanoseconds += int((thread / "schedstat").read_text().split()[0])
        return nanoseconds / 1e9

    def _status(self, name: str) -> int:
        lines = Path(f"/proc/{self.pid}/status").read_text().splitlines()
        for line in lines:
            if line.startswith(f"{name}:"):
                return int(line.split()[1])
        raise ContenderError(f"it has ended; see {self._log}")

    def thread_names(self) -> dict[int, str]:
        names = {}
        for thread in _threads(self.pid):
            with suppress(ProcessLookupError, FileNotFoundError):
                names[int(thread.name)] = (thread / "comm").read_text().strip()
        return names

    def threads(self) -> int:
        return self._status("Threads")

    def memory(self) -> int:
        return self._status("VmRSS") * 1024

    def peak_memory(self) -> int:
        return self._status("VmHWM") * 1024

    def reset_peak_memory(self) -> None:
        Path(f"/proc/{self.pid}/clear_refs").write_text("5")
